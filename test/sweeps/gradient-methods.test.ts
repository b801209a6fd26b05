// The rounds that the gradient methods take on real data, against those of the same formulas in NumPy.
import { expect, test } from 'vitest';
import { runExperiment } from '../../src/index.js';
import { lacksData } from '../support/files.js';
import { noThreads } from '../support/inline-workers.js';

const NETWORK = { nodes: 20, topology: 'geometric', degree: 6, reference: true, rounds: 50_000 };

/** The round at which the distance passed 1e-6. It falls geometrically between two checks. */
async function roundsOf(experiment, options) {
  const { history } = await runExperiment(experiment, { ...NETWORK, ...options, ...noThreads() });
  const [before, last] = history.slice(-2);
  const rate = Math.log(last.distance / before.distance) / (last.round - before.round);
  return last.round + Math.log(1e-6 / last.distance) / rate;
}

test.skipIf(lacksData('a9a')).each([
  ['nids', '1.9/S', 2809],
  ['extra', '0.7/S', 7634],
])('on a9a, %s at %s takes about %i rounds', async (solver, step, rounds) => {
  const problem = { hidden: 0, intercept: false, loss: 'logistic', c: 0.01 };
  expect((await roundsOf('a9a', { ...problem, solver, step })) / rounds).toBeCloseTo(1, 1);
});

// The rounds themselves depend on the hidden layer that is drawn, but their ratios do not.
test.skipIf(lacksData('mnist')).each([
  ['extra', { step: '0.7/S' }, 3059],
  ['tracking', { step: '0.2/S' }, 10_717],
  ['pushdiging', { step: '1/S', topology: 'exponential' }, 2140],
])('on MNIST, %s with %j takes about %i rounds for each 1,123 of nids', async (solver, options, rounds) => {
  const nids = await roundsOf('mnist', { seed: 2, solver: 'nids', step: '1.9/S' });
  expect((await roundsOf('mnist', { seed: 2, solver, ...options })) / nids / (rounds / 1123)).toBeCloseTo(
    1,
    1,
  );
});
