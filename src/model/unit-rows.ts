// A private model scales every h to length 1, which bounds what one row can add to a sum.

import { addScaled, norm } from '../arrays.js';
import type { Block } from '../kernels/block.js';
import type { Kernels } from '../kernels/kernels.js';

/** A `Whitening` in kernel memory. */
export interface WhiteningBlocks {
  readonly mean: Block;
  readonly matrix: Block;
}

/** Lengths below this have lost digits, and could not be scaled to exactly 1. */
export const LEAST_LENGTH = 1e-140;

/** A row that has no length, or none that is finite, becomes 0. */
export function toUnitRows(h: Block): Block {
  for (let i = 0; i < h.rows; i++) {
    const row = h.row(i);
    const length = norm(row);
    if (length > LEAST_LENGTH && length < Infinity) for (let j = 0; j < row.length; j++) row[j] /= length;
    else row.fill(0);
  }
  return h;
}

/** h ← (h − mean), scaled to length 1. */
export function centre(h: Block, mean: Block): Block {
  const own = mean.row(0);
  for (let i = 0; i < h.rows; i++) addScaled(h.row(i), -1, own);
  return toUnitRows(h);
}

/** h ← h · matrix, scaled to length 1. */
export function whiten(kernels: Kernels, h: Block, matrix: Block): Block {
  kernels.memory.scoped(() => h.copyFrom(kernels.product(h, matrix)));
  return toUnitRows(h);
}
