import type { Examples } from '../data/table.js';
import type { Block } from '../kernels/block.js';
import { encodeTargets } from './encode.js';
import type { Features } from './features.js';

/** H is made this many rows at a time, so that memory does not grow with the data. */
export const CHUNK_ROWS = 1024;

/** Some rows of the data, seen through the hidden layer. Weights here are M × L: a row for each output. */
export class Shard {
  constructor(
    readonly features: Features,
    readonly examples: Examples,
    readonly rows: Int32Array,
  ) {}

  /** The weight of each of the given rows, unless all are 1. */
  weightsOf(rows: Int32Array): Float64Array | undefined {
    const { classWeights } = this.features.architecture;
    const labels = this.examples.targets.values;
    return classWeights && Float64Array.from(rows, (row) => classWeights[labels[row]]);
  }

  /**
   * H and T of the given rows, newly allocated. Each row is multiplied by the square root of its weight, which gives
   * squared error, P and Q their weights.
   */
  matrices(rows = this.rows): [h: Block, t: Block] {
    const { kernels, architecture, outputs } = this.features;
    const t = kernels.memory.block(rows.length, outputs);
    encodeTargets(architecture.output, this.examples.targets, rows, t);
    const h = this.features.of(this.examples.inputs, rows);
    const roots = this.weightsOf(rows)?.map(Math.sqrt);
    return roots ? [kernels.scaleRows(h, roots), kernels.scaleRows(t, roots)] : [h, t];
  }

  /** Whatever `visit` allocates is freed after each chunk. */
  forEachChunk(visit: (rows: Int32Array) => void, size = CHUNK_ROWS): void {
    for (let top = 0; top < this.rows.length; top += size) {
      this.features.kernels.memory.scoped(() => visit(this.rows.subarray(top, top + size)));
    }
  }
}
