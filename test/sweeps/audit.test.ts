// Trains many times with and without a planted row, and sees how well the saved model tells the two apart.
import { describe, expect, test } from 'vitest';
import { train } from '../support/library.js';
import { scaleNoise } from '../support/noise.js';

const [EPSILON, DELTA, RUNS] = [1, 1e-5, 400];
/** The chance that either rate lies beyond its bound. */
const RISK = 1e-3;

/** The least rate that could give so many hits in RUNS (Clopper and Pearson). */
function leastRate(hits) {
  const chanceOfSoMany = (rate) => {
    let [sum, logTerm] = [0, RUNS * Math.log1p(-rate)];
    for (let k = 0; k <= RUNS; k++) {
      if (k >= hits) sum += Math.exp(logTerm);
      logTerm += Math.log(((RUNS - k) / (k + 1)) * (rate / (1 - rate)));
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
  ['a quantity', { min: -1, max: 1 }, (model, row) => model.predict([row])[0]],
  ['classes', { categories: [-1, 1] }, (model, row) => model.probabilities([row])[0][1]],
])('the audit of a model of %s', (_, target, score) => {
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

  async function scores(x, runs) {
    const all = [];
    while (all.length < runs) all.push(score((await train({ x }, options)).model, planted));
    return all;
  }

  /** A lower bound on ε. Runs of its own choose the threshold, so that the bound is fair. */
  async function shownEpsilon(share) {
    scaleNoise(share);
    const threshold = (await scores(rows, 100)).sort((a, b) => a - b)[92];
    const found = (await scores([...rows, planted], RUNS)).filter((value) => value > threshold).length;
    const cleared = (await scores(rows, RUNS)).filter((value) => value <= threshold).length;
    const shown = Math.log(Math.max(1, (leastRate(found) - DELTA) / (1 - leastRate(cleared))));
    console.log(_, share, found, cleared, shown);
    return shown;
  }

  test('shows no more than the ε that is claimed', async () => {
    expect(await shownEpsilon(1)).toBeLessThan(EPSILON);
  }, 300_000);

  test('shows more when the noise is cut to a tenth', async () => {
    expect(await shownEpsilon(0.1)).toBeGreaterThan(EPSILON);
  }, 300_000);
});
