import { isSparse } from '../data/table.js';
import type { Block } from '../kernels/block.js';
import type { Shard } from '../model/shard.js';
import { MOST_SQUARE_UNITS } from './curvature.js';
import { huber } from './huber.js';
import { Moments } from './moments.js';
import { SquaredError } from './squared-error.js';
import { SummedLoss } from './summed-loss.js';

/** Squared error that holds its rows' H, where `SquaredError` would make it again for each call. */
export class HeldSquares extends SquaredError {
  readonly #rows: SummedLoss;

  constructor(shard: Shard) {
    super(shard);
    this.#rows = new SummedLoss(shard, huber(Infinity));
  }

  override value(beta: Block): number {
    return this.#rows.value(beta);
  }

  override addGradient(gradient: Block, beta: Block): void {
    this.#rows.addGradient(gradient, beta);
  }

  override valueWithGradient(gradient: Block, beta: Block): number {
    this.addGradient(gradient, beta);
    return this.value(beta);
  }

  override addBatchGradient(gradient: Block, beta: Block, picks: Int32Array, scale: number): void {
    this.#rows.addBatchGradient(gradient, beta, picks, scale);
  }

  override addHessianProduct(product: Block, direction: Block): void {
    this.#rows.addHessianProduct(product, direction, direction);
  }

  override largestCurvature(): number {
    return this.#rows.largestCurvature();
  }

  largestRowCurvature(): number {
    return this.#rows.largestRowCurvature();
  }

  override minimise(ridge: number, beta: Block): void {
    if (beta.columns > MOST_SQUARE_UNITS) this.#rows.minimise(ridge, beta);
    else super.minimise(ridge, beta);
  }

  /** Q is the gradient at 0, negated. */
  override moments(moments = new Moments(this.shard.features)): Moments {
    const { kernels, outputs, size } = this.shard.features;
    this.#rows.addCurvatureBound(moments.p);
    kernels.memory.scoped(() => {
      const gradient = kernels.memory.block(outputs, size);
      this.#rows.addGradient(gradient, kernels.memory.block(outputs, size));
      kernels.combine(moments.q, 1, moments.q, -1, gradient);
    });
    return moments;
  }
}

/** The squared error of a shard. Sparse rows are held, in the caller's scope, so that they stay sparse. */
export function squaredErrorOf(shard: Shard): SquaredError {
  return isSparse(shard.examples.inputs) ? new HeldSquares(shard) : new SquaredError(shard);
}
