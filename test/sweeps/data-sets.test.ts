// What the solvers reach on whole data sets.
import { describe, expect, test } from 'vitest';
import { norm } from '../../src/arrays.js';
import { runExperiment, train } from '../../src/index.js';
import { dataPath, lacksData, lacksFashion } from '../support/files.js';

describe.each([
  ['california-housing', 'housing.csv', { target: 'median_house_value' }, 'r2', 0.74],
  ['wine-quality', 'winequality-white.csv', { target: 'quality', task: 'regression' }, 'r2', 0.33],
  ['bank', 'bank.csv', { target: 'y' }, 'auc', 0.85],
])('%s', (folder, name, options, measure, least) => {
  test.skipIf(lacksData(folder))(`the defaults reach ${measure} ${least}`, async () => {
    expect((await train(dataPath(folder, name), options)).result.test[measure]).toBeGreaterThan(least);
  });

  test.skipIf(lacksData(folder))('admm comes within 1e-6 in 3,000 rounds on a ring of 16', async () => {
    const settings = {
      solver: 'admm',
      nodes: 16,
      hidden: 200,
      c: 1,
      rounds: 3000,
      tol: 1e-8,
      reference: true,
    };
    expect((await train(dataPath(folder, name), { ...options, ...settings })).result.distance).toBeLessThan(
      1e-6,
    );
  });
});

test.skipIf(lacksData('electricity'))('a window helps under drift', async () => {
  const [all, recent] = await Promise.all(
    [undefined, 2000].map((window) =>
      train(dataPath('electricity', 'elec.csv'), { target: 'class', online: true, hidden: 50, window }),
    ),
  );
  expect(recent.result.online.error).toBeLessThan(all.result.online.error - 0.02);
});

test.skipIf(lacksData('mnist'))('mnist-full reaches 99.1% with its defaults', async () => {
  expect((await runExperiment('mnist-full')).result.test.accuracy).toBeGreaterThanOrEqual(0.991);
});

test.skipIf(lacksFashion)('fashion is learnt', async () => {
  expect((await runExperiment('fashion', { hidden: 400 })).result.test.accuracy).toBeGreaterThan(0.83);
});

test.skipIf(lacksData('mnist')).each(['iid', 'sorted'])(
  'admm reaches 1e-6 on %s MNIST in a median of 300 rounds',
  async (partition) => {
    const rounds = [];
    for (let seed = 1; seed <= 7; seed++) {
      const { history } = await runExperiment('mnist', {
        solver: 'admm',
        partition,
        seed,
        rounds: 1000,
        tol: 1e-7,
      });
      rounds.push(history.find(({ distance }) => distance <= 1e-6).round);
    }
    expect(rounds.sort((a, b) => a - b)[3]).toBeLessThanOrEqual(300);
  },
);

describe.skipIf(lacksData('mnist')).each(['admm', 'tree', 'pushsum'])('%s on mnist', (solver) => {
  test.each([{ fail: '20%@50' }, { linkLoss: '30%' }])('reaches 1e-6 with %o', async (fault) => {
    const { result } = await runExperiment('mnist', { solver, ...fault, tol: 1e-7, dataDir: dataPath() });
    expect(result.status).toBe('converged');
    expect(result.distance).toBeLessThan(1e-6);
  });
});

describe.skipIf(lacksData('a9a'))('logistic regression on a9a', () => {
  const LEAST_COST = 10529.562585;
  const model = { hidden: 0, intercept: false, loss: 'logistic', c: 1, testFraction: 0 };
  const resultOf = async (own) =>
    (
      await train(dataPath('a9a', 'a9a.gz'), {
        ...model,
        nodes: 20,
        topology: 'geometric',
        degree: 6,
        ...own,
      })
    ).result;

  test('takes tree at most 10 trips', async () => {
    const result = await resultOf();
    expect(result).toMatchObject({ status: 'converged', cost: expect.closeTo(LEAST_COST, 6) });
    expect(result.trips).toBeLessThanOrEqual(10);
  });

  test.each(['iid', 'sorted'])('takes admm at most 800 rounds, with %s rows', async (partition) => {
    const result = await resultOf({ solver: 'admm', partition, rounds: 800, tol: 0, reference: true });
    expect(result.cost).toBeCloseTo(LEAST_COST, 6);
    expect(result.distance).toBeLessThan(1e-6);
  });
});

