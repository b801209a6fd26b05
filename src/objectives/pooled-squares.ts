import { dot, norm } from '../arrays.js';
import type { Block } from '../kernels/block.js';
import type { Cholesky } from '../kernels/cholesky.js';
import type { Kernels } from '../kernels/kernels.js';
import { Operators } from '../kernels/operators.js';
import type { Features } from '../model/features.js';
import type { Moments } from './moments.js';

/** Rows of a triangle that are multiplied together. */
const PANEL = 128;

/** A quadratic cost at some β, as far as P and Q give it. */
export interface QuadraticCost {
  /** The cost, less that of β = 0, which is ½‖T‖². */
  readonly change: number;
  readonly gradientNorm: number;
}

/** The whole network's P and Q, which give its cost at any β with no pass over the rows. */
export class PooledSquares {
  readonly #kernels: Kernels;
  readonly #p: Operators;
  readonly #q: Block;

  constructor({ kernels, size, outputs }: Features) {
    this.#kernels = kernels;
    this.#p = new Operators(kernels.memory, 1, size, outputs);
    this.#q = kernels.memory.block(outputs, size);
  }

  set({ p, q }: Moments): this {
    this.#p.setSymmetric(0, p, 1);
    this.#q.copyFrom(q);
    return this;
  }

  /** Allocates in its caller's scope, as `rise` does. */
  costAt(beta: Block, ridge: number): QuadraticCost {
    return quadraticCost(beta, this.#timesHessian(beta, ridge), this.#q);
  }

  /** How far the cost is above its least, at this distance from β*. A difference of two costs would lose the digits. */
  rise(step: Block, ridge: number): number {
    return dot(step.store(), this.#timesHessian(step, ridge).store()) / 2;
  }

  #timesHessian(x: Block, ridge: number): Block {
    const product = this.#kernels.applyOperator(this.#p, 0, x);
    return this.#kernels.combine(product, 1, product, ridge, x);
  }
}

/** The cost at `beta`, once P has been overwritten by the factor of ridge · I + P = UᵀU. */
export function costByFactor(kernels: Kernels, { upper }: Cholesky, q: Block, beta: Block): QuadraticCost {
  const product = kernels.memory.block(beta.rows, beta.columns);
  // By panels, the lower triangle is never touched, and so never takes up memory.
  for (let top = 0; top < upper.rows; top += PANEL) {
    const panel = upper.window(top, top, Math.min(PANEL, upper.rows - top));
    for (let i = 1; i < panel.rows; i++) panel.row(i).fill(0, 0, i);
    const half = kernels.product(panel, beta.window(0, top).transposed);
    kernels.addProduct(product.window(0, top), half.transposed, panel);
  }
  return quadraticCost(beta, product, q);
}

/** ½ βᵀAβ − βᵀQ and ‖Aβ − Q‖, from the `product` Aβ. */
function quadraticCost(beta: Block, product: Block, q: Block): QuadraticCost {
  const [x, ax, b] = [beta.store(), product.store(), q.store()];
  return { change: dot(x, ax) / 2 - dot(x, b), gradientNorm: norm(ax, b) };
}
