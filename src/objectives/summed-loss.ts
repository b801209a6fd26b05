import { norm, roundUp, sequence } from '../arrays.js';
import { PADDING } from '../kernels/backend.js';
import type { Block } from '../kernels/block.js';
import type { Kernels } from '../kernels/kernels.js';
import type { Features } from '../model/features.js';
import type { Shard } from '../model/shard.js';
import { MOST_SQUARE_UNITS } from './curvature.js';
import { type DesignMatrix, designMatrixOf } from './design-matrix.js';
import { largestEigenvalue } from './lanczos.js';
import type { Loss } from './loss.js';
import { minimiseAlone } from './minimiser.js';
import { Newton } from './newton.js';
import type { Objective } from './objective.js';
import { RowLosses } from './row-losses.js';

/**
 * Any convex loss, summed over a shard's rows, whose H it holds. Values, gradients and Hessian products allocate
 * nothing. The other methods allocate in their caller's scope.
 */
export class SummedLoss implements Objective {
  readonly kernels: Kernels;
  readonly isValueRough?: boolean;
  readonly #features: Features;
  readonly #loss: Loss;
  readonly #h: DesignMatrix;
  readonly #losses: RowLosses;
  /** The places of all the rows, and the same in chunks. */
  readonly #all: Int32Array;
  readonly #chunks: Int32Array[] = [];
  // Room for one chunk.
  readonly #picks: Int32Array;
  readonly #y: Block;
  readonly #change: Block;

  constructor(shard: Shard, loss: Loss) {
    const { features, rows } = shard;
    const { memory } = features.kernels;
    this.kernels = features.kernels;
    this.#features = features;
    this.isValueRough = loss.isValueRough;
    this.#loss = loss;
    this.#all = memory.integers(rows.length);
    this.#all.set(sequence(rows.length));
    this.#h = designMatrixOf(shard, this.#all);
    this.#losses = new RowLosses(shard, loss);
    const size = Math.max(1, Math.min(rows.length, this.#h.chunkRows));
    for (let top = 0; top < rows.length; top += size)
      this.#chunks.push(size === rows.length ? this.#all : this.#all.subarray(top, top + size));
    this.#picks = memory.integers(size);
    this.#y = memory.block(features.outputs, size);
    this.#change = memory.block(features.outputs, size);
  }

  value(beta: Block): number {
    const y = this.#y;
    let sum = 0;
    for (const picks of this.#chunks) {
      this.#h.outputs(y, beta, picks, picks.length);
      this.#losses.replace('value', y, picks, picks.length, 1);
      for (let i = 0; i < picks.length; i++) sum += y.get(0, i);
    }
    return sum;
  }

  addGradient(gradient: Block, beta: Block): void {
    for (const picks of this.#chunks) this.#addGradientOf(gradient, beta, picks, picks.length, 1);
  }

  addBatchGradient(gradient: Block, beta: Block, picks: Int32Array, scale: number): void {
    const own = this.#picks;
    for (let top = 0; top < picks.length; top += own.length) {
      const count = Math.min(own.length, picks.length - top);
      for (let i = 0; i < count; i++) own[i] = picks[top + i];
      this.#addGradientOf(gradient, beta, own, count, scale);
    }
  }

  addHessianProduct(product: Block, direction: Block, beta: Block): void {
    for (const picks of this.#chunks) {
      this.#h.outputs(this.#y, beta, picks, picks.length);
      this.#h.outputs(this.#change, direction, picks, picks.length);
      this.#losses.replace('curvature', this.#y, picks, picks.length, 1, this.#change);
      this.#h.addRows(product, this.#y, picks, picks.length);
    }
  }

  addCurvatureBound(bound: Block): void {
    const { curvature } = this.#loss;
    const weights = this.#losses.weights.map((weight) => curvature * weight);
    this.#h.addGram(bound, weights, true);
  }

  addHessianAt(hessian: Block, beta: Block): void {
    this.addHessian(hessian, this.outputs(beta));
  }

  addHessianBlocks(blocks: readonly Block[], beta: Block): void {
    const curvatures = this.#losses.curvatures(this.outputs(beta), blocks.length);
    for (const [m, block] of blocks.entries()) this.#h.addGram(block, curvatures.row(m), true);
  }

  addHessianDiagonal(diagonal: Block, beta: Block): void {
    const curvatures = this.#losses.curvatures(this.outputs(beta), beta.rows);
    for (const [m, sum] of diagonal.rowViews.entries()) this.#h.addDiagonal(sum, curvatures.row(m));
  }

  largestCurvature(): number {
    const [y, { weights }] = [this.#y, this.#losses];
    const addProduct = (product: Block, x: Block): void => {
      for (const picks of this.#chunks) {
        this.#h.outputs(y, x, picks, picks.length);
        for (let i = 0; i < picks.length; i++) y.set(0, i, weights[picks[i]] * y.get(0, i));
        this.#h.addRows(product, y, picks, picks.length);
      }
    };
    return this.#loss.curvature * largestEigenvalue(this.kernels, this.#features.size, addProduct);
  }

  /** The most that any one row's loss can curve. */
  largestRowCurvature(): number {
    const largest = (most: number, weight: number, row: number): number =>
      Math.max(most, weight * norm(this.#h.entriesOf(row)) ** 2);
    return this.#loss.curvature * this.#losses.weights.reduce(largest, 0);
  }

  minimise(ridge: number, beta: Block): void {
    if (beta.values.length > MOST_SQUARE_UNITS) minimiseAlone(this.kernels, this, ridge, beta);
    else new Newton(this, ridge, beta).solve(this.kernels.memory.block(beta.rows, beta.columns));
  }

  /** Hβ, as M × N. */
  outputs(beta: Block): Block {
    const outputs = this.kernels.memory.block(beta.rows, this.#all.length);
    this.#h.outputs(outputs, beta, this.#all, this.#all.length);
    return outputs;
  }

  /** The loss's gradient at each row's outputs, as M × N. */
  slopes(outputs: Block): Block {
    const slopes = this.kernels.memory.copy(outputs);
    for (let row = 0; row < outputs.columns; row++) this.#losses.replaceOne('slope', slopes, row, row);
    return slopes;
  }

  addGradientFrom(gradient: Block, outputs: Block): Block {
    const slopes = this.slopes(outputs);
    for (const picks of this.#chunks)
      this.#h.addRows(gradient, slopes.window(0, picks[0]), picks, picks.length);
    return gradient;
  }

  /** Adds to the upper triangle of a matrix with a row and a column for each of β's padded `values`. */
  addHessian(hessian: Block, outputs: Block): Block {
    const { size } = this.#features;
    const width = roundUp(size, PADDING);
    const curvatures = this.#losses.hessians(outputs);
    for (let m = 0; m < outputs.rows; m++) {
      for (let n = m; n < outputs.rows; n++) {
        const weights = curvatures.row(m * outputs.rows + n);
        if (weights.some((weight) => weight !== 0))
          this.#h.addGram(hessian.window(m * width, n * width, size, size), weights, m === n);
      }
    }
    return hessian;
  }

  #addGradientOf(gradient: Block, beta: Block, picks: Int32Array, count: number, scale: number): void {
    this.#h.outputs(this.#y, beta, picks, count);
    this.#losses.replace('slope', this.#y, picks, count, scale);
    this.#h.addRows(gradient, this.#y, picks, count);
  }
}
