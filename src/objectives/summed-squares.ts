import type { Block } from '../kernels/block.js';
import { addFromPacked } from '../kernels/segments.js';
import type { Shard } from '../model/shard.js';
import { Moments } from './moments.js';
import { SquaredError } from './squared-error.js';

/** The squared error of rows that are no longer held, from their P and Q. Each of `sums` has them packed as a message, and then ½‖T‖². */
export class SummedSquares extends SquaredError {
  readonly #sums: readonly Float64Array[];

  constructor(none: Shard, sums: readonly Float64Array[]) {
    super(none);
    this.#sums = sums;
  }

  override get hasFewRows(): boolean {
    return false;
  }

  override value(): number {
    throw new RangeError('Rows that are known only by their sums have no residuals.');
  }

  override valueAtZero(): number {
    return this.#sums.reduce((sum, own) => sum + own[own.length - 1], 0);
  }

  override addGradient(gradient: Block, beta: Block): void {
    const { kernels } = this.shard.features;
    this.addHessianProduct(kernels.combine(gradient, 1, gradient, -1, this.moments().q), beta);
  }

  override addHessianProduct(product: Block, direction: Block): void {
    this.shard.features.kernels.addProduct(product, direction, this.moments().p.mirrored());
  }

  override moments(moments = new Moments(this.shard.features)): Moments {
    for (const sums of this.#sums) addFromPacked(sums, moments.segments);
    return moments;
  }
}
