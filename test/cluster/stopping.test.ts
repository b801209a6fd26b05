import { expect, test } from 'vitest';
import { DivergenceWatch } from '../../src/cluster/stopping.js';

function divergesAt(spreads, meanLength = () => 1) {
  const watch = new DivergenceWatch();
  return spreads.findIndex((spread) => watch.hasDiverged(spread, meanLength(spread)));
}

test.each([
  ['steady growth past ten times the start', [1, 3, 6, 9, 12], 4],
  ['growth that stays below it', [1, 3, 6, 9, 9.9], -1],
  ['one jump that then falls', [1, 50, 40, 30], -1],
  ['rounding noise', [1e-16, 1e-15, 1e-14, 1e-13, 1e-12], -1],
  ['a start from zero', [0, 1, 2, 3, 4], -1],
  ['NaN', [1, Number.NaN], 1],
  ['overflow', [1, Infinity], 1],
])('%s', (_, spreads, expected) => {
  expect(divergesAt(spreads)).toBe(expected);
});

test('a mean that runs away with the nodes does not hide it', () => {
  expect(divergesAt([1, 1e2, 1e4, 1e6, 1e8], (spread) => spread)).toBe(4);
});
