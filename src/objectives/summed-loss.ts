import type { Block } from '../kernels/block.js';
import type { Kernels } from '../kernels/kernels.js';
import type { Shard } from '../model/shard.js';
import type { Loss } from './loss.js';
import { Newton } from './newton.js';
import type { Objective } from './objective.js';

/** Any convex loss, summed over a shard's rows, whose H it holds. Methods allocate in their caller's scope. */
export class SummedLoss implements Objective {
  readonly kernels: Kernels;
  readonly #loss: Loss;
  readonly #h: Block;
  readonly #t: Block;
  readonly #output: Float64Array;
  readonly #target: Float64Array;

  constructor(shard: Shard, loss: Loss) {
    this.kernels = shard.features.kernels;
    this.#loss = loss;
    [this.#h, this.#t] = shard.matrices();
    this.#output = new Float64Array(this.#t.columns);
    this.#target = new Float64Array(this.#t.columns);
  }

  value(beta: Block): number {
    const outputs = this.outputs(beta);
    let sum = 0;
    for (let row = 0; row < outputs.columns; row++)
      sum += this.#loss.value(this.#outputOf(outputs, row), this.#targetOf(row));
    return sum;
  }

  addGradient(gradient: Block, beta: Block): void {
    this.addGradientFrom(gradient, this.outputs(beta));
  }

  addBatchGradient(gradient: Block, beta: Block, picks: Int32Array, scale: number): void {
    for (const pick of picks) {
      const h = this.#h.rowBlock(pick);
      const output = this.#outputOf(this.kernels.product(beta, h.transposed), 0);
      const slopes = Float64Array.from(this.#loss.gradient(output, this.#targetOf(pick)));
      this.kernels.addProduct(gradient, this.kernels.memory.block(beta.rows, 1).load(slopes), h, scale);
    }
  }

  addCurvatureBound(bound: Block): void {
    this.kernels.addGram(bound, this.#h, this.#loss.curvature);
  }

  addHessianProduct(product: Block, direction: Block, beta: Block): void {
    const [outputs, change] = [this.outputs(beta), this.outputs(direction)];
    const slopes = this.kernels.memory.block(outputs.rows, outputs.columns);
    for (let row = 0; row < outputs.columns; row++) {
      const curvature = this.#loss.hessian(this.#outputOf(outputs, row), this.#targetOf(row));
      for (let m = 0; m < outputs.rows; m++) {
        let slope = 0;
        for (let n = 0; n < outputs.rows; n++) slope += curvature[m][n] * change.get(n, row);
        slopes.set(m, row, slope);
      }
    }
    this.kernels.addProduct(product, slopes, this.#h);
  }

  minimise(ridge: number, beta: Block): void {
    new Newton(this, ridge, beta).solve(this.kernels.memory.block(beta.rows, beta.columns));
  }

  /** Hβ, as M × N. */
  outputs(beta: Block): Block {
    return this.kernels.product(beta, this.#h.transposed);
  }

  /** The loss's gradient at each row's outputs, as M × N. */
  slopes(outputs: Block): Block {
    const slopes = this.kernels.memory.block(outputs.rows, outputs.columns);
    for (let row = 0; row < outputs.columns; row++) {
      const gradient = this.#loss.gradient(this.#outputOf(outputs, row), this.#targetOf(row));
      for (let m = 0; m < outputs.rows; m++) slopes.set(m, row, gradient[m]);
    }
    return slopes;
  }

  addGradientFrom(gradient: Block, outputs: Block): Block {
    return this.kernels.addProduct(gradient, this.slopes(outputs), this.#h);
  }

  /** Adds to the upper triangle of a matrix with a row and a column for each of β's padded `values`. */
  addHessian(hessian: Block, outputs: Block): Block {
    const { kernels } = this;
    const h = this.#h;
    const curvatures = Array.from({ length: h.rows }, (_, row) =>
      this.#loss.hessian(this.#outputOf(outputs, row), this.#targetOf(row)),
    );
    const weighted = kernels.memory.block(h.rows, h.columns);
    for (let m = 0; m < outputs.rows; m++) {
      for (let n = m; n < outputs.rows; n++) {
        if (curvatures.every((curvature) => curvature[m][n] === 0)) continue;
        curvatures.forEach((curvature, row) => {
          kernels.combine(weighted.rowBlock(row), curvature[m][n], h.rowBlock(row));
        });
        const tile = hessian.window(m * h.rowStep, n * h.rowStep, h.columns, h.columns);
        kernels.addProduct(tile, weighted.transposed, h);
      }
    }
    return hessian;
  }

  #outputOf(outputs: Block, row: number): Float64Array {
    for (let m = 0; m < outputs.rows; m++) this.#output[m] = outputs.get(m, row);
    return this.#output;
  }

  #targetOf(row: number): Float64Array {
    for (let m = 0; m < this.#t.columns; m++) this.#target[m] = this.#t.get(row, m);
    return this.#target;
  }
}
