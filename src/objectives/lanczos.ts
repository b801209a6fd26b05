import { dot, norm } from '../arrays.js';
import { Tridiagonal } from '../graph/tridiagonal.js';
import type { Block } from '../kernels/block.js';
import type { Kernels } from '../kernels/kernels.js';
import { Random } from '../random.js';

const TOLERANCE = 1e-9;
const MOST_STEPS = 300;

/**
 * The largest eigenvalue of a positive semidefinite matrix that is known only by its products, by Lanczos's method from
 * a random start. The answer includes its error bound, so that it errs on the high side. Vectors are 1 × `size`.
 */
export function largestEigenvalue(
  kernels: Kernels,
  size: number,
  addProduct: (product: Block, x: Block) => void,
): number {
  return kernels.memory.scoped(() => {
    const random = new Random(0, 'largest eigenvalue');
    const matrix = new Tridiagonal();
    let [x, next] = [kernels.memory.block(1, size), kernels.memory.block(1, size)];
    for (let i = 0; i < size; i++) x.set(0, i, random.uniform(-1, 1));
    // Lengths are taken in units of the first product's largest entry, so that their squares cannot overflow.
    let unit = 0;
    for (let length = norm(x.values); ; [x, next] = [next, x]) {
      kernels.combine(x, 1 / length, x);
      addProduct(kernels.combine(next, -length * unit, next), x);
      unit ||= next.values.reduce((most, value) => Math.max(most, Math.abs(value)), 0);
      if (!(unit > 0 && unit < Infinity)) return unit;
      const diagonal = dot(next.values, x.values) / unit;
      length = norm(kernels.combine(next, 1 / unit, next, -diagonal, x).values);
      matrix.addRow(diagonal, length);
      const largest = matrix.eigenvalue(matrix.size - 1);
      const error = matrix.errorBound(largest);
      if (!(error > TOLERANCE * largest) || matrix.size === MOST_STEPS) return unit * (largest + error);
    }
  });
}
