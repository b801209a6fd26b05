// What the defaults reach on whole data sets.
import { describe, expect, test } from 'vitest';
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

test.skipIf(lacksData('mnist'))('mnist-full reaches 98.4% with its defaults', async () => {
  expect((await runExperiment('mnist-full')).result.test.accuracy).toBeGreaterThanOrEqual(0.984);
});

test.skipIf(lacksFashion)('fashion is learnt', async () => {
  expect((await runExperiment('fashion', { hidden: 400 })).result.test.accuracy).toBeGreaterThan(0.83);
});
