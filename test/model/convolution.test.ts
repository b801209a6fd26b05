import { describe, expect, test } from 'vitest';
import { sequence } from '../../src/arrays.js';
import { unscaledInput, unscaledOutput } from '../../src/model/architecture.js';
import { Features } from '../../src/model/features.js';
import { drawHiddenLayer } from '../../src/model/hidden-layer.js';
import { backends, randomMatrix } from '../support/matrices.js';
import { tableOf } from '../support/training.js';

const sumOver = (side, term) =>
  sequence(side * side).reduce((sum, i) => sum + term(Math.floor(i / side), i % side), 0);

function unitOf(image, side, filters, unit) {
  const windows = Math.floor((side - 12) / 4) + 1;
  const [filter, window] = [Math.floor(unit / windows ** 2), unit % windows ** 2];
  const [top, left] = [4 * Math.floor(window / windows), 4 * (window % windows)];
  const response = (y, x) =>
    sumOver(7, (i, j) => filters[49 * filter + 7 * i + j] * image[(y + i) * side + x + j]);
  return Math.sqrt(sumOver(6, (i, j) => Math.max(0, response(top + i, left + j))) / 36);
}

describe.each(backends)('$name', ({ kernels }) => {
  test.each([
    [12, 61],
    [17, 243],
    [28, 1453],
  ])('images of side %i give %i units as plain loops do', (side, hidden) => {
    const images = randomMatrix(2, side * side).apply(function (i, j) {
      this.set(i, j, Math.max(0, this.get(i, j)));
    });
    const layer = drawHiddenLayer(side * side, { activation: 'conv', hidden, weightScale: 1, seed: 3 });
    const architecture = {
      input: unscaledInput(Array(side * side).fill('')),
      hidden: layer,
      output: unscaledOutput(['y']),
    };
    const h = new Features(kernels, architecture).of(tableOf(images), sequence(2));
    for (let unit = hidden - 1; unit >= 0; unit -= 7) {
      expect(h.get(1, unit)).toBeCloseTo(unitOf(images.getRow(1), side, layer.weight, unit), 12);
    }
  });
});

test('filters have zero mean and unit length', () => {
  const { weight } = drawHiddenLayer(784, { activation: 'conv', hidden: 25, weightScale: 1, seed: 1 });
  expect([weight.reduce((sum, tap) => sum + tap), Math.hypot(...weight)]).toEqual([
    expect.closeTo(0, 12),
    expect.closeTo(1, 12),
  ]);
});
