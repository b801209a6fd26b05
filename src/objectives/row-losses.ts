import { KERNEL_LOSSES, LOSS_TERMS, type LossTerm } from '../kernels/backend.js';
import type { Block } from '../kernels/block.js';
import type { Memory } from '../kernels/memory.js';
import { encodeTargets } from '../model/encode.js';
import type { Shard } from '../model/shard.js';
import type { Loss } from './loss.js';

/** The weighted loss of each of a shard's rows, as a function of its outputs. Outputs have a column for each row. */
export class RowLosses {
  readonly weights: Float64Array;
  readonly #memory: Memory;
  readonly #loss: Loss;
  /** A row for each output, and then the weights. */
  readonly #targets: Block;
  readonly #output: Float64Array;
  readonly #target: Float64Array;

  constructor(shard: Shard, loss: Loss) {
    const { features, examples, rows } = shard;
    const { kernels, architecture, outputs } = features;
    this.#memory = kernels.memory;
    this.#loss = loss;
    this.#targets = kernels.memory.block(outputs + 1, rows.length);
    encodeTargets(
      architecture.output,
      examples.targets,
      rows,
      this.#targets.window(0, 0, outputs).transposed,
    );
    this.weights = this.#targets.row(outputs).fill(1);
    this.weights.set(shard.weightsOf(rows) ?? []);
    this.#output = new Float64Array(outputs);
    this.#target = new Float64Array(outputs);
  }

  /** Does what the kernel `lossTerms` does, for any loss. */
  replace(term: LossTerm, y: Block, picks: Int32Array, count: number, scale: number, direction = y): void {
    const { kernel } = this.#loss;
    if (!kernel) {
      for (let i = 0; i < count; i++) this.replaceOne(term, y, i, picks[i], scale, direction);
      return;
    }
    this.#memory.backend.lossTerms(
      count,
      picks.byteOffset,
      y.rows,
      this.#targets.address,
      this.#targets.rowStep,
      y.address,
      y.rowStep,
      direction.address,
      KERNEL_LOSSES.indexOf(kernel.name),
      kernel.delta ?? 0,
      LOSS_TERMS.indexOf(term),
      scale,
    );
  }

  /** The same for one column of y, through the loss's own functions. */
  replaceOne(term: LossTerm, y: Block, column: number, row: number, scale = 1, direction = y): void {
    const weight = scale * this.weights[row];
    this.#select(y, column, row);
    if (term === 'value') y.set(0, column, weight * this.#loss.value(this.#output, this.#target));
    else if (term === 'slope') {
      const gradient = this.#loss.gradient(this.#output, this.#target);
      for (let m = 0; m < y.rows; m++) y.set(m, column, weight * gradient[m]);
    } else {
      const hessian = this.#loss.hessian(this.#output, this.#target);
      for (let m = 0; m < y.rows; m++) {
        let sum = 0;
        for (let n = 0; n < y.rows; n++) sum += hessian[m][n] * direction.get(n, column);
        y.set(m, column, weight * sum);
      }
    }
  }

  /** Each row's weighted Hessian, newly allocated. Entry (m, n) is in row m·M + n. */
  hessians(y: Block): Block {
    const hessians = this.#memory.block(y.rows ** 2, y.columns);
    for (let row = 0; row < y.columns; row++) {
      this.#select(y, row, row);
      const hessian = this.#loss.hessian(this.#output, this.#target);
      for (let m = 0; m < y.rows; m++)
        for (let n = 0; n < y.rows; n++) hessians.set(m * y.rows + n, row, this.weights[row] * hessian[m][n]);
    }
    return hessians;
  }

  /** The diagonal of each row's weighted Hessian, newly allocated: all M entries, or their mean if `count` is 1. */
  curvatures(y: Block, count: number): Block {
    const curvatures = this.#memory.block(count, y.columns);
    this.weights.forEach((weight, row) => {
      this.#select(y, row, row);
      const hessian = this.#loss.hessian(this.#output, this.#target);
      const share = (weight * count) / y.rows;
      for (let m = 0; m < y.rows; m++)
        curvatures.set(m % count, row, curvatures.get(m % count, row) + share * hessian[m][m]);
    });
    return curvatures;
  }

  #select(y: Block, column: number, row: number): void {
    for (let m = 0; m < y.rows; m++) {
      this.#output[m] = y.get(m, column);
      this.#target[m] = this.#targets.get(m, row);
    }
  }
}
