import { addScaled, dot, norm } from '../arrays.js';
import { beat } from '../heartbeat.js';
import type { Block } from './block.js';

/**
 * Householder's reduction of a symmetric A to A = Bᵀ T B, with B orthogonal and T tridiagonal. Destroys the
 * upper triangle `a`, and fills the zeroed `basis` with B and `bands` with T's diagonal and the band beside it.
 */
export function tridiagonalise(a: Block, basis: Block, bands: Block): void {
  const size = a.rows;
  const rows = a.rowViews;
  const work = new Float64Array(size);
  for (let k = 0; k < size; k++) {
    beat();
    bands.set(0, k, rows[k][k]);
    // The rest of the row becomes the unit vector of its own reflection.
    bands.set(1, k, makeReflector(rows[k].subarray(k + 1)));
    reflectBothSides(rows, k + 1, rows[k], work);
  }
  const columns = basis.addToDiagonal(1).rowViews;
  for (let k = size - 2; k >= 0; k--) {
    beat();
    for (let i = k + 1; i < size; i++)
      addScaled(columns[i], -2 * dot(columns[i], rows[k], k + 1), rows[k], k + 1);
  }
}

/** Turns x into v such that (I − 2vvᵀ) x lies along the first axis, and returns that one coordinate. */
function makeReflector(x: Float64Array): number {
  const image = x[0] > 0 ? -norm(x) : norm(x);
  if (image === 0) {
    x.fill(0);
    return 0;
  }
  x[0] -= image;
  const length = norm(x);
  for (let i = 0; i < x.length; i++) x[i] /= length;
  return image;
}

/** A ← (I − 2vvᵀ) A (I − 2vvᵀ) = A − 2vwᵀ − 2wvᵀ with w = Av − (vᵀAv) v, on the upper triangle from `first` on. */
function reflectBothSides(
  rows: readonly Float64Array[],
  first: number,
  v: Float64Array,
  w: Float64Array,
): void {
  w.fill(0);
  for (let i = first; i < rows.length; i++) {
    w[i] += dot(rows[i], v, i);
    addScaled(w, v[i], rows[i], i + 1);
  }
  addScaled(w, -dot(v, w, first), v, first);
  for (let i = first; i < rows.length; i++) {
    const [row, vi, wi] = [rows[i], 2 * v[i], 2 * w[i]];
    for (let j = i; j < row.length; j++) row[j] -= vi * w[j] + wi * v[j];
  }
}
