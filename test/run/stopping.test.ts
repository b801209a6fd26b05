import { describe, expect, test } from 'vitest';
import { StoppingRule } from '../../src/run/rows/stopping.js';

/** The check at which the rule says `diverged`, where the cost is the given function of the spread. */
async function divergesAt(spreads, costOf = (spread) => spread ** 2, meanLength = () => 1) {
  let now = 0;
  const rule = new StoppingRule({ costs: async () => ({ now, atZero: 1 }) });
  for (const [check, spread] of spreads.entries()) {
    now = costOf(spread);
    if (await rule.hasDiverged({ spread, meanLength: meanLength(spread) })) return check;
  }
  return -1;
}

test.each([
  ['steady growth far past the start', [1, 3, 6, 12, 24, 48], 5],
  ['growth that stays near it', [1, 3, 6, 9, 9.9], -1],
  ['one jump that then falls', [1, 5000, 4000, 3000], -1],
  ['rounding noise', [1e-16, 1e-15, 1e-14, 1e-13, 1e-12], -1],
  ['a start from zero', [0, 1, 2, 3, 4], -1],
  ['NaN', [1, Number.NaN], 1],
  ['overflow', [1, Infinity], 1],
])('%s', async (_, spreads, expected) => {
  expect(await divergesAt(spreads)).toBe(expected);
});

test('a spread that grows while the cost falls is no divergence', async () => {
  expect(await divergesAt([1e-6, 1e-4, 1e-2, 1, 1e2, 1e4], (spread) => 1 / spread)).toBe(-1);
});

test('a mean that runs away with the nodes does not hide it', async () => {
  expect(await divergesAt([1, 1e2, 1e4, 1e6, 1e8], undefined, (spread) => spread)).toBe(4);
});

describe('a bound that fails', () => {
  const check = { disagreement: 0, spread: 0, meanLength: 1 };

  function ruleWhereTheEstimateIsTooSmallBy(factor) {
    const seen = { cheap: 0, bounds: 0 };
    const boundError = async () => {
      seen.bounds++;
      return { estimate: factor * seen.cheap, bound: factor * seen.cheap };
    };
    const rule = new StoppingRule({ estimateError: async () => seen.cheap, boundError });
    const judge = (cheap, isLast = false) => {
      seen.cheap = cheap;
      return rule.hasConverged(check, 1e-6, isLast);
    };
    return { judge, seen, rule };
  }

  test('is not tried again until the cheap estimate has fallen by as much as it was wrong', async () => {
    const { judge, seen, rule } = ruleWhereTheEstimateIsTooSmallBy(1000);
    for (const cheap of [9e-7, 1e-7, 3e-8]) expect(await judge(cheap)).toBe(false);
    expect([seen.bounds, rule.doubt]).toEqual([1, expect.closeTo(9e-4, 9)]);
    expect(await judge(1.7e-8)).toBe(true);
  });

  test('is tried again at the last round', async () => {
    const { judge } = ruleWhereTheEstimateIsTooSmallBy(1000);
    await judge(2.1e-8);
    expect([await judge(1.9e-8), await judge(1.9e-8, true)]).toEqual([false, true]);
  });
});
