import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { InputError } from '../../src/errors.js';
import { betasOf, distanceOf, problemOf } from '../support/algebra.js';
import { scratchFile } from '../support/files.js';
import { relativeError } from '../support/matrices.js';
import { solverFailingBy, solverWith } from '../support/own-solvers.js';
import { smoothData, trainRaw } from '../support/training.js';

const path = (relative) => fileURLToPath(new URL(relative, import.meta.url));
const data = smoothData(120, 8, 2);

test('DC-ELM written per node matches the built-in one, empty nodes included', async () => {
  const options = {
    nodes: 15,
    topology: 'geometric',
    degree: 4,
    partition: 'dirichlet:0.005',
    rounds: 30,
  };
  const builtIn = await trainRaw(data, { ...options, solver: 'dcelm' });
  const own = await trainRaw(data, { ...options, solver: path('../fixtures/own-dcelm.js') });
  expect(new Set(own.owner).size).toBeLessThan(15);
  betasOf(own).forEach((beta, node) => {
    expect(relativeError(beta, betasOf(builtIn)[node])).toBeLessThan(1e-9);
  });
  expect(own.result.traffic).toMatchObject({
    messages: builtIn.result.traffic.messages,
    bytes: builtIn.result.traffic.bytes,
  });
});

test('the gradient-tracking example reaches β*', async () => {
  const solver = path('../../docs/examples/gradient-tracking.js');
  const run = await trainRaw(data, {
    solver,
    activation: 'tanh',
    hidden: 5,
    partition: 'sorted',
  });
  expect(run.result.status).toBe('converged');
  expect(distanceOf(run, problemOf(run, data.x, data.t).central)).toBeLessThan(1e-5);
});

test('nodes that agree on a wrong answer have not converged', async () => {
  const { result } = await trainRaw(data, { solver: solverWith(), rounds: 10 });
  expect(result.disagreement).toBeLessThan(1e-15);
  expect(result.status).toBe('max-rounds');
});

test("each node's random stream is its own, on any number of workers", async () => {
  const solver = solverWith('update: (state) => ({ ...state, beta: state.beta.fill(state.node.random()) })');
  const draws = async (workers) =>
    betasOf(await trainRaw(data, { solver, rounds: 2, workers })).map((beta) => beta.get(0, 0));
  const alone = await draws(1);
  expect(new Set(alone).size).toBe(6);
  expect(await draws(3)).toEqual(alone);
});

test.each([
  ['throw new Error("out of cheese")', /solver.mjs:6: update failed at node 4 in round 20: out of cheese$/],
  ['return undefined', /update failed at node 4 in round 20: it must return the new state/],
  [
    'return { beta: state.beta.transpose() }',
    /message failed at node 4 in round 20: .* 2 × 10 matrix, where 10 × 2/,
  ],
  ['return { beta: [[1]] }', /node 4 in round 20: it must return an ml-matrix Matrix/],
])('%s is reported with its node and round', (statement, message) =>
  expect(trainRaw(data, { solver: solverFailingBy(statement), workers: 2 })).rejects.toThrow(message),
);

test.each([
  ['export default {', /Cannot load the solver/],
  ['export default { init() {} }', /lacks message, update, estimate/],
])('the module %j is bad input', async (source, message) => {
  const error = await trainRaw(data, { solver: scratchFile('solver.mjs', source) }).catch((error) => error);
  expect(error).toBeInstanceOf(InputError);
  expect(error.message).toMatch(message);
});
