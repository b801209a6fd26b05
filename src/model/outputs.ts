import { sequence } from '../arrays.js';
import { marginsOf } from '../data/labelled-rows.js';
import { type InputTable, isSparse } from '../data/table.js';
import { Kernels } from '../kernels/kernels.js';
import { findBackend } from '../kernels/load.js';
import type { Architecture } from './architecture.js';
import { Features } from './features.js';
import { CHUNK_ROWS } from './shard.js';

/** All models predict on the calling thread, in one kernel memory. */
let sharedKernels: Kernels | undefined;

/** Hβ, as rows × M, for `weights` of L × M. */
export function rawOutputs(
  architecture: Architecture,
  weights: Float64Array,
  inputs: InputTable,
): Float64Array {
  if (isSparse(inputs)) {
    const width = architecture.output.scale.length;
    const intercepts = weights.subarray(inputs.columns * width);
    return marginsOf(inputs, weights, width).map((margin, at) => margin + (intercepts[at % width] ?? 0));
  }
  sharedKernels ??= new Kernels(findBackend());
  const kernels = sharedKernels;
  const { memory } = kernels;
  return memory.scoped(() => {
    const features = new Features(kernels, architecture);
    const beta = memory.block(features.size, features.outputs).load(weights);
    const outputs = new Float64Array(inputs.rows * features.outputs);
    const rows = sequence(inputs.rows);
    for (let top = 0; top < rows.length; top += CHUNK_ROWS) {
      const chunk = rows.subarray(top, top + CHUNK_ROWS);
      memory.scoped(() =>
        kernels.product(features.of(inputs, chunk), beta).store(outputs, top * features.outputs),
      );
    }
    return outputs;
  });
}
