// Simulated seconds, against closed forms and against the recursion written out.
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { formatEdgeList } from '../../src/graph/edge-list.js';
import { createGraph, graphFromLinks, linksOf, readEdgeList, train } from '../../src/index.js';
import { coppice } from '../support/command.js';
import { libsvmFile, sparseRows } from '../support/dfog.js';
import { scratchFile } from '../support/files.js';
import { noThreads } from '../support/inline-workers.js';
import { smoothData, trainRaw } from '../support/training.js';

const data = smoothData(60);
const resultOf = async (options) => (await trainRaw(data, { tol: 0, rounds: 20, ...options })).result;
/** A message of ten numbers takes 10 ms at this rate, so a hop takes 31 ms. */
const LINKS = { latency: '20ms', bandwidth: '64kbit', compute: '1ms' };

test('a run that is not timed reports no simulated time, and timing changes no bit', async () => {
  const [plain, timed] = [
    await trainRaw(data, { rounds: 30 }),
    await trainRaw(data, { rounds: 30, ...LINKS }),
  ];
  expect(plain.result.simulated).toBeUndefined();
  expect(timed.model.beta).toEqual(plain.model.beta);
  expect(timed.result.traffic).toEqual(plain.result.traffic);
});

test.each([
  [{ solver: 'dcelm' }, 20 * 0.031],
  [{ solver: 'admm', linkLoss: 0.5 }, 20 * 0.031],
  [{ solver: 'dcelm', topology: 'erdos-renyi', degree: 3, redraw: true }, 20 * 0.031],
  [{ solver: 'incremental' }, 20 * 0.031],
  [{ solver: 'incremental', workers: 3 }, 20 * 0.031],
  [{ solver: 'admm', fail: ['2@7'], join: ['2@11'] }, 20 * 0.031],
  [{ solver: 'tracking' }, 20 * 0.041],
  [{ solver: 'pushsum', topology: 'exponential' }, 20 * (0.021 + 0.066)],
  [{ solver: 'admm', compress: 'bits:4' }, 20 * (0.021 + 9 / 8000)],
  [{ solver: 'admm', asynchronous: true }, 20 * 0.001],
  [{ solver: 'tree' }, 3 * (0.021 + 0.065) + 3 * (0.021 + 0.012)],
  [{ solver: 'tree', workers: 3 }, 3 * (0.021 + 0.065) + 3 * (0.021 + 0.012)],
  [{ solver: 'local' }, 0],
])('on equal links, %j', async (options, seconds) => {
  expect((await resultOf({ ...LINKS, ...options })).simulated.rounds).toBeCloseTo(seconds, 9);
});

test('each sum of the stopping test is a trip along a tree', async () => {
  const { traffic, simulated } = await resultOf({ ...LINKS, solver: 'admm', tol: 1e-6, rounds: 500 });
  // A ring of six has a tree of five links, and three deep.
  const { messages, bytes } = traffic.reduce;
  expect(simulated.reduce).toBeCloseTo((3 / 5) * (messages * 0.021 + bytes / 8000), 7);
});

test('a lost message along a tree costs its time again', async () => {
  const { rounds, simulated } = await resultOf({
    solver: 'tree',
    rounds: 500,
    linkLoss: 0.5,
    latency: '20ms',
  });
  expect(rounds).toBeGreaterThan(6);
  expect(simulated.rounds).toBeCloseTo(0.02 * rounds, 9);
});

test('all wait for the slowest node', async () => {
  expect((await resultOf({ stragglers: '10%x5', compute: '2ms' })).simulated.rounds).toBeCloseTo(0.2, 9);
});

test('a range gives each link its own value, by the seed', async () => {
  const seconds = [];
  for (let seed = 0; seed < 30; seed++)
    seconds.push((await resultOf({ nodes: 2, latency: '10-80ms', rounds: 1, seed })).simulated.rounds);
  expect(new Set(seconds).size).toBe(30);
  expect(Math.min(...seconds)).toSatisfy((least) => least >= 0.01 && least < 0.025);
  expect(Math.max(...seconds)).toSatisfy((most) => most <= 0.08 && most > 0.065);
});

test("links' own values follow the recursion", async () => {
  const speeds = fc.array(fc.tuple(fc.nat(50), fc.integer({ min: 1, max: 99 })), {
    minLength: 18,
    maxLength: 18,
  });
  const property = fc.asyncProperty(
    speeds,
    fc.constantFrom('line', 'star', 'exponential'),
    async (drawn, name) => {
      const shape = createGraph(name, { nodes: 6 });
      const links = [...linksOf(shape)].map((link, k) => ({
        ...link,
        // Some links leave their latency to the flag.
        ...(drawn[k][0] % 5 > 0 && { latency: drawn[k][0] / 1e3 }),
        bandwidth: 1e4 * drawn[k][1],
      }));
      const both = shape.directed
        ? links
        : [...links, ...links.map((own) => ({ ...own, from: own.to, to: own.from }))];
      let times = Array(6).fill(0);
      for (let round = 0; round < 7; round++)
        times = times.map(
          (own, node) =>
            0.002 +
            Math.max(
              own,
              ...both
                .filter(({ to }) => to === node)
                .map(({ from, latency = 0.03, bandwidth }) => times[from] + latency + (64 * 66) / bandwidth),
            ),
        );
      const topology = graphFromLinks(6, links, shape);
      const { simulated } = await resultOf({
        solver: 'pushsum',
        topology,
        latency: '30ms',
        compute: '2ms',
        rounds: 7,
      });
      expect(simulated.rounds).toBeCloseTo(Math.max(...times), 8);
    },
  );
  await fc.assert(property, { numRuns: 15 });
});

