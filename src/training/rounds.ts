import type { Coordinator } from '../cluster/coordinator.js';
import { DivergenceWatch, nextCheck, relative } from '../cluster/stopping.js';
import { scoresFromLoss } from '../model/scores.js';
import type { Hooks } from './hooks.js';
import type { Settings } from './options.js';
import type { Observation, Status } from './result.js';

/** Between checks the workers also pause about this often, for progress and for Ctrl-C. */
const SLICE_MILLISECONDS = 100;
/** Test rows are scored at every check only if their H fits in this. */
const KEPT_TEST_BYTES = 128e6;

export interface Ending {
  readonly status: Status;
  /** The last entry is the final state. */
  readonly history: readonly Observation[];
}

/** Runs rounds until the nodes converge or diverge, the rounds run out, or the signal comes. */
export async function runRounds(coordinator: Coordinator, settings: Settings, hooks: Hooks): Promise<Ending> {
  const { rounds, tol } = settings;
  const watch = new DivergenceWatch();
  const history: Observation[] = [];
  let round = 0;
  let slice = 1;

  for (;;) {
    const { spread, meanLength, distance, model } = await coordinator.read();
    const disagreement = relative(spread, meanLength);
    history.push({ round, disagreement, distance, test: await observeTest(coordinator, model) });
    hooks.onProgress?.({ round, rounds, disagreement, distance });

    if (watch.hasDiverged(spread, meanLength)) return { status: 'diverged', history };
    if (disagreement < tol && disagreement + relative(await coordinator.newtonStep(), meanLength) < tol) {
      return { status: 'converged', history };
    }
    if (round === rounds) return { status: tol === 0 ? 'finished' : 'max-rounds', history };
    if (hooks.signal?.aborted) return { status: 'interrupted', history };

    const check = Math.min(rounds, nextCheck(round));
    while (round < check && !hooks.signal?.aborted) {
      const [count, start] = [Math.min(slice, check - round), performance.now()];
      round += count;
      await coordinator.advance(round);
      slice = Math.ceil((count * SLICE_MILLISECONDS) / (performance.now() - start));
      if (round < check) hooks.onProgress?.({ round, rounds, disagreement, distance });
    }
    if (history.at(-1)?.round === round) return { status: 'interrupted', history };
  }
}

async function observeTest(coordinator: Coordinator, model: Float64Array): Promise<Observation['test']> {
  const { test, architecture } = coordinator.job;
  if (!test || 8 * test.inputs.rows * architecture.hidden.bias.length > KEPT_TEST_BYTES) return undefined;
  const [loss] = await coordinator.score(model, [], true);
  return scoresFromLoss(architecture.output, loss, test.inputs.rows);
}
