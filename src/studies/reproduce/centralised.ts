import { sequence } from '../../arrays.js';
import { testLosses } from '../../cluster/test-losses.js';
import type { Dataset, Examples } from '../../data/table.js';
import type { Experiment } from '../../inputs/experiments/experiments.js';
import type { Kernels } from '../../kernels/kernels.js';
import { Features } from '../../model/features.js';
import { type Scores, scoresFromLoss } from '../../model/scores.js';
import { Shard } from '../../model/shard.js';
import { Moments } from '../../objectives/moments.js';
import { SquaredError } from '../../objectives/squared-error.js';
import { architectureOf } from '../../plan/experiment.js';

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
    const moments = new SquaredError(new Shard(features, train, sequence(train.inputs.rows))).moments();
    const { outputs, size } = features;
    const betas = memory.block(cs.length * outputs, size);
    for (const [i, c] of cs.entries()) {
      const copy = new Moments(features);
      copy.stacked.copyFrom(moments.stacked);
      copy.solve(1 / c, betas.window(i * outputs, 0, outputs));
    }
    const chunks = testLosses(features, test, betas.store());
    const lossOf = (model: number): number => chunks.reduce((sum, losses) => sum + losses[model], 0);
    return cs.map((_, i) => scoresFromLoss(architecture.output, lossOf(i), test.inputs.rows));
  });
}