test.each([
  // Three batches of 16, 16 and 8 rows, each with two steps.
  [{ solver: 'dfog', steps: 2, batch: 16 }, 3 * (0.001 + 2 * 0.02) + 2 * 0.04],
  [{ solver: 'dfog', steps: 2, batch: 16, compress: 'bits:4' }, 3 * (0.001 + 2 * (0.02 + 12 / 8000))],
  // A ring of five has a tree that is two deep.
  [{ solver: 'sharing', rounds: 3 }, 3 * 4 * (0.021 + 0.04)],
])('on split columns, %j', async (options, seconds) => {
  const { result } = await train(libsvmFile(sparseRows(40, 10)), {
    ...{ nodes: 5, testFraction: 0, ...LINKS, ...options, ...noThreads() },
  });
  expect(result.simulated.rounds).toBeCloseTo(seconds, 9);
});

test('compare races by simulated time, in which tree loses on thin links', async () => {
  const flags =
    '--solver admm,tree --hidden 300 --c 0.01 --latency 20ms --grid bandwidth=100kbit,1Gbit --json';
  const { winners, runs } = JSON.parse((await coppice(`compare sinc ${flags}`)).stdout);
  const bySeconds = winners.filter(({ by }) => by === 'simulated');
  expect(bySeconds.map(({ solver }) => solver)).toEqual(['admm', 'tree']);
  const tree = runs.findLast(({ result }) => result.settings.solver === 'tree');
  expect(bySeconds[1].spent).toBe(tree.result.simulated.rounds);
  expect(bySeconds[1].message).toContain('With summaries and stopping tests, tree is first');
});

describe('an edge list', () => {
  const EXPECTED = [
    { from: 0, to: 1, weight: 1, latency: 0.02, bandwidth: 1e7 },
    { from: 1, to: 2, weight: 0.5, latency: 0.0015 },
    { from: 2, to: 3, weight: 1 },
  ];
  const read = async (text) => [...linksOf(await readEdgeList(scratchFile('links.txt', text)))];

  test.each([
    '0 1 20ms 10Mbit\n1 2 0.5 1.5ms\n2 3\n',
    '0 1 10 Mbps 20 ms\n1 2 0.5 1500us\n2 3\n',
    '0 1 latency=20MS bandwidth=1.25MB/s\n1 2 0.5 latency=1.5ms\n2 3\n',
    'from,to,weight,latency,bandwidth\n0,1,,20ms,10Mbit\n1,2,0.5,1.5ms,\n2,3,1,,\n',
    'From;To;Weight;Latency;Bandwidth\n1;2;1;20 ms;10 Mbit/s\n2;3;0,5;1,5 ms;\n3;4;1;;\n',
    "0 1 {'latency': '20ms', 'bandwidth': '10Mbit'}\n1 2 {'weight': 0.5, 'latency': '1.5ms'}\n2 3 {}\n",
    formatEdgeList(graphFromLinks(4, EXPECTED)),
  ])('gives each link its own values: %j', async (text) => {
    expect(await read(text)).toEqual(EXPECTED);
  });

  test.each([
    ['0 1 20msec', '"20msec" is not a weight, a latency'],
    ['0 1 10MB', '"10MB" is not a weight, a latency'],
    ['0 1 20ms 30ms', 'latency is given twice'],
    ['0 1 20ms\n1 0 30ms', 'has latency 0.03 here and 0.02'],
    ['0;1;1,500ms', 'decimals or thousands'],
    ['from,to,latency_ms\n0,1,20', 'needs a unit in each cell'],
  ])('refuses %j', (text, cause) => expect(read(text)).rejects.toThrow(cause));

  test('is enough to time a run, and a fault moves no value to another link', async () => {
    const topology = scratchFile('links.txt', '0 1 9s\n1 2 5ms\n2 3 7ms\n');
    const { simulated } = await resultOf({ topology, fail: ['0@0'], nodes: 4 });
    expect(simulated.rounds).toBeCloseTo(20 * 0.007, 9);
  });
});

test.each([
  [{ latency: '20' }, '--latency "20" is not a time'],
  [{ latency: 20 }, '--latency 20 is not a time'],
  [{ latency: '80ms-10ms' }, 'rising range'],
  [{ latency: '-5ms' }, '--latency "-5ms" is not'],
  [{ latency: '10Mbit' }, '--latency "10Mbit" is not'],
  [{ bandwidth: '10MB' }, '--bandwidth "10MB" is not a rate'],
  [{ bandwidth: '0Mbit' }, '--bandwidth "0Mbit" is not'],
  [{ compute: '1e400s' }, '--compute "1e400s" is not'],
  [{ stragglers: '110%x5' }, '--stragglers "110%x5" is not'],
  [{ stragglers: '10%x0.5' }, '--stragglers "10%x0.5" is not'],
  [{ awake: 0 }, '--awake 0 is not a share from 0.01 to 1'],
  [{ compress: 'bits:0' }, '--compress "bits:0" is not'],
  [{ compress: 'top:2' }, '--compress "top:2" is not'],
  [{ asynchronous: true, compute: '0ms' }, 'which cannot be 0'],
  [{ asynchronous: true, latency: '1s', compute: '1us' }, 'at most 10,000 ticks'],
  [
    { asynchronous: true, latency: '9s', hidden: 2000, nodes: 30, memory: '4GB' },
    'for mail that is on its way',
  ],
])('%j is refused by name', async (options, cause) => {
  const table = { x: data.x.to2DArray(), y: data.t.to1DArray() };
  await expect(train(table, { solver: 'admm', nodes: 4, ...options, ...noThreads() })).rejects.toThrow(cause);
});
