import fc from 'fast-check';
import { expect, test } from 'vitest';
import { createGraph } from '../../src/index.js';
import { ALONE } from '../../src/preprocessing/collective.js';
import { Budget, leastSigma, releasesOf } from '../../src/privacy/budget.js';
import { FixedPoint, NOISY, WIDE } from '../../src/privacy/fixed-point.js';
import { agreeOnKeys } from '../../src/privacy/keys.js';
import { masksOfNodes } from '../../src/privacy/mask-plan.js';
import { MaskedSum } from '../../src/privacy/masked-sum.js';
import { addNoise } from '../../src/privacy/noise.js';
import { GRADIENT_RELEASES } from '../../src/solvers/shared/private-gradients.js';
import { SQUARES_RELEASES } from '../../src/solvers/shared/private-squares.js';

const USUAL = FixedPoint.upTo(1e9, 3);
const keysOnRing = (nodes) => agreeOnKeys(masksOfNodes(createGraph('ring', { nodes }), 1), ALONE);

/** Each part as it is sent, and a function that opens the sum of some of them. */
function masked(parts, keys, format, serial = 0) {
  const values = new Float64Array(parts[0].length);
  const sum = new MaskedSum([values], format, parts.length, serial);
  const sent = parts.map((part, node) => {
    const digits = new Float64Array(sum.length);
    values.set(part);
    sum.hide(keys.get(node), digits);
    return digits;
  });
  const open = (some) => {
    sum.open(some.reduce((total, digits) => total.map((digit, i) => digit + digits[i])));
    return [...values];
  };
  return { sent, open };
}

test.each([
  ['usual', USUAL, 1e8],
  ['noisy', NOISY, 1e9],
  ['wide', WIDE, 1e80],
])('masks cancel in the %s form, to its last place', async (_, format, size) => {
  const keys = await keysOnRing(4);
  const part = fc.array(fc.double({ min: -size, max: size, noNaN: true }), { minLength: 3, maxLength: 3 });
  fc.assert(
    fc.property(fc.tuple(part, part, part, part), (parts) => {
      const { sent, open } = masked(parts, keys, format);
      for (const [i, total] of open(sent).entries()) {
        const [sum, sizes] = [(x) => x, Math.abs].map((of) =>
          parts.reduce((all, own) => all + of(own[i]), 0),
        );
        expect(Math.abs(total - sum)).toBeLessThanOrEqual(4 * format.unit + 1e-15 * sizes);
      }
    }),
  );
});

test('a part of zeros has even digits, which are new for each sum and for each run', async () => {
  const zeros = Array.from({ length: 3 }, () => new Float64Array(4000));
  const keys = await keysOnRing(3);
  const [first, ...others] = [
    masked(zeros, keys, USUAL),
    masked(zeros, keys, USUAL, 1),
    masked(zeros, await keysOnRing(3), USUAL),
  ].map(({ sent }) => sent[0]);
  for (const place of [0, 1, 2]) {
    const quarters = [0, 0, 0, 0];
    for (let i = place; i < 12_000; i += 3) quarters[Math.floor(first[i] / 2 ** 30) + 2]++;
    for (const count of quarters) expect(Math.abs(count - 1000)).toBeLessThan(180);
  }
  for (const other of others) expect(other.filter((digit, i) => digit === first[i]).length).toBeLessThan(2);
});

test('a total that lacks a part is not opened', async () => {
  const { sent, open } = masked([[1], [2], [3]], await keysOnRing(3), USUAL);
  expect(() => open(sent.slice(1))).toThrow('did not cancel');
});

test.each([4e8, -4e8, Number.NaN, Infinity])(
  'a part of %d is caught before it can overflow',
  async (value) => {
    const keys = await keysOnRing(3);
    expect(() => masked([[1], [value], [3]], keys, USUAL)).toThrow('would overflow');
  },
);

test.each([
  [0.5, 7.031827],
  [1, 3.730632],
  [2, 1.993812],
  [3, 1.390593],
])('ε = %d needs σ = %d', (epsilon, sigma) => {
  expect(leastSigma(epsilon, 1e-5)).toBeCloseTo(sigma, 6);
});

test.each([
  [0.001, 0.1],
  [0.001, 1e-15],
  [1, 1e-5],
  [100, 1e-15],
  [100, 0.1],
])('σ for ε = %d gives δ = %d, by quadrature', (epsilon, delta) => {
  // δ is the mean of (1 − e^(ε − loss))₊ over the privacy loss, which is normal with variance 1/σ² and half that mean.
  const deviation = 1 / leastSigma(epsilon, delta);
  const first = (epsilon - deviation ** 2 / 2) / deviation;
  let sum = 0;
  for (let z = first + 5e-5; z < first + 20; z += 1e-4)
    sum += (1e-4 * -Math.expm1((first - z) * deviation) * Math.exp((-z * z) / 2)) / Math.sqrt(2 * Math.PI);
  expect(sum / delta).toBeCloseTo(1, 4);
});

test.each([[SQUARES_RELEASES], [GRADIENT_RELEASES]])(
  'the releases use the budget, and no more (%#)',
  (plan) => {
    const releases = releasesOf(plan, 1, 1e-5);
    const spent = releases.reduce(
      (sum, { count, sensitivity, sigma }) => sum + count * (sensitivity / sigma) ** 2,
      0,
    );
    expect(spent * leastSigma(1, 1e-5) ** 2).toSatisfy((share) => share <= 1 && share > 0.999);
    const budget = new Budget(releases);
    expect(() => budget.spend()).toThrow('no room for a sum without noise');
    for (const { name, count, sigma } of releases) {
      for (let i = 0; i < count; i++) expect(budget.spend(name)).toBe(sigma);
      expect(() => budget.spend(name)).toThrow('no room');
    }
  },
);

test('the noise has the moments and the tail of a Gaussian', () => {
  const values = new Float64Array(200_001);
  addNoise([values], 2);
  const meanOf = (of) => values.reduce((sum, value, i) => sum + of(value / 2, i), 0) / values.length;
  expect(Math.abs(meanOf((z) => z))).toBeLessThan(0.015);
  expect(Math.abs(meanOf((z) => z * z) - 1)).toBeLessThan(0.02);
  expect(Math.abs(meanOf((z) => z ** 4) - 3)).toBeLessThan(0.15);
  expect(Math.abs(meanOf((z, i) => z * (values[i + 1] ?? 0)))).toBeLessThan(0.03);
  expect(Math.abs(meanOf((z) => Number(z > 2)) - 0.02275)).toBeLessThan(0.002);
});
