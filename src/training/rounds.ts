import type { Coordinator, NetworkReading } from '../cluster/coordinator.js';
import { DivergenceWatch, nextCheck, relative } from '../cluster/stopping.js';
import { traitsOf } from '../solvers/catalogue.js';
import type { Solution } from '../solvers/solver.js';
import type { Hooks } from './hooks.js';
import { Pace } from './pace.js';
import type { Observation, Status } from './result.js';

/** An observation, with the first node's β in place of its score, which is found after the rounds. */
export interface Check extends Observation, NetworkReading {}

/** What the rounds need of a coordinator. */
export type Driver = Pick<Coordinator, 'job' | 'round' | 'advance' | 'check' | 'newtonStep'>;

export interface Ending {
  readonly status: Exclude<Status, 'split'>;
  /** The last is the final state. */
  readonly checks: readonly Check[];
  /** From a tree solver. */
  readonly solution?: Solution;
}

/** Rounds during which neither the nodes nor their rows change. */
export interface Stretch {
  /** The round after which it began, and the last that it may take. */
  readonly first: number;
  readonly last: number;
  readonly tol: number;
  /** Whether the nodes set out from earlier weights. */
  readonly isWarm: boolean;
  /** Those from before a checkpoint. */
  readonly checks?: readonly Check[];
  readonly onCheck?: (check: Check) => void;
  readonly pauses?: { next(round: number): number; at(checks: readonly Check[]): Promise<void> };
}

export async function takeCheck(coordinator: Driver, round: number): Promise<Check> {
  const reading = await coordinator.check(round);
  return { round, disagreement: relative(reading.spread, reading.meanLength), ...reading };
}

/** The end of a tree solver's run, whose exchange is over. */
export async function endExchange(
  coordinator: Driver,
  solution: Solution,
  tol: number,
  { onProgress }: Hooks,
): Promise<Ending> {
  const check = await takeCheck(coordinator, coordinator.round);
  const { round, disagreement, distance, meanLength } = check;
  onProgress?.({ round, rounds: round, disagreement, distance });
  const status = !Number.isFinite(meanLength) ? 'diverged' : solution.error < tol ? 'converged' : 'finished';
  return { status, solution, checks: [check] };
}

/**
 * Runs rounds until the nodes converge or diverge, the rounds run out, or the signal comes. Only checks at
 * fixed rounds decide anything, so that pauses and resumes cannot change where a run stops.
 */
export async function runRounds(
  coordinator: Driver,
  { first, last, tol, isWarm, pauses, onCheck, checks: earlier = [] }: Stretch,
  { onProgress, signal }: Hooks,
): Promise<Ending> {
  const { endsAt } = traitsOf(coordinator.job.solver);
  const checks = [...earlier];
  const watch = new DivergenceWatch(isWarm);
  for (const { spread, meanLength } of checks) watch.hasDiverged(spread, meanLength);
  const pace = new Pace();

  function showProgress(): void {
    const { disagreement = 0, distance } = checks.at(-1) ?? {};
    onProgress?.({ round: coordinator.round, rounds: last, disagreement, distance });
  }

  async function checkAt(due: number): Promise<Check> {
    while (!signal?.aborted) {
      const { round } = coordinator;
      const pause = Math.min(round + pace.slice, pauses?.next(round) ?? Infinity);
      if (pause >= due) return pace.timed(due - round, () => takeCheck(coordinator, due));
      await pace.timed(pause - round, () => coordinator.advance(pause));
      await pauses?.at(checks);
      showProgress();
    }
    return takeCheck(coordinator, coordinator.round);
  }

  async function judge({
    round,
    disagreement,
    spread,
    meanLength,
  }: Check): Promise<Ending['status'] | undefined> {
    if (watch.hasDiverged(spread, meanLength)) return 'diverged';
    if (endsAt === 'start' || (endsAt === 'agreement' && disagreement < tol)) return 'finished';
    if (disagreement < tol && disagreement + relative(await coordinator.newtonStep(), meanLength) < tol)
      return 'converged';
    if (round === last) return tol === 0 ? 'finished' : 'max-rounds';
    return undefined;
  }

  const checkAfter = (round: number): number => Math.min(last, first + nextCheck(round - first));
  for (
    let due = coordinator.round === first ? first : checkAfter(coordinator.round - 1);
    ;
    due = checkAfter(due)
  ) {
    const check = await checkAt(due);
    checks.push(check);
    onCheck?.(check);
    showProgress();
    const status = check.round === due ? await judge(check) : undefined;
    if (status) return { status, checks };
    if (!signal?.aborted) await pauses?.at(checks);
    if (signal?.aborted) return { status: 'interrupted', checks };
  }
}
