import type { Block } from '../kernels/block.js';
import { Cholesky } from '../kernels/cholesky.js';
import type { Kernels } from '../kernels/kernels.js';
import { type Segments, upperTriangle } from '../kernels/segments.js';
import type { Features } from '../model/features.js';

/** Room for the upper triangle of P = HᵀH, and for Q = TᵀH. */
export class Moments {
  /** P above Q, so that one sum can carry both. */
  readonly stacked: Block;
  readonly p: Block;
  readonly q: Block;
  readonly #kernels: Kernels;

  constructor({ kernels, size, outputs }: Features) {
    this.#kernels = kernels;
    this.stacked = kernels.memory.block(size + outputs, size);
    this.p = this.stacked.window(0, 0, size);
    this.q = this.stacked.window(size, 0);
  }

  /** Both as one message, of L(L + 1)/2 + LM numbers. */
  get segments(): Segments {
    return [...upperTriangle(this.p), ...this.q.rowViews];
  }

  /** Writes β = (ridge · I + P)⁻¹ Q, as M × L. P is overwritten by the factor that is returned. */
  solve(ridge: number, beta: Block): Cholesky {
    const factor = new Cholesky(this.#kernels, this.p.addToDiagonal(ridge));
    beta.copyFrom(factor.solve(this.#kernels.memory.copy(this.q.transposed)).transposed);
    return factor;
  }
}
