import { sequence } from '../arrays.js';
import type { Examples } from '../data/table.js';
import type { Features } from '../model/features.js';
import { summedLoss } from '../model/scores.js';

/** Test rows are dealt to the workers in chunks of this size. */
const TEST_CHUNK_ROWS = 256;
/** Models that share one matrix product. */
const BATCH = 128;

/**
 * Returns the summed loss of each model, for each of one worker's chunks of the test rows. `models` holds them end to
 * end, each M × L. The raw outputs of the first few go to `outputs`, an array for each.
 */
export function testLosses(
  features: Features,
  test: Examples,
  models: Float64Array,
  outputs: readonly Float64Array[] = [],
  { worker, workers } = { worker: 0, workers: 1 },
): Float64Array[] {
  const { kernels, size, outputs: width, architecture } = features;
  const { memory } = kernels;
  const count = models.length / (width * size);
  const all = sequence(test.inputs.rows);
  const chunks: Float64Array[] = [];
  for (let top = worker * TEST_CHUNK_ROWS; top < all.length; top += workers * TEST_CHUNK_ROWS) {
    const rows = all.subarray(top, top + TEST_CHUNK_ROWS);
    const losses = new Float64Array(count);
    memory.scoped(() => {
      const h = features.of(test.inputs, rows);
      for (let first = 0; first < count; first += BATCH) {
        memory.scoped(() => {
          const batch = Math.min(BATCH, count - first);
          const betas = memory.block(batch * width, size).load(models, first * width * size);
          const y = kernels.product(h, betas.transposed);
          for (let model = first; model < first + batch; model++) {
            const own = y.window(0, (model - first) * width, rows.length, width);
            losses[model] = summedLoss(architecture.output, test.targets, top, own);
            if (model < outputs.length) own.store(outputs[model], top * width);
          }
        });
      }
    });
    chunks.push(losses);
  }
  return chunks;
}
