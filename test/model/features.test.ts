import { Matrix } from 'ml-matrix';
import { describe, expect, test } from 'vitest';
import { sequence } from '../../src/arrays.js';
import { ACTIVATIONS } from '../../src/kernels/backend.js';
import { unscaledInput, unscaledOutput } from '../../src/model/architecture.js';
import { Features } from '../../src/model/features.js';
import { drawHiddenLayer } from '../../src/model/hidden-layer.js';
import { hiddenOutput } from '../support/algebra.js';
import { backends, randomMatrix, relativeError, toMatrix } from '../support/matrices.js';

const architectureOf = (input, activation, hidden = 43) => ({
  input,
  hidden: drawHiddenLayer(input.scale.length, { activation, hidden, weightScale: 1, seed: 1 }),
  output: unscaledOutput(['y']),
});

describe.each(backends)('$name', ({ kernels }) => {
  const inputs = unscaledInput(Array.from({ length: 61 }, String));
  const cases = ACTIVATIONS.filter((name) => name !== 'conv').flatMap((activation) => [
    { activation, zeros: 0, Values: Float64Array },
    { activation, zeros: 0.95, Values: Float64Array },
    { activation, zeros: 0.95, Values: Uint8Array },
  ]);

  test.each(cases)('$activation on $Values.name with $zeros zeros', ({ activation, zeros, Values }) => {
    const values = Values.from(randomMatrix(150, 61).to1DArray(), (v) =>
      Math.abs(v) < zeros ? 0 : Math.ceil(3 + 2 * v),
    );
    const architecture = architectureOf({ ...inputs, scale: inputs.scale.map((_, i) => 5 + i) }, activation);
    const h = new Features(kernels, architecture).of({ rows: 150, columns: 61, values }, sequence(150));
    const expected = hiddenOutput(architecture, Matrix.from1DArray(150, 61, [...values]));
    expect(relativeError(toMatrix(h), expected)).toBeLessThan(1e-13);
  });

  test('gaps are filled, categories spread out, and an unseen one matches none', () => {
    const columns = [
      { name: 'size', kind: 'number', fill: 2.5 },
      { name: 'colour', kind: 'category', categories: ['blue', 'red'] },
    ];
    const input = { columns, shift: Float64Array.of(1, 0.5, 0), scale: Float64Array.of(2, 1, 1) };
    const architecture = architectureOf(input, 'tanh');
    const table = { rows: 3, columns: 2, values: Float64Array.of(4, 1, Number.NaN, 0, -1, Number.NaN) };
    const spread = Matrix.from1DArray(3, 3, [4, 0, 1, 2.5, 1, 0, -1, 0, 0]);
    const h = new Features(kernels, architecture).of(table, sequence(3));
    expect(relativeError(toMatrix(h), hiddenOutput(architecture, spread))).toBeLessThan(1e-14);
  });
});

test("the paper's weights are uniform in (−1, 1), and follow the seed", () => {
  const draw = (seed) =>
    drawHiddenLayer(100, { activation: 'sigmoid', hidden: 100, weightScale: 1, seed }).weight;
  const sorted = draw(1).toSorted();
  for (const share of [0, 0.25, 0.5, 0.75, 0.9999])
    expect(sorted[share * 10_000]).toBeCloseTo(2 * share - 1, 1);
  expect(draw(1)).toEqual(draw(1));
  expect(draw(2)).not.toEqual(draw(1));
});

test('Fourier features give the Gaussian kernel', () => {
  const input = unscaledInput(['a', 'b']);
  const hidden = drawHiddenLayer(2, { activation: 'fourier', hidden: 20_000, weightScale: 0.7, seed: 1 });
  const table = { rows: 3, columns: 2, values: Float64Array.of(0, 1, 1, 1, 3, -1) };
  const h = toMatrix(
    new Features(backends[0].kernels, { input, hidden, output: unscaledOutput(['y']) }).of(
      table,
      sequence(3),
    ),
  );
  const kernel = h.mmul(h.transpose()).getRow(0);
  [0, 1, 13].forEach((squaredDistance, row) => {
    expect(Math.abs(kernel[row] - Math.exp((-0.49 * squaredDistance) / 2))).toBeLessThan(0.02);
  });
});
