// The log-losses that docs/scores.md gives.
import { expect, test } from 'vitest';
import { runExperiment, train } from '../../src/index.js';
import { dataPath, lacksData } from '../support/files.js';

const logLossOf = async (run) => (await run).result.test.logLoss;

test.skipIf(lacksData('bank'))('on bank, a temperature is nearly as good as the logistic loss', async () => {
  const under = (options) => logLossOf(train(dataPath('bank', 'bank.csv'), { target: 'y', ...options }));
  expect(await under({})).toBeLessThan(1.1 * (await under({ loss: 'logistic', c: 1 })));
});

test.skipIf(lacksData('mnist'))('and on two digits of MNIST', async () => {
  const under = (loss) => logLossOf(runExperiment('mnist', { solver: 'tree', loss }));
  expect(await under('squared')).toBeLessThan(1.05 * (await under('logistic')));
});

test.skipIf(lacksData('a9a'))("and under DFOG's hinge loss on a9a", async () => {
  const under = (loss) => logLossOf(runExperiment('a9a', { loss }));
  expect(await under('hinge')).toBeLessThan(1.02 * (await under('logistic')));
});
