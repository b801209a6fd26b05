// How a run on split rows ended, and what to do about it, in a sentence or two.

import { parseLoss } from '../../objectives/catalogue.js';
import type { Settings } from '../../options/options.js';
import type { Network } from '../../plan/network.js';
import { parameterValues } from '../../plan/parameters.js';
import { safeStep } from '../../plan/stepping.js';
import type { Part } from '../../results/result.js';
import { rowSolver } from '../../solvers/catalogue.js';
import { stepSize, stepText } from '../../solvers/gradient/step.js';
import type { Solution } from '../../solvers/solver.js';
import { counted, grouped, rounded } from '../../text.js';
import type { Ending } from '../loop.js';
import { streamVerdict } from '../stream-verdict.js';
import type { RowEngine } from './engine.js';
import { TOLERANCE_FACTOR } from './stopping.js';

interface Extent {
  readonly rounds: number;
  readonly trips?: number;
  /** Those of a stream. */
  readonly rows?: number;
  /** Why this host lost the others, if it did. */
  readonly cause?: string;
  /** Whether some hosts' rows are missing. */
  readonly isPartial?: boolean;
}

const CENTRAL = 'the centralised answer';

export function rowVerdict(engine: RowEngine, ending: Ending, extent: Extent): string {
  const verdict = wholeVerdict(engine, ending, extent);
  return extent.isPartial ? verdict.replaceAll(CENTRAL, `${CENTRAL} for those rows`) : verdict;
}

function wholeVerdict(engine: RowEngine, ending: Ending, extent: Extent): string {
  const { rounds, trips = 0, rows, cause } = extent;
  const { settings, network } = engine.prepared.plan;
  const { solution, rule, stalls, takesTrips } = engine.main;
  const step = stepVerdict(engine);
  const { tol } = engine.limits;
  const hops = counted(rounds, 'round');
  const after = `after ${takesTrips ? `${counted(trips, 'trip')} (${hops})` : hops}`;
  if (ending.status === 'diverged') {
    const links = settings.compress ? ' A finer --compress may help too.' : '';
    return `Diverged ${after}${step?.blame ?? whyDiverged(settings, network)}${links}`;
  }
  if (cause) return `Interrupted ${after}. ${cause} The model and the figures are of this host's own nodes.`;
  if (rows !== undefined) {
    const isShort = ending.status === 'max-rounds';
    return `${streamVerdict(ending, rows)}${isShort ? ` The last chunk's ${grouped(settings.rounds)} rounds were too few to converge.` : ''}`;
  }
  if (ending.status === 'interrupted') return `Interrupted ${after}.`;
  if (settings.epsilon !== undefined) {
    const end =
      engine.main.solution && !engine.main.solution.canImprove
        ? `Finished ${after}.`
        : `Stopped at the limit ${after}, before the last release.`;
    return `${end} The model is (${rounded(settings.epsilon)}, ${rounded(settings.delta as number)})-private for any one row. Given its noise, it makes no claim to the centralised answer.`;
  }
  if (ending.status === 'max-rounds' && takesTrips)
    return `Stopped at the limit ${after}, before converging. ${proofOf(solution)} Raise --rounds, or lower --c.`;
  const stopped = `Stopped at the limit of ${hops}`;
  if (stalls && ending.status === 'max-rounds')
    return `${stopped}, with the nodes still moving. ${whyStalls(settings)}`;
  if (stalls && tol > 0)
    return `Finished ${after}, when the nodes had stopped moving. ${whyStalls(settings)}`;
  if (ending.status === 'max-rounds')
    return `${stopped}, before converging. ${step?.advice ?? adviceWhenSlow(settings, network, rule.doubt)}`;

  const chosen = solution && settings.c === 'auto' ? ' Leave-one-out error chose C.' : '';
  if (ending.status === 'converged')
    return `Converged ${after}, to within ${rounded(solution ? tol : TOLERANCE_FACTOR * tol)} of the centralised answer.${chosen}`;
  if (tol === 0) return `Finished ${after}.${chosen}`;
  if (takesTrips) {
    const isOwn = parseLoss(settings.loss)?.kind === 'custom';
    const check = isOwn ? ' Check too that your loss has no kink, and that its derivatives fit it.' : '';
    return `Finished ${after}, when rounding hid any further fall in the cost. ${proofOf(solution)} A lower --c would allow a tighter bound.${check}`;
  }
  return solution
    ? `Finished ${after}, but rounding may have left a distance of ${rounded(solution.error, 1)}. A lower --c would cut that.`
    : `Finished ${after}. This baseline does not aim at the centralised answer.`;
}

function proofOf(solution?: Solution): string {
  return solution && solution.error < 1
    ? `The distance from the centralised answer is at most ${rounded(solution.error, 2)}.`
    : 'No bound on the distance from the centralised answer could be proved.';
}

export function splitVerdict(parts: readonly Part[]): string {
  const converged = parts.filter(({ status }) => status === 'converged').length;
  const which =
    converged === parts.length ? 'Each' : converged === 0 ? 'None' : `Of those, ${grouped(converged)}`;
  return `The network split into ${grouped(parts.length)} parts. ${which} converged to the answer for its own rows. The model is the largest part's.`;
}

/** What to say of a gradient method's step if the run diverged, and if it ran out of rounds. */
function stepVerdict({
  prepared: { plan, search },
  main: { coordinator },
}: RowEngine): { blame: string; advice: string } | undefined {
  const { smoothness = 1 } = coordinator;
  const step = coordinator.job.problem.stepping?.step;
  if (step === undefined) return undefined;
  const safe = safeStep(plan.settings, plan.network);
  const isLong = stepSize(step, smoothness) > stepSize(safe, smoothness);
  const lower =
    search && !plan.isLive
      ? 'So did every step that was tried.'
      : `Lower --step${isLong ? `: ${safe} is safe on this network` : ''}.`;
  return {
    blame: `, with a step of ${stepText(step, smoothness)}. ${lower}`,
    advice: search
      ? 'Raise --rounds, or lower --c.'
      : isLong
        ? `Raise --rounds, unless the step is too long: ${safe} is safe on this network.`
        : 'Raise --rounds, lower --c, or try --step auto.',
  };
}

function whyStalls({ solver, batch }: Settings): string {
  return batch
    ? 'Given the noise of --batch, the run makes no claim to the centralised answer. A larger batch has less.'
    : `${solver} settles near the centralised answer, by design: nearer, but later, with a shorter --step. nids ends at it.`;
}

function whyDiverged(settings: Settings, { maxDegree }: Network): string {
  for (const [name, { blame }] of Object.entries(rowSolver(settings.solver).parameters ?? {}))
    if (blame) return `, ${blame(parameterValues(settings)[name], maxDegree)}`;
  return ": the nodes' cost and their disagreement kept growing, or overflowed.";
}

function adviceWhenSlow({ solver, redraw, loss }: Settings, { graph }: Network, doubt?: number): string {
  if (doubt !== undefined)
    return `The nodes agree, but may be ${rounded(doubt, 1)} or more from the centralised answer. Lower --c, or raise --rounds.`;
  if (parseLoss(loss))
    return `Raise --rounds, or lower --c.${graph.directed || redraw ? '' : ' With --solver tree it would arrive far sooner.'}`;
  const usual =
    graph.directed || redraw
      ? 'Try --solver pushsum.'
      : 'With --solver admm or tree it would arrive far sooner.';
  return rowSolver(solver).whenSlow ?? usual;
}
