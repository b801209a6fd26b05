import fc from 'fast-check';
import { beforeEach, describe, expect, test } from 'vitest';
import { resume } from '../../src/index.js';
import { proximalPoint } from '../../src/objectives/margin-losses.js';
import { dryRun } from '../../src/plan/dry-run.js';
import { planTraining } from '../../src/plan/train.js';
import {
  plainCost,
  plainFdml,
  plainOptimum,
  plainSharing,
  plainVrd2,
  rootOf,
} from '../support/column-replays.js';
import { resultOf } from '../support/command.js';
import { libsvmFile, metropolis, SLOPES, sparseRows } from '../support/dfog.js';
import { scratchFile, scratchFolder } from '../support/files.js';
import { noThreads } from '../support/inline-workers.js';
import { train } from '../support/library.js';

const learn = (file, options) => train(file, { testFraction: 0, ...options });
const distance = (a, b) => Math.hypot(...b.map((value, i) => value - a[i])) / Math.hypot(...b);
const rows = sparseRows(60, 9);
let file = '';
beforeEach(() => {
  file = libsvmFile(rows);
});

const common = {
  nodes: fc.integer({ min: 1, max: 5 }),
  topology: fc.constantFrom('ring', 'star', 'complete'),
  seed: fc.nat(99),
};
const stochastic = {
  mu: fc.constant(0.07),
  lambda: fc.constantFrom(0, 0.01, 10),
  batch: fc.constantFrom(1, 1, 7),
  rounds: fc.integer({ min: 1, max: 120 }),
};
const CASES = [
  ['vrd2', plainVrd2, { ...stochastic, loss: fc.constantFrom('logistic', 'squared'), steps: fc.nat(4) }],
  [
    'fdml',
    plainFdml,
    {
      ...stochastic,
      loss: fc.constantFrom('logistic', 'squared', 'hinge'),
      param: fc.record({ staleness: fc.constantFrom(0, 1, 4) }),
    },
  ],
  [
    'sharing',
    plainSharing,
    {
      loss: fc.constantFrom('logistic', 'squared', 'hinge'),
      lambda: fc.constantFrom(1e-4, 0.1),
      rounds: fc.integer({ min: 1, max: 12 }),
      param: fc.record({ rho: fc.constantFrom(0.003, 2) }),
    },
  ],
];

describe.each(CASES)('%s', (solver, replay, options) => {
  test('has the weights of its equations, after any number of rounds', () =>
    fc.assert(
      fc.asyncProperty(fc.record({ ...common, ...options }), async (own) => {
        const { model, owner, graph, result } = await learn(file, { solver, ...own, tol: 0 });
        const expected = replay(rows, owner, metropolis(graph), {
          ...result.settings,
          rounds: result.rounds,
        });
        expect([...model.beta]).toEqual(expected.map((weight) => expect.closeTo(weight, 9)));
      }),
      { numRuns: 12 },
    ));

  test('reports the true cost, gradient norm, gap and distance, at every check', async () => {
    const { model, result, history } = await learn(file, {
      solver,
      rounds: 40,
      lambda: 0.01,
      reference: true,
    });
    const optimum = plainOptimum(rows, result.settings);
    const [own, least] = [model.beta, optimum].map((weights) => plainCost(rows, weights, result.settings));
    expect(result).toMatchObject({
      cost: expect.closeTo(own.cost, 12),
      gradientNorm: expect.closeTo(own.gradient.norm(), 12),
      costGap: expect.closeTo(own.cost / least.cost - 1, 11),
      distance: expect.closeTo(distance(model.beta, optimum), 9),
      data: { rows: 60 },
    });
    expect(result.online).toBeUndefined();
    expect(history.filter(({ costGap }) => !(costGap > 0))).toEqual([]);
  });

  test('goes on from a checkpoint to the same bits, over lossy links', async () => {
    const [folder, own] = [scratchFolder(), { solver, linkLoss: 0.2, reference: true }];
    const whole = await learn(file, { ...own, rounds: 90 });
    await learn(file, { ...own, rounds: 37, checkpoint: { folder } });
    const resumed = await resume(folder, { rounds: 90, ...noThreads() });
    expect(resumed.model.beta).toEqual(whole.model.beta);
    expect(resumed.result.traffic).toEqual(whole.result.traffic);
    expect(resumed.history).toEqual(whole.history);
  });

  test.each(['logistic', 'squared'])(
    'lowers the %s cost by default, where one row dwarfs the rest',
    async (loss) => {
      const x = rows.map((row, n) => row.x.map((value) => value + (n === 0 ? 1e4 : 0)));
      const data = { x, y: rows.map(({ y }) => y) };
      const { result, history } = await learn(data, { solver, loss, param: { passes: 20 } });
      const atZero = loss === 'squared' ? 0.5 : Math.LN2;
      expect(result.cost).toBeLessThan(atZero);
      expect(history.filter(({ cost }) => cost > 4 * atZero && solver !== 'sharing')).toEqual([]);
    },
  );
});

describe.each(['vrd2', 'sharing'])('%s', (solver) => {
  test.each(['logistic', 'squared'])('is within --tol of the %s optimum when it says so', async (loss) => {
    for (const tol of [1e-2, 1e-8]) {
      const { model, result } = await learn(file, { solver, loss, lambda: 0.05, tol });
      expect(result.status).toBe('converged');
      expect(distance(model.beta, plainOptimum(rows, result.settings))).toBeLessThan(tol);
    }
  });

  test('that has converged does no more when it is resumed', async () => {
    const folder = scratchFolder();
    const { result } = await learn(file, { solver, lambda: 0.05, checkpoint: { folder } });
    const again = await resume(folder, noThreads());
    expect(again.result).toMatchObject({ status: 'converged', rounds: result.rounds, cost: result.cost });
  });
});

