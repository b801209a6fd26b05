import type { Coordinator } from '../cluster/coordinator.js';
import { DivergenceWatch, nextCheck, relative } from '../cluster/stopping.js';
import { traitsOf } from '../solvers/catalogue.js';
import type { Solution } from '../solvers/solver.js';
import type { Hooks } from './hooks.js';
import type { Settings } from './options.js';
import { Pace } from './pace.js';
import type { Observation, Status } from './result.js';

/** An observation, with node 0's β in place of its score, which is found after the rounds. */
export interface Check extends Observation {
  readonly model: Float64Array;
}

export interface Ending {
  readonly status: Status;
  /** The last is the final state. */
  readonly checks: readonly Check[];
  /** From a tree solver. */
  readonly solution?: Solution;
}

/** The end of a tree solver's run, whose exchange is over. */
export async function endExchange(
  coordinator: Coordinator,
  solution: Solution & { rounds: number },
  { tol }: Settings,
  { onProgress }: Hooks,
): Promise<Ending> {
  const { rounds } = solution;
  const { spread, meanLength, distance, model } = await coordinator.check(rounds);
  const disagreement = relative(spread, meanLength);
  onProgress?.({ round: rounds, rounds, disagreement, distance });
  const status = !Number.isFinite(meanLength) ? 'diverged' : solution.error < tol ? 'converged' : 'finished';
  return { status, solution, checks: [{ round: rounds, disagreement, distance, model }] };
}

/** Runs rounds until the nodes converge or diverge, the rounds run out, or the signal comes. */
export async function runRounds(
  coordinator: Coordinator,
  { rounds, tol, solver }: Settings,
  { onProgress, signal }: Hooks,
): Promise<Ending> {
  const { endsAt } = traitsOf(solver);
  const watch = new DivergenceWatch();
  const checks: Check[] = [];
  const pace = new Pace();

  for (let round = 0; ; ) {
    const { spread, meanLength, distance, model } = await pace.timed(round, () => coordinator.check(round));
    const disagreement = relative(spread, meanLength);
    checks.push({ round, disagreement, distance, model });
    onProgress?.({ round, rounds, disagreement, distance });

    if (watch.hasDiverged(spread, meanLength)) return { status: 'diverged', checks };
    if (endsAt === 'start' || (endsAt === 'agreement' && disagreement < tol))
      return { status: 'finished', checks };
    if (disagreement < tol && disagreement + relative(await coordinator.newtonStep(), meanLength) < tol) {
      return { status: 'converged', checks };
    }
    if (round === rounds) return { status: tol === 0 ? 'finished' : 'max-rounds', checks };
    if (signal?.aborted) return { status: 'interrupted', checks };

    const next = Math.min(rounds, nextCheck(round));
    while (round + pace.slice < next && !signal?.aborted) {
      round += pace.slice;
      await pace.timed(round, () => coordinator.advance(round));
      onProgress?.({ round, rounds, disagreement, distance });
    }
    round = signal?.aborted ? round + 1 : next;
  }
}
