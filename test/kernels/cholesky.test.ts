import { inverse, Matrix, solve } from 'ml-matrix';
import { describe, expect, test } from 'vitest';
import { Cholesky } from '../../src/kernels/cholesky.js';
import { backends, mirrored, randomMatrix, relativeError, toBlock, toMatrix } from '../support/matrices.js';

describe.each(backends)('$name', ({ kernels }) => {
  test.each([1, 2, 3, 16, 17, 25, 43, 97, 211])('solves and inverts at size %i', (size) => {
    const root = randomMatrix(size + 3, size);
    const a = root.transpose().mmul(root).add(Matrix.eye(size));
    const b = randomMatrix(size, 5);
    const factor = new Cholesky(kernels, toBlock(kernels, a));
    expect(relativeError(toMatrix(factor.solve(toBlock(kernels, b))), solve(a, b))).toBeLessThan(1e-12);
    expect(relativeError(mirrored(toMatrix(factor.inverse())), inverse(a))).toBeLessThan(1e-12);
  });

  test.each([-1, 0, Number.NaN, Infinity])('refuses a pivot of %d', (pivot) => {
    const a = Matrix.eye(20).set(18, 18, pivot);
    expect(() => new Cholesky(kernels, toBlock(kernels, a))).toThrow(/singular.*Lower --c/);
  });
});
