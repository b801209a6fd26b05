// Mail that is late or compressed. pairs.test.ts holds every solver to its answer under both.
import { expect, test } from 'vitest';
import { resume, train } from '../../src/index.js';
import { Random } from '../../src/random.js';
import { libsvmFile, sparseRows } from '../support/dfog.js';
import { scratchFile, scratchFolder } from '../support/files.js';
import { noThreads } from '../support/inline-workers.js';
import { labelledRows, missOf, optimumOf } from '../support/optimum.js';
import { outcomeOf, stoppingAt } from '../support/resuming.js';
import { csvFile } from '../support/tables.js';

const rows = labelledRows(120, new Random(1, 'links'));
const COMMON = { target: 'y', testFraction: 0, nodes: 7, hidden: 9, c: 0.05, tol: 1e-8 };
const LATE = { asynchronous: true, latency: '0-4ms', bandwidth: '0.3-3Mbit', stragglers: '30%x2.5' };

/** Each node sends the round of its last step. Node 0 keeps what it heard from node 1 in each of the first nine. */
const LISTENER = `export default {
  init: ({ features }, node) => ({ node, round: 0, heard: node.linalg.Matrix.zeros(features, 1) }),
  message: ({ node, round }) => node.linalg.Matrix.columnVector([round]),
  update(state, inbox, round) {
    state.heard.set(round - 1, 0, inbox.length > 0 ? 100 + inbox[0].value.get(0, 0) : -1);
    return { ...state, round };
  },
  estimate: ({ heard }) => heard,
};`;

async function heardBy(options) {
  const solver = scratchFile('listener.mjs', LISTENER);
  const run = await train(csvFile(rows), {
    ...COMMON,
    solver,
    nodes: 2,
    rounds: 9,
    tol: 0,
    ...options,
    ...noThreads(),
  });
  return { heard: [...run.model.beta], messages: run.result.traffic.messages };
}

test.each([
  [{}, [100, 101, 102, 103, 104, 105, 106, 107, 108], 18],
  [{ latency: '3ms' }, [-1, -1, -1, 100, 101, 102, 103, 104, 105], 18],
  [{ latency: '2.1ms' }, [-1, -1, -1, 100, 101, 102, 103, 104, 105], 18],
  // A message of 64 bits fills the link for two ticks.
  [{ latency: '1ms', bandwidth: '32kbit' }, [-1, -1, -1, 100, 100, 102, 102, 104, 104], 10],
  [{ stragglers: '100%x3' }, [0, 0, 100, 0, 0, 103, 0, 0, 106], 6],
])('with %j, a node hears the newest message that has landed', async (options, heard, messages) => {
  expect(await heardBy({ asynchronous: true, ...options })).toEqual({ heard, messages });
});

test('a node is awake in about its share of the rounds', async () => {
  const options = { ...COMMON, solver: 'dcelm', awake: 0.3, rounds: 1000, tol: 0, ...noThreads() };
  const { traffic } = (await train(csvFile(rows), options)).result;
  expect(traffic.messages / 14_000).toBeCloseTo(0.3, 1);
});

test.each(['tree', 'incremental'])('under %s, a node that is asleep sends nothing', async (solver) => {
  const options = { ...COMMON, solver, nodes: 2, awake: 0.05, rounds: 20_000, tol: 0, ...noThreads() };
  const { traffic, rounds } = (await train(csvFile(rows), options)).result;
  expect(traffic.messages / rounds).toBeCloseTo(0.05, 1);
});

const CASES = [
  { solver: 'admm', ...LATE, awake: 0.6, linkLoss: 0.3 },
  { solver: 'admm', ...LATE, compress: 'bits:3', linkLoss: 0.2 },
  { solver: 'admm', compress: 'bits:4', linkLoss: 0.3, latency: '5-50ms' },
  { solver: 'admm', compress: 'random:0.3' },
  { solver: 'admm', compress: 'bits:1' },
  { solver: 'pushsum', ...LATE, awake: 0.6, linkLoss: 0.3, topology: 'exponential' },
  { solver: 'pushsum', compress: 'top:0.25', linkLoss: 0.3, topology: 'exponential' },
  { solver: 'nids', compress: 'top:0.25', awake: 0.8, stragglers: '30%x2' },
  { solver: 'pushdiging', ...LATE, topology: 'exponential', rounds: 40_000 },
];

test.each(CASES)('%j reaches the optimum, with the same bits on threads and across a resume', async (own) => {
  const [file, options] = [csvFile(rows), { ...COMMON, ...own }];
  const whole = await train(file, { ...options, ...noThreads() });
  expect(whole.result.status).toBe('converged');
  for (let node = 0; node < 7; node++)
    expect(missOf(whole, node, optimumOf(whole, rows))).toBeLessThan(20e-8);

  const folder = scratchFolder();
  const first = await train(file, { ...options, checkpoint: { folder }, ...stoppingAt(13) });
  expect(first.result.status).toBe('interrupted');
  const resumed = await resume(folder, { workers: 3 });
  expect(resumed.model.beta).toEqual(whole.model.beta);
  expect(resumed.result).toMatchObject({
    rounds: whole.result.rounds,
    disagreement: whole.result.disagreement,
  });
  expect(resumed.result.traffic.bytes).toBe(whole.result.traffic.bytes);
  expect(resumed.result.simulated?.rounds).toBe(whole.result.simulated?.rounds);
});

test('traffic counts the coded bytes', async () => {
  const { result } = await train(csvFile(rows), {
    ...COMMON,
    solver: 'admm',
    compress: 'bits:4',
    ...noThreads(),
  });
  expect(result.traffic).toMatchObject({ messages: 14 * result.rounds, bytes: 14 * result.rounds * (5 + 4) });
});

test('with a straggler, admm ends sooner if nobody waits', async () => {
  const options = { ...COMMON, solver: 'admm', nodes: 20, topology: 'complete', stragglers: '5%x20' };
  const [waiting, not] = await Promise.all(
    [false, true].map((asynchronous) => train(csvFile(rows), { ...options, asynchronous, workers: 1 })),
  );
  expect([waiting.result.status, not.result.status]).toEqual(['converged', 'converged']);
  expect(not.result.simulated.rounds).toBeLessThan(waiting.result.simulated.rounds);
});

test('compressed dfog is SGD, given steps enough, on any workers and across a resume', async () => {
  const file = libsvmFile(sparseRows(100, 10));
  const options = { testFraction: 0, batch: 8 };
  const coded = { ...options, solver: 'dfog', nodes: 5, steps: 150, compress: 'bits:3', linkLoss: 0.2 };
  const sgd = await train(file, { ...options, solver: 'sgd', ...noThreads() });
  const whole = await train(file, { ...coded, ...noThreads() });
  expect([...whole.model.beta]).toEqual([...sgd.model.beta].map((weight) => expect.closeTo(weight, 8)));
  expect(whole.result.traffic.bytes).toBe(7 * whole.result.traffic.messages);
  const folder = scratchFolder();
  await train(file, { ...coded, checkpoint: { folder }, ...stoppingAt(5) });
  expect(outcomeOf(await resume(folder, { workers: 2 }))).toEqual(outcomeOf(whole));
});
