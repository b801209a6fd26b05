import { expect, test } from 'vitest';
import { linksInto } from '../support/algebra.js';
import { smoothData, threadCount, trainRaw } from '../support/training.js';

const fixture = (name) => new URL(`../fixtures/${name}`, import.meta.url).href;

test('1, 2, 7 and 100 workers give the same bits', async () => {
  const data = smoothData(1500, 4, 2);
  const options = {
    solver: 'dcelm',
    nodes: 100,
    topology: 'geometric',
    partition: 'dirichlet:0.5',
    hidden: 25,
    rounds: 40,
  };
  const outcomes = [];
  for (const workers of [1, 2, 7, 100]) {
    const run = await trainRaw(data, { ...options, workers });
    const { test, reference, traffic } = run.result;
    expect(run.result.workers).toBe(workers);
    const betas = Array.from({ length: 100 }, (_, node) => run.betaOf(node));
    outcomes.push({ betas, history: run.history, test, reference, traffic });
  }
  for (const outcome of outcomes.slice(1)) expect(outcome).toEqual(outcomes[0]);
});

test.each([1, 3, 12])(
  'messages down single links arrive, and silence shows, on %i workers',
  async (workers) => {
    const options = {
      solver: fixture('link-solver.js'),
      nodes: 12,
      topology: 'geometric',
      degree: 4,
      hidden: 2,
    };
    const run = await trainRaw(smoothData(20), { ...options, rounds: 10, tol: 0, workers });
    let messages = 0;
    for (let node = 0; node < 12; node++) {
      const said = linksInto(run.graph, node).flatMap(({ from }) =>
        [1, 2, 3, 4, 5, 6, 7, 8, 9, 10]
          .filter((round) => (node + from + round) % 3 === 0)
          .map((round) => 1000 * from + round),
      );
      expect([...run.betaOf(node)]).toEqual([said.reduce((a, b) => a + b), said.length]);
      messages += said.length;
    }
    expect(run.result.traffic).toMatchObject({ messages, bytes: 8 * messages });
  },
);

test.each([
  ['throw', 'out of cheese'],
  ['exit', 'worker exited with code: 0'],
])('a worker that fails by %s ends the run, with its nodes named', async (failure, cause) => {
  const solver = fixture(`failing-solver.js?failure=${failure}`);
  const running = trainRaw(smoothData(60), { solver, topology: 'line', workers: 2, rounds: 1e9, tol: 0 });
  await expect(running).rejects.toThrow(new RegExp(`^Worker \\d, with nodes 3–5, failed: ${cause}`));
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
  await trainRaw(data, { solver: 'dcelm', rounds: 1 });
  const before = threadCount();
  await trainRaw(data, { solver: 'dcelm', rounds: 5, workers: 4 });
  await expect(
    trainRaw(data, { solver: fixture('failing-solver.js?failure=exit'), workers: 4 }),
  ).rejects.toThrow();
  expect(threadCount()).toBe(before);
});
