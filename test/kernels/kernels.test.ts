import fc from 'fast-check';
import { Matrix } from 'ml-matrix';
import { describe, expect, test } from 'vitest';
import { ACTIVATIONS } from '../../src/kernels/backend.js';
import { Operators } from '../../src/kernels/operators.js';
import { SparseRows } from '../../src/kernels/sparse.js';
import { ACTIVATION } from '../support/algebra.js';
import { backends, mirrored, randomMatrix, relativeError, toBlock, toMatrix } from '../support/matrices.js';

const size = (max) => fc.integer({ min: 1, max });

describe.each(backends)('$name', ({ kernels }) => {
  const { memory } = kernels;
  const holds = (arbitraries, check) =>
    fc.assert(fc.property(...arbitraries, (...values) => memory.scoped(() => check(...values))));
  const stored = (matrix, transposed) =>
    transposed ? toBlock(kernels, matrix.transpose()).transposed : toBlock(kernels, matrix);

  function sparse(matrix) {
    const rows = new SparseRows(memory, matrix.rows, matrix.size);
    for (const row of matrix.to2DArray()) {
      rows.addNonZeros(Float64Array.from(row));
      rows.endRow();
    }
    return rows;
  }
  const thinned = (matrix) => new Matrix(matrix.to2DArray().map((row) => row.map((v) => (v > 0.3 ? v : 0))));

  test('products are right for any size and any transposition', () => {
    holds(
      [size(53), size(53), size(53), fc.tuple(fc.boolean(), fc.boolean(), fc.boolean())],
      (m, n, k, flips) => {
        const [a, b, c] = [randomMatrix(m, k, 1), randomMatrix(k, n, 2), randomMatrix(m, n, 3)];
        const sum = kernels.addProduct(stored(c, flips[2]), stored(a, flips[0]), stored(b, flips[1]), -0.5);
        expect(relativeError(toMatrix(sum), a.mmul(b).mul(-0.5).add(c))).toBeLessThan(1e-13);
      },
    );
  });

  test.each([
    [301, 7, 531],
    [5, 2107, 9],
    [203, 131, 267],
  ])('a product of %i × %i × %i spans several cache blocks', (m, n, k) => {
    const [a, b] = [randomMatrix(m, k), randomMatrix(k, n)];
    const product = kernels.product(toBlock(kernels, a), toBlock(kernels, b));
    expect(relativeError(toMatrix(product), a.mmul(b))).toBeLessThan(1e-13);
  });

  test('a product into a window leaves its surroundings alone', () => {
    holds([size(30), size(30)], (m, n) => {
      const [a, b, frame] = [randomMatrix(m, 5), randomMatrix(5, n), randomMatrix(m + 3, n + 9)];
      const block = toBlock(kernels, frame);
      kernels.addProduct(block.window(1, 3, m, n), toBlock(kernels, a), toBlock(kernels, b));
      const expected = frame.clone().setSubMatrix(frame.subMatrix(1, m, 3, n + 2).add(a.mmul(b)), 1, 3);
      expect(relativeError(toMatrix(block), expected)).toBeLessThan(1e-14);
    });
  });

  test.each([1, 2, 25, 43, 130, 1101])('HᵀH is right at L = %i', (width) => {
    const h = randomMatrix(13, width);
    const gram = kernels.addGram(memory.block(width, width), toBlock(kernels, h));
    expect(relativeError(mirrored(toMatrix(gram)), h.transpose().mmul(h))).toBeLessThan(1e-13);
  });

  test.each(ACTIVATIONS)('%s matches Math, far into both tails', (activation) => {
    for (const reach of [1e-3, 1, 30, 800, 1e5]) {
      const [z, bias] = [randomMatrix(40, 27, 1, reach), randomMatrix(1, 27)];
      const block = toBlock(kernels, z);
      kernels.activate(activation, block, toBlock(kernels, bias));
      const expected = z.addRowVector(bias).to1DArray().map(ACTIVATION[activation]);
      const floor = { tanh: 1, fourier: Math.max(1, reach) }[activation] ?? 1e-85;
      const errors = block
        .store()
        .map((value, i) => Math.abs(value - expected[i]) / Math.max(floor, expected[i]));
      expect(Math.max(...errors)).toBeLessThan(1e-14);
    }
  });

  test('the cosine stays within ±1 where an angle has no digits left for its phase', () => {
    const angles = Array.from({ length: 400 }, (_, i) => (-1) ** i * 1e15 * 1.1 ** i);
    const block = toBlock(kernels, Matrix.rowVector([...angles, 1e300]));
    kernels.activate('fourier', block, memory.block(1, block.columns));
    expect(Math.max(...block.store().map(Math.abs))).toBeLessThan(1 + 1e-15);
  });

  test('pool rectifies a sparse product, and adds shares of its rows', () => {
    holds([size(9), size(9), size(140), size(5)], (rows, inner, width, pools) => {
      const [w, shares] = [thinned(randomMatrix(rows, inner)), thinned(randomMatrix(rows, pools, 2))];
      const [x, before] = [randomMatrix(inner, width), randomMatrix(pools, width, 9)];
      const out = toBlock(kernels, before);
      kernels.pool(out, sparse(shares), sparse(w), toBlock(kernels, x));
      const product = w.mmul(x);
      const expected = shares.transpose().mmul(Matrix.abs(product).add(product).div(2)).add(before);
      expect(relativeError(toMatrix(out), expected)).toBeLessThan(1e-13);
    });
  });

  test('mix multiplies by a sparse matrix, empty rows included', () => {
    holds([size(9), size(9), size(140)], (rows, inner, width) => {
      const [w, x] = [thinned(randomMatrix(rows, inner)), randomMatrix(inner, width)];
      const out = kernels.mix(toBlock(kernels, randomMatrix(rows, width, 9)), sparse(w), toBlock(kernels, x));
      expect(relativeError(toMatrix(out), w.mmul(x))).toBeLessThan(1e-14);
    });
  });

  test('round and transform apply both forms of operator, for any L and M', () => {
    const ranks = fc.array(fc.option(fc.nat(7), { nil: undefined, freq: 2 }), { minLength: 1, maxLength: 5 });
    holds([size(70), size(11), ranks], (length, outputs, ranks) => {
      const nodes = ranks.length;
      const operators = new Operators(memory, nodes, length, outputs, (node) => ranks[node]);
      const matrices = ranks.map((rank, node) => {
        if (rank === undefined) {
          const upper = randomMatrix(length, length, node);
          operators.setSymmetric(node, toBlock(kernels, upper), 0.5);
          return mirrored(upper).mul(0.5);
        }
        const s = randomMatrix(rank, length, node);
        operators.setLowRank(node, toBlock(kernels, s), 0.5);
        return Matrix.eye(length)
          .sub(rank > 0 ? s.transpose().mmul(s) : 0)
          .mul(0.5);
      });
      const vectors = ranks.map((_, node) => randomMatrix(outputs, length, 10 + node));
      const [x, mixed, own] = [0, 1, 2].map(() => memory.block(nodes, outputs * operators.width));
      const at = (block, node) => block.rowAsMatrix(node, outputs, length);
      for (let node = 0; node < nodes; node++) at(x, node).load(vectors[node].to1DArray());
      const w = thinned(randomMatrix(nodes, nodes));

      kernels.round(mixed, operators, sparse(w), x);
      kernels.transform(own, mixed, operators, x);
      matrices.forEach((matrix, node) => {
        const sum = vectors.reduce(
          (total, v, j) => total.add(Matrix.mul(v, w.get(node, j))),
          Matrix.zeros(outputs, length),
        );
        const expected = sum.mmul(matrix).add(vectors[node]);
        expect(relativeError(toMatrix(at(mixed, node)), expected)).toBeLessThan(1e-13);
        expected.add(vectors[node].mmul(matrix));
        expect(relativeError(toMatrix(at(own, node)), expected)).toBeLessThan(1e-13);
      });
    });
  });
});
