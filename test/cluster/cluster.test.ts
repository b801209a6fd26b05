import { expect, test } from 'vitest';
import { solverFailingBy } from '../support/own-solvers.js';
import { smoothData, threadCount, trainRaw } from '../support/training.js';

async function expectSameBits(data, options, workerCounts) {
  const outcomes = [];
  for (const workers of workerCounts) {
    const run = await trainRaw(data, { ...options, workers });
    const { test, reference, traffic } = run.result;
    expect(run.result.workers).toBe(workers);
    const betas = Array.from({ length: options.nodes }, (_, node) => run.betaOf(node));
    outcomes.push({ betas, history: run.history, test, reference, traffic });
  }
  for (const outcome of outcomes.slice(1)) expect(outcome).toEqual(outcomes[0]);
}

test('dcelm gives the same bits on 1, 2, 7 and 100 workers', async () => {
  const options = { nodes: 100, topology: 'geometric', partition: 'dirichlet:0.5', hidden: 25, rounds: 40 };
  await expectSameBits(smoothData(1500, 4, 2), options, [1, 2, 7, 100]);
});

test.each([
  ['process.exit(0)', 'worker exited with code: 0'],
  ['setImmediate(() => { throw new Error("out of cheese"); })', 'out of cheese'],
])('a worker that dies of %s ends the run, with its nodes named', async (statement, cause) => {
  const options = { solver: solverFailingBy(statement), topology: 'line', workers: 2, rounds: 1e9, tol: 0 };
  await expect(trainRaw(smoothData(60), options)).rejects.toThrow(
    new RegExp(`^Worker \\d, with nodes 3–5, failed: ${cause}`),
  );
});

test('a signal stops all workers at the same round', async () => {
  const [data, controller] = [smoothData(60), new AbortController()];
  const options = { solver: 'dcelm', workers: 2, tol: 0 };
  const onProgress = ({ round }) => round > 500 && controller.abort();
  const stopped = await trainRaw(
    data,
    { ...options, rounds: 1e9 },
    { signal: controller.signal, onProgress },
  );
  const unbroken = await trainRaw(data, { ...options, rounds: stopped.result.rounds });
  expect(stopped.result.status).toBe('interrupted');
  for (let node = 0; node < 6; node++) expect(stopped.betaOf(node)).toEqual(unbroken.betaOf(node));
});

test.skipIf(process.platform !== 'linux')('no thread is left behind, by success or by failure', async () => {
  const data = smoothData(60);
  await trainRaw(data, { solver: 'dcelm', rounds: 1, workers: 1 });
  const before = await threadCount();
  await trainRaw(data, { solver: 'dcelm', rounds: 5, workers: 4 });
  await expect(trainRaw(data, { solver: solverFailingBy('process.exit(0)'), workers: 4 })).rejects.toThrow();
  expect(await threadCount()).toBe(before);
});