test.each([
  [{ solver: 'fdml', lambda: 1, tol: 0.5 }, 'finished'],
  [{ solver: 'vrd2', lambda: 0, tol: 0.5 }, 'finished'],
  [{ solver: 'sharing', loss: 'hinge', rounds: 50 }, 'finished'],
  [{ solver: 'vrd2', lambda: 0.05, steps: 0 }, 'max-rounds'],
  [{ solver: 'vrd2', loss: 'squared', step: 3 }, 'diverged'],
  [{ solver: 'vrd2', step: 500 }, 'diverged'],
  [{ solver: 'fdml', loss: 'squared', step: 20 }, 'diverged'],
])('%o ends as %s', async (options, status) => {
  expect((await learn(file, options)).result.status).toBe(status);
});

test.each(['dfog', 'vrd2', 'fdml'])(
  '--step auto beats the default under %s, and its μ repeats the run',
  async (solver) => {
    const options = { solver, loss: 'squared', rounds: 50, reference: true };
    const [usual, best] = [await learn(file, options), await learn(file, { ...options, step: 'auto' })];
    const { mu, param, step } = best.result.settings;
    expect(best.result.cost).toBeLessThan(usual.result.cost);
    expect(best.result.search.trials).toBeGreaterThan(2);
    expect(step).toBeUndefined();
    const again = await learn(file, { ...options, mu, param });
    expect(again.model.beta).toEqual(best.model.beta);
    expect(again.result.traffic).toEqual(best.result.traffic);
  },
);

test('compare holds all five to one least cost, against bytes and gradients', async () => {
  const solvers = 'dfog,sgd,vrd2,sharing,fdml';
  const { measure, runs } = await resultOf(
    `compare ${file} --solver ${solvers} --test-fraction 0 --rounds 50`,
  );
  const least = plainCost(rows, plainOptimum(rows, runs[0].result.settings), runs[0].result.settings).cost;
  expect(measure).toBe('cost-gap');
  expect(runs.map(({ result }) => result.settings.solver).join()).toBe(solvers);
  for (const { result, curve } of runs) {
    const { cost, traffic, gradientEvaluations } = result;
    expect(curve.at(-1)).toMatchObject({ cost, bytes: traffic.bytes, gradientEvaluations });
    for (const step of curve) expect(step.costGap).toBeCloseTo(step.cost / least - 1, 9);
  }
});

test('a sum costs two messages for each link of a tree, and a lost one is sent again', async () => {
  const trafficOf = async (options) =>
    (await learn(file, { nodes: 4, rounds: 200, ...options })).result.traffic;
  expect(await trafficOf({ solver: 'sharing', tol: 0 })).toMatchObject({
    messages: 1200,
    bytes: 1200 * 8 * 60,
  });
  expect(await trafficOf({ solver: 'fdml' })).toMatchObject({ messages: 1200, bytes: 1200 * 8 * 16 });
  expect((await trafficOf({ solver: 'fdml', linkLoss: 0.5 })).messages / 2400).toBeCloseTo(1, 1);
  expect(await trafficOf({ solver: 'vrd2', steps: 3 })).toMatchObject({ messages: 4800, bytes: 4800 * 8 });
});

test.each([
  [{ solver: 'sharing', param: { rho: 0 } }, /rho=0 is not/],
  [{ solver: 'sharing', lambda: 0 }, /cannot take --lambda 0, since/],
  [{ solver: 'fdml', param: { staleness: 1.5 } }, /staleness=1.5 is not a whole number/],
  [{ solver: 'fdml', penalty: 'l1' }, /cannot take --penalty l1, since/],
  [{ solver: 'vrd2', param: { rho: 1 } }, /"rho" is not a parameter of vrd2/],
  [{ solver: 'vrd2', loss: 'hinge' }, /cannot take --loss hinge, since/],
  [{ solver: 'vrd2', step: 1, mu: 1 }, /Give one of them/],
  [{ solver: 'dfog', task: 'regression', loss: 'hinge' }, /is for two classes/],
])('%o is refused before any file is opened', (options, message) =>
  expect(learn('no such file', options)).rejects.toThrow(message),
);

test('matrices that cannot fit are refused before they are made', async () => {
  const wide = scratchFile('wide.txt', '1 1:1 900000:1\n-1 2:1\n');
  await expect(learn(wide, { solver: 'sharing' })).rejects.toThrow(/needs about 1\.\d+ TB.*raise --nodes/);
});

test('the estimate for vrd2 has two numbers for each row and agent', async () => {
  const bytesOf = async (solver) =>
    (await dryRun(await planTraining(file, { solver, testFraction: 0, workers: 1 }), {})).memory.bytes;
  expect((await bytesOf('vrd2')) - (await bytesOf('fdml'))).toBeGreaterThan(0.8 * 2 * 8 * 60 * 6);
});

test('a proximal point solves its equation, from any guess', () => {
  const number = (size) => fc.double({ min: -size, max: size, noNaN: true });
  const losses = fc.constantFrom('logistic', 'hinge', 'squared');
  fc.assert(
    fc.property(
      losses,
      fc.constantFrom(-1, 1),
      number(1e3),
      number(12),
      number(1e3),
      (loss, y, centre, power, guess) => {
        const weight = 10 ** power;
        const root = rootOf((z) => SLOPES[loss](z, y) + weight * (z - centre));
        expect(proximalPoint(loss, y, centre, weight, guess)).toBeCloseTo(root, 8);
      },
    ),
    { numRuns: 500 },
  );
});
