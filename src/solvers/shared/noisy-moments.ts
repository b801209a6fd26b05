// P under noise, which both private methods release.

import { RunError } from '../../errors.js';
import type { Block } from '../../kernels/block.js';
import { Cholesky } from '../../kernels/cholesky.js';
import type { Kernels } from '../../kernels/kernels.js';

/** The ridge, as a multiple of the noise's largest eigenvalue. */
const RIDGE = 1.5;

/**
 * Multiplies the entries above P's diagonal by `factor`. With √2, the upper triangle of hᵀh has length ‖h‖², so even
 * noise there is the symmetric noise with σ on the diagonal and σ/√2 off it.
 */
export function scaleOffDiagonal(p: Block, factor: number): void {
  for (let i = 0; i < p.rows; i++) {
    const row = p.row(i);
    for (let j = i + 1; j < row.length; j++) row[j] *= factor;
  }
}

/** Factors a noisy P plus a ridge. The noise's eigenvalues lie within about ±σ√(2L), so the ridge is a little more. */
export function factorNoisy(kernels: Kernels, p: Block, sigma: number, penalty = 0): Cholesky {
  const copy = kernels.memory.block(p.rows, p.rows);
  for (let ridge = RIDGE * sigma * Math.sqrt(2 * p.rows); ; ridge *= 2) {
    try {
      // A smaller ridge must do, or a small P's noise could leave the system all but singular.
      new Cholesky(kernels, copy.copyFrom(p).addToDiagonal(0.8 * ridge));
      return new Cholesky(kernels, copy.copyFrom(p).addToDiagonal(ridge + penalty));
    } catch (error) {
      if (!(error instanceof RunError && Number.isFinite(ridge))) throw error;
    }
  }
}
