import type { Coordinator } from '../cluster/coordinator.js';
import { DivergenceWatch, nextCheck, relative } from '../cluster/stopping.js';
import type { Hooks } from './hooks.js';
import type { Settings } from './options.js';
import type { Observation, Status } from './result.js';

/** Between checks the workers also pause about this often, for progress and for Ctrl-C. */
const SLICE_MILLISECONDS = 250;

/** An observation, with node 0's β in place of its score, which is found after the rounds. */
export interface Check extends Observation {
  readonly model: Float64Array;
}

/** Runs rounds until the nodes converge or diverge, the rounds run out, or the signal comes. */
export async function runRounds(
  coordinator: Coordinator,
  { rounds, tol }: Settings,
  { onProgress, signal }: Hooks,
): Promise<{ status: Status; checks: readonly Check[] }> {
  const watch = new DivergenceWatch();
  const checks: Check[] = [];
  const pace = new Pace();

  for (let round = 0; ; ) {
    const { spread, meanLength, distance, model } = await pace.timed(round, () => coordinator.check(round));
    const disagreement = relative(spread, meanLength);
    checks.push({ round, disagreement, distance, model });
    onProgress?.({ round, rounds, disagreement, distance });

    if (watch.hasDiverged(spread, meanLength)) return { status: 'diverged', checks };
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

/** Learns how many rounds fill a slice of time. */
class Pace {
  slice = 1;
  #round = 0;

  async timed<T>(round: number, advance: () => Promise<T>): Promise<T> {
    const start = performance.now();
    const result = await advance();
    this.slice = Math.ceil(((round - this.#round) * SLICE_MILLISECONDS) / (performance.now() - start)) || 1;
    this.#round = round;
    return result;
  }
}
