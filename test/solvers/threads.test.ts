// Shows that threads change nothing, so that what the other suites find with none holds for any number of workers.
import { expect, test } from 'vitest';
import { libsvmFile, sparseRows } from '../support/dfog.js';
import { train } from '../support/library.js';
import { COLUMN_SOLVERS, ROW_SOLVERS } from '../support/solvers.js';
import { smoothData, trainRaw } from '../support/training.js';

function outcomeOf({ record, model, history, result: { status, rounds, test, reference, traffic } }) {
  return { betas: record.betas, beta: model.beta, history, status, rounds, test, reference, traffic };
}

async function expectSameBits(runWith, workerCounts = [1, 2, 3]) {
  const expected = outcomeOf(await runWith({}));
  for (const workers of workerCounts) {
    const run = await runWith({ workers });
    expect(run.result.workers).toBe(Math.min(workers, run.graph.nodes));
    expect(outcomeOf(run)).toEqual(expected);
  }
}

const NETWORK = { nodes: 30, topology: 'geometric', partition: 'dirichlet:0.5', hidden: 13, rounds: 200 };
const data = smoothData(500, 4, 2);

test.each(ROW_SOLVERS)('$name gives the bits of no threads on 1, 2 and 3 workers', ({ solver }) =>
  expectSameBits((threads) => trainRaw(data, { ...NETWORK, solver, ...threads })),
);

test.each(COLUMN_SOLVERS)('$name gives the bits of no threads on 1, 2 and 3 workers', ({ solver }) => {
  const file = libsvmFile(sparseRows(300, 20));
  return expectSameBits((threads) => train(file, { solver, rounds: 300, ...threads }));
});

test.each([
  { solver: 'admm', rounds: 10_000 },
  { solver: 'tree', c: 'auto' },
  { solver: 'tree', topology: 'star' },
  { solver: 'pushsum', topology: 'exponential' },
  { solver: 'pushsum', redraw: true },
])('%j gives them on 2 and 7 workers', (options) =>
  expectSameBits((threads) => trainRaw(data, { ...NETWORK, ...options, ...threads }), [2, 7]),
);

test.each([
  { steps: 3, chebyshev: true },
  { batch: 7, chebyshev: true, penalty: 'l1' },
  { topology: 'geometric', redraw: true, penalty: 'kl', regret: true },
])('dfog with %j gives them on 3 workers', (options) => {
  const file = libsvmFile(sparseRows(300, 20));
  return expectSameBits((threads) => train(file, { solver: 'dfog', ...options, ...threads }), [3]);
});
