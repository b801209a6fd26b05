import { sequence } from '../arrays.js';
import { Scorer } from '../cluster/scorer.js';
import type { Dataset, Examples } from '../data/table.js';
import type { Experiment } from '../experiments/experiments.js';
import type { Kernels } from '../kernels/kernels.js';
import { Features } from '../model/features.js';
import { type Scores, scoresFromLoss } from '../model/scores.js';
import { Shard } from '../model/shard.js';
import { Moments } from '../solvers/moments.js';
import { solveMoments } from '../solvers/ridge.js';
import { architectureOf } from '../training/experiment.js';

/** The test scores of centralised ELM at each C, on the calling thread: hundreds of whole runs would be slow to start. */
export function centralisedScores(
  kernels: Kernels,
  experiment: Experiment,
  dataset: Dataset,
  layer: { readonly hidden: number; readonly seed: number },
  cs: readonly number[],
): Scores[] {
  const { memory } = kernels;
  const { train } = dataset;
  const test = dataset.test as Examples;
  const architecture = architectureOf(experiment, dataset, { ...experiment.settings, ...layer });
  return memory.scoped(() => {
    const features = new Features(kernels, architecture);
    const { p, q } = Moments.of(new Shard(features, train, sequence(train.inputs.rows)));
    const betas = memory.block(cs.length * q.rows, q.columns);
    for (const [i, c] of cs.entries())
      solveMoments(kernels, memory.copy(p), q, 1 / c, betas.window(i * q.rows, 0, q.rows));
    const chunks = new Scorer(features, test, 0, 1).losses(betas.store(), []);
    return cs.map((_, i) =>
      scoresFromLoss(
        architecture.output,
        chunks.reduce((sum, losses) => sum + losses[i], 0),
        test.inputs.rows,
      ),
    );
  });
}
