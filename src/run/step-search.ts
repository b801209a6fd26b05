// The search behind `--step auto`. It knows nothing of solvers: it asks for trials, and compares them.

/** Steps are tried on a ladder whose rung 0 is the default step, and whose rungs are this factor apart. */
const RUNG_FACTOR = 2 ** (1 / 4);
/** The ladder spans a factor of 2¹⁵ each way. */
const MOST_RUNGS = 60;
/** The first stage looks this many rungs away, and a run of wins doubles the stride up to the second figure. */
const FIRST_STRIDE = 4;
const MOST_STRIDE = 16;
/** Each stage's trials are this many times as long as the last's, and the first's have at least this many rounds. */
const STAGE_FACTOR = 8;
const LEAST_ROUNDS = 16;
/** Costs that differ by less than this share are equal. */
const ROUNDING = 1e-12;

export interface Trial {
  readonly hasDiverged: boolean;
  /** The round at which it converged, if it did. */
  readonly convergedAt?: number;
  /** Where it ended. Near the answer, rounding hides any difference in cost, and a bound on the distance decides. */
  readonly cost: number;
  readonly distance: number;
}

type RungTrial = Trial & { readonly rung: number };

/** The step on a rung, to two digits, so that it can be read and typed. */
export function onRung(usual: number, rung: number): number {
  return rung === 0 ? usual : Number((usual * RUNG_FACTOR ** rung).toPrecision(2));
}

/**
 * Returns the rung that converges soonest or, if none does within `rounds`, that ends at the least cost.
 *
 * Short trials find the region, so most steps are dropped cheaply. Each longer stage starts from the last one's winner,
 * and moves only while a neighbour does better. The last stage is as long as the run, so a step that diverges late
 * cannot win, and a method that stalls gets the smaller step that a long run wants.
 *
 * No trial ends at or before `firstRound`, which is that of the last fault.
 */
export async function searchStep(
  attempt: (rung: number, rounds: number) => Promise<Trial>,
  rounds: number,
  firstRound = 0,
): Promise<number> {
  /** No rung from this one up is tried again. */
  let ceiling = MOST_RUNGS + 1;
  const trialOf = async (rung: number, limit: number): Promise<RungTrial> => {
    const trial = await attempt(rung, limit);
    if (trial.hasDiverged) ceiling = rung;
    return { ...trial, rung };
  };
  let best = 0;
  const stages = stagesOf(rounds, firstRound);
  for (const [stage, limit] of stages.entries()) {
    let leader = await trialOf(best, limit);
    // The best rung lies between these, which are the nearest known to be worse than the leader.
    let [below, above] = [-MOST_RUNGS - 1, ceiling];
    const isBeatenBy = async (rung: number): Promise<boolean> => {
      if (rung <= below || rung >= above) return false;
      // A rival is dropped as soon as it has had as many rounds as the leader needed.
      const rival = await trialOf(rung, leader.convergedAt ?? limit);
      const wins = leader.hasDiverged || beats(rival, leader);
      const loser = wins ? leader : rival;
      if (wins) leader = rival;
      if (loser.rung < leader.rung) below = loser.rung;
      else above = loser.rung;
      return wins;
    };
    let isWidening = true;
    for (let stride = stage === 0 ? FIRST_STRIDE : 1; stride >= 1; ) {
      const hasMoved = (await isBeatenBy(leader.rung + stride)) || (await isBeatenBy(leader.rung - stride));
      isWidening &&= hasMoved;
      stride = isWidening ? Math.min(2 * stride, MOST_STRIDE) : hasMoved ? stride : stride / 2;
    }
    // If every step diverges, the run is left to show that with the default.
    if (leader.hasDiverged) return 0;
    if (leader.convergedAt !== undefined || limit === rounds) {
      // The best step is often just short of divergence, so half a rung more is worth one last trial.
      if (leader.rung < MOST_RUNGS) await isBeatenBy(leader.rung + 0.5);
      return leader.rung;
    }
    best = leader.rung;
    // A step that is still too long after an eighth of the run is not worth the whole. The first stage is too short to tell.
    if (stage > 0 && stage === stages.length - 2) ceiling = above;
  }
  return best;
}

function stagesOf(rounds: number, firstRound: number): number[] {
  const stages = [rounds];
  for (let own = (rounds - firstRound) / STAGE_FACTOR; own >= LEAST_ROUNDS; own /= STAGE_FACTOR)
    stages.unshift(firstRound + Math.round(own));
  return stages;
}

function beats(rival: Trial, leader: Trial): boolean {
  const [own, leaders] = [rival, leader].map(({ convergedAt }) => convergedAt ?? Infinity);
  if (rival.hasDiverged || own !== leaders) return own < leaders;
  const areEqual = Math.abs(rival.cost - leader.cost) <= ROUNDING * Math.abs(leader.cost);
  return areEqual ? rival.distance < leader.distance : rival.cost < leader.cost;
}
