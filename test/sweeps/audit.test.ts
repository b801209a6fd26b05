// Trains many times with and without a planted row, and sees how well the saved model tells the two apart.
import { describe, expect, test } from 'vitest';
import { train } from '../support/library.js';
import { scaleNoise } from '../support/noise.js';

const [EPSILON, DELTA] = [1, 1e-5];
/** The chance that either rate lies beyond its bound. */
const RISK = 1e-3;

/** The least rate that could give so many hits (Clopper and Pearson). */
function leastRate(hits, runs) {
  const chanceOfSoMany = (rate) => {
    let [sum, logTerm] = [0, runs * Math.log1p(-rate)];
    for (let k = 0; k <= runs; k++) {
      if (k >= hits) sum += Math.exp(logTerm);
      logTerm += Math.log(((runs - k) / (k + 1)) * (rate / (1 - rate)));
    }
    return sum;
  };
  let [low, high] = [0, 1];
  while (high - low > 1e-6) {
    const middle = (low + high) / 2;
    if (chanceOfSoMany(middle) > RISK / 2) high = middle;
    else low = middle;
  }
  return low;
}

// The planted row alone has its category, so nothing else moves that weight.
describe.each([
  ['a quantity', 1000, { min: -1, max: 1 }, (model, row) => model.predict([row])[0]],
  ['classes', 400, { categories: [-1, 1] }, (model, row) => model.probabilities([row])[0][1]],
])('the audit of a model of %s', (_, runs, target, score) => {
  const planted = { kind: 'rare', y: 1 };
  const rows = Array.from({ length: 40 }, (_, i) => ({ kind: 'ab'[i % 2], y: i % 4 < 2 ? 1 : -1 }));
  const schema = {
    columns: [
      { name: 'kind', categories: ['a', 'b', 'rare'] },
      { name: 'y', ...target },
    ],
  };
  const options = {
    target: 'y',
    schema,
    epsilon: EPSILON,
    hidden: 0,
    intercept: false,
    nodes: 8,
    testFraction: 0,
  };

  async function scores(x, count) {
    const all = [];
    while (all.length < count) all.push(score((await train({ x }, options)).model, planted));
    return all;
  }

  /** A lower bound on ε. Runs of its own choose the threshold, so that the bound is fair. */
  async function shownEpsilon(share) {
    scaleNoise(share);
    const threshold = (await scores(rows, runs / 4)).sort((a, b) => b - a)[runs / 100];
    const found = (await scores([...rows, planted], runs)).filter((value) => value > threshold).length;
    const cleared = (await scores(rows, runs)).filter((value) => value <= threshold).length;
    return Math.log(Math.max(1, (leastRate(found, runs) - DELTA) / (1 - leastRate(cleared, runs))));
  }

  test('shows no more than the ε that is claimed', async () => {
    expect(await shownEpsilon(1)).toBeLessThan(EPSILON);
  });

  test('shows more when the noise is cut to a tenth', async () => {
    expect(await shownEpsilon(0.1)).toBeGreaterThan(EPSILON);
  });
});
