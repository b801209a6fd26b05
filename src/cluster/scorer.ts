import { sequence } from '../arrays.js';
import type { Examples } from '../data/table.js';
import type { Features } from '../model/features.js';
import { summedLoss } from '../model/scores.js';

/** Test rows are dealt to the workers in chunks of this size. */
const TEST_CHUNK_ROWS = 256;
/** Models that share one matrix product. */
const BATCH = 128;

/** Scores models on one worker's chunks of the test rows. */
export class Scorer {
  readonly #features: Features;
  readonly #test: Examples;
  readonly #chunks: Int32Array[] = [];

  constructor(features: Features, test: Examples, worker: number, workers: number) {
    this.#features = features;
    this.#test = test;
    const rows = sequence(test.inputs.rows);
    for (let top = worker * TEST_CHUNK_ROWS; top < rows.length; top += workers * TEST_CHUNK_ROWS) {
      this.#chunks.push(rows.subarray(top, top + TEST_CHUNK_ROWS));
    }
  }

  /**
   * For each of this worker's chunks, the summed loss of each model. `models` holds them end to end, each
   * M × L. The raw outputs of the first few go to `outputs`, an array for each.
   */
  losses(models: Float64Array, outputs: readonly Float64Array[]): Float64Array[] {
    const { kernels, size, outputs: width, architecture } = this.#features;
    const { memory } = kernels;
    const count = models.length / (width * size);
    return this.#chunks.map((rows) =>
      memory.scoped(() => {
        const h = this.#features.of(this.#test.inputs, rows);
        const losses = new Float64Array(count);
        for (let first = 0; first < count; first += BATCH) {
          memory.scoped(() => {
            const batch = Math.min(BATCH, count - first);
            const betas = memory.block(batch * width, size).load(models, first * width * size);
            const y = kernels.product(h, betas.transposed);
            for (let model = first; model < first + batch; model++) {
              const own = y.window(0, (model - first) * width, rows.length, width);
              losses[model] = summedLoss(architecture.output, this.#test.targets, rows[0], own);
              if (model < outputs.length) own.store(outputs[model], rows[0] * width);
            }
          });
        }
        return losses;
      }),
    );
  }
}
