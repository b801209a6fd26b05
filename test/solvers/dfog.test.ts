import fc from 'fast-check';
import { expect, test } from 'vitest';
import { lossAt } from '../../src/objectives/margin-losses.js';
import { libsvmFile, metropolis, plainDfog, sparseRows } from '../support/dfog.js';
import { scratchFile } from '../support/files.js';
import { train } from '../support/library.js';

const learn = (file, options) => train(file, { solver: 'dfog', testFraction: 0, ...options });
const rules = fc.record({
  loss: fc.constantFrom('logistic', 'hinge', 'squared'),
  lambda: fc.constantFrom(0, 0.003, 0.05),
  steps: fc.integer({ min: 0, max: 5 }),
  batch: fc.constantFrom(1, 1, 3, 16),
  nodes: fc.integer({ min: 3, max: 7 }),
  topology: fc.constantFrom('ring', 'star', 'complete'),
});

test.each(['l2', 'l1', 'kl'])("under %s, the weights are those of the paper's formulas", (penalty) =>
  fc.assert(
    fc.asyncProperty(rules, fc.nat(99), async (rule, seed) => {
      const rows = sparseRows(130, 11, seed);
      const { model, owner, graph, result } = await learn(libsvmFile(rows), { ...rule, penalty, mu: 0.3137 });
      const expected = plainDfog(rows, owner, metropolis(graph), result.settings);
      expect([...model.beta]).toEqual(expected.map((weight) => expect.closeTo(weight, 9)));
      expect(result.rounds).toBe(Math.ceil(130 / rule.batch));
      expect(result.traffic).toMatchObject({
        messages: result.rounds * rule.steps * graph.neighbours.length,
        bytes: 8 * 130 * rule.steps * graph.neighbours.length,
      });
    }),
    { numRuns: 8 },
  ),
);

test('a penalty that wipes out the common factor loses nothing', async () => {
  const rows = sparseRows(400, 5);
  const { model, owner, graph, result } = await learn(libsvmFile(rows), { nodes: 3, mu: 1, lambda: 2 });
  const expected = plainDfog(rows, owner, metropolis(graph), result.settings);
  expect([...model.beta]).toEqual(expected.map((weight) => expect.closeTo(weight, 9)));
});

test('one agent is SGD', async () => {
  const file = libsvmFile(sparseRows(200, 8));
  const [alone, sgd] = [
    await learn(file, { nodes: 1, reference: true }),
    await learn(file, { solver: 'sgd' }),
  ];
  expect(alone.model.beta).toEqual(sgd.model.beta);
  expect(alone.result.distance).toBe(0);
});

test('links that change at each step still lead to the weights of SGD', async () => {
  const options = { topology: 'geometric', degree: 3, redraw: true, steps: 60, reference: true };
  expect((await learn(libsvmFile(sparseRows(300, 12)), options)).result.distance).toBeLessThan(1e-8);
});

test.each([{}, { loss: 'hinge' }, { penalty: 'l1' }, { penalty: 'kl' }])(
  'average regret falls at least as 1/√T, with %o',
  async (options) => {
    const file = libsvmFile(sparseRows(16_000, 12));
    const regretAfter = async (rounds) =>
      (await learn(file, { ...options, rounds, steps: 30, regret: true })).result.online.regret;
    const [early, late] = [await regretAfter(1000), await regretAfter(16_000)];
    expect(early).toBeGreaterThan(0);
    expect(late / 16_000).toBeLessThan(early / 1000 / 4);
  },
);

test('regret is the closed form, where the one input is constant', async () => {
  const file = scratchFile('rows', '1 1:1\n1 1:1\n1 1:1\n-1 1:1\n'.repeat(25));
  const { online } = (await learn(file, { solver: 'sgd', lambda: 0, regret: true })).result;
  const entropy = -(0.75 * Math.log(0.75) + 0.25 * Math.log(0.25));
  expect(online.regret).toBeCloseTo(100 * (online.loss - entropy), 6);
});

test('margins of ±1,000 do not overflow', async () => {
  expect([lossAt('logistic', -1000), lossAt('logistic', 1000)]).toEqual([1000, 0]);
  // The first step makes w = 1,000. The second row is then right by that much, and the third wrong.
  const { model, result } = await learn(scratchFile('rows', '1 1:1\n1 1:1\n-1 1:1\n'), {
    mu: 2000,
    lambda: 0,
  });
  expect(result.online.loss).toBeCloseTo((Math.LN2 + 1000) / 3, 10);
  expect(model.beta[0]).toBeCloseTo(1000 - 2000 / Math.sqrt(3), 10);
  expect(model.probabilities([[100], [-100]])).toEqual([
    [1, 0],
    [0, 1],
  ]);
});

test('weights that overflow are reported as diverged', async () => {
  const { result } = await learn(libsvmFile(sparseRows(2000, 6)), { lambda: 1e6 });
  expect(result.status).toBe('diverged');
});