describe.skipIf(lacksData('a9a'))('on a9a', () => {
  const onRing = async (options) => (await runExperiment('a9a', { topology: 'ring', ...options })).result;

  test.each([
    [1, 0.2406, 16],
    [2, 0.1604, 0.51],
    [5, 0.1528, 0.37],
    [10, 0.1504, 0.24],
    [20, 0.1504, 9.4e-3],
    [50, 0.1503, 5e-8],
  ])('%i steps give a test error of %f and a distance of %f', async (steps, error, distance) => {
    const result = await onRing({ steps });
    expect(result.test.error).toBeCloseTo(error, 3);
    expect(result.reference.error).toBeCloseTo(0.1503, 3);
    expect(Number(result.distance.toPrecision(2))).toBe(distance);
  });

  const LEAST_COST = 0.3245069;

  test('vrd2 is within 1e-3 of the least cost after 5 passes, and 1e-4 after 30', async () => {
    const options = { solver: 'vrd2', topology: 'ring', step: 0.03, param: { passes: 30 } };
    const { result, history } = await runExperiment('a9a', options);
    expect(result.cost / (1 + result.costGap)).toBeCloseTo(LEAST_COST, 7);
    expect(result.reference.error).toBeCloseTo(0.1501, 4);
    expect(history.findLast(({ round }) => round <= 5 * 32_561).cost - LEAST_COST).toBeLessThan(1e-3);
    expect(result.cost - LEAST_COST).toBeLessThan(1e-4);
  });

  test('sharing is within 1e-6 of the least cost after 425 rounds', async () => {
    const { cost } = await onRing({ solver: 'sharing', rounds: 425, reference: false, workers: 1 });
    expect(Math.abs(cost - LEAST_COST)).toBeLessThan(1e-6);
  });

  test('Chebyshev beats 20 plain steps with half their messages', async () => {
    const [plain, quick] = [await onRing({ steps: 20 }), await onRing({ steps: 10, chebyshev: true })];
    expect(quick.distance).toBeLessThan(plain.distance);
    expect(quick.traffic.messages).toBe(plain.traffic.messages / 2);
  });
});

test.skipIf(lacksData('bank'))('bank has the rows of the paper, and matches SGD as B grows', async () => {
  const [{ result, model }, sgd] = [
    await runExperiment('bank', { steps: 200 }),
    await runExperiment('bank', { solver: 'sgd' }),
  ];
  expect(result.data).toMatchObject({ rows: 4068, testRows: 453 });
  expect(norm(model.beta, sgd.model.beta) / norm(sgd.model.beta)).toBeLessThan(1e-6);
});

describe.skipIf(lacksData('mnist'))('compressed mail on mnist', () => {
  test('admm at four bits reaches 1e-6 with an eighth of the bytes, in about as many rounds', async () => {
    const { result: plain } = await runExperiment('mnist', { solver: 'admm' });
    const { result: coded } = await runExperiment('mnist', { solver: 'admm', compress: 'bits:4' });
    expect(coded.distance).toBeLessThan(1e-6);
    expect(plain.traffic.bytes / coded.traffic.bytes).toBeGreaterThan(8);
    expect(coded.rounds / plain.rounds).toBeLessThan(1.3);
  });

  test('pushsum is not taken to diverge while its estimates are mostly coding error', async () => {
    const options = { solver: 'pushsum', nodes: 20, degree: 6, c: 0.01, compress: 'top:0.25' };
    const { result } = await runExperiment('mnist', options);
    expect(result.status).toBe('converged');
    expect(result.distance).toBeLessThan(2e-5);
  });
});
