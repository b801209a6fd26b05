import fc from 'fast-check';
import { Matrix } from 'ml-matrix';
import { expect, test } from 'vitest';
import { generateSinc } from '../../src/data/sinc.js';
import { betasOf, distanceOf, problemOf, replayDcelm } from '../support/algebra.js';
import { lacksData, scratchFile } from '../support/files.js';
import { runExperiment } from '../support/library.js';
import { relativeError } from '../support/matrices.js';
import { recordingLogger, smoothData, trainRaw } from '../support/training.js';

const dcelm = (data, options, hooks) => trainRaw(data, { solver: 'dcelm', ...options }, hooks);

function errorAgainstReplay(run, { x, t }) {
  const expected = replayDcelm(run, problemOf(run, x, t));
  return Math.max(...betasOf(run).map((beta, node) => relativeError(beta, expected[node])));
}

test('every node follows Algorithm 1, on any graph, partition and size', async () => {
  const cases = fc.record({
    rows: fc.integer({ min: 2, max: 150 }),
    outputs: fc.integer({ min: 1, max: 3 }),
    options: fc.record({
      nodes: fc.integer({ min: 1, max: 14 }),
      hidden: fc.integer({ min: 1, max: 30 }),
      topology: fc.constantFrom('ring', 'line', 'star', 'complete', 'grid', 'geometric', 'small-world'),
      partition: fc.constantFrom('iid', 'blocks', 'sorted', 'dirichlet:0.1'),
      activation: fc.constantFrom('sigmoid', 'gaussian', 'tanh', 'relu'),
      rounds: fc.integer({ min: 0, max: 40 }),
      seed: fc.nat(1000),
    }),
  });
  const property = fc.asyncProperty(cases, async ({ rows, outputs, options }) => {
    const data = smoothData(rows, 3, outputs);
    const run = await dcelm(data, { ...options, tol: 0 });
    expect(run.result.rounds).toBe(options.rounds);
    expect(errorAgainstReplay(run, data)).toBeLessThan(1e-9);
    expect(run.result.distance).toBeCloseTo(distanceOf(run, problemOf(run, data.x, data.t).central), 8);
    const messages = 2 * run.result.graph.edges * options.rounds;
    expect(run.result.traffic).toMatchObject({ messages, bytes: messages * 8 * options.hidden * outputs });
  });
  await fc.assert(property, { numRuns: 20 });
});

test('links pull by their weights', async () => {
  const data = smoothData(90);
  const topology = scratchFile('links.txt', '0 1 0.5\n1 2 3\n2 3 1.25\n0 2 2\n');
  const run = await dcelm(data, { topology, rounds: 30 });
  expect(run.result.graph).toMatchObject({ nodes: 4, edges: 4, maxDegree: 6.25 });
  expect(errorAgainstReplay(run, data)).toBeLessThan(1e-9);
});

test('nodes with no rows, few rows and many rows work side by side', async () => {
  const data = smoothData(200);
  const run = await dcelm(data, { nodes: 20, hidden: 16, partition: 'dirichlet:0.02', rounds: 50 });
  const counts = Array.from({ length: 20 }, (_, node) => run.owner.filter((owner) => owner === node).length);
  expect([(n) => n === 0, (n) => n > 0 && n < 8, (n) => n > 16].map((kind) => counts.some(kind))).toEqual([
    true,
    true,
    true,
  ]);
  expect(errorAgainstReplay(run, data)).toBeLessThan(1e-9);
});

// I/(VC) + P has a condition number near 1e8 on SinC, so the replay itself is good to about 1e-7.
test.each([4, 125])("the paper's SinC on %i nodes follows Algorithm 1", async (nodes) => {
  const run = await runExperiment('sinc', { nodes, rounds: 20 });
  const { inputs, targets } = generateSinc({ seed: 1 }).train;
  const [x, t] = [inputs, targets].map(({ values }) => Matrix.columnVector([...values]));
  expect(errorAgainstReplay(run, { x, t })).toBeLessThan(2e-6);
});

test('on a well-conditioned problem all nodes reach β*', async () => {
  const data = smoothData(120, 8, 2);
  const run = await dcelm(data, { activation: 'tanh', hidden: 5, c: 0.01, tol: 1e-10 });
  expect(run.result.status).toBe('converged');
  expect(distanceOf(run, problemOf(run, data.x, data.t).central)).toBeLessThan(2e-9);
});

test.each([3, 300])('one node with %i rows is the centralised ELM', async (rows) => {
  const data = smoothData(rows);
  const run = await dcelm(data, { nodes: 1 });
  expect(run.result).toMatchObject({ status: 'converged', rounds: 0, traffic: { messages: 0 } });
  expect(distanceOf(run, problemOf(run, data.x, data.t).central)).toBeLessThan(1e-11);
});

test.each([1, 2, 3, 4, 5])("the paper's γ = 1/1.9 is warned of, and diverges, with seed %i", async (seed) => {
  const logger = recordingLogger();
  const { result } = await runExperiment('sinc', { c: '2^2', gamma: '1/1.9', seed, logger });
  expect(logger.lines.warn).toEqual([expect.stringContaining('1/d_max = 1/2 = 0.5')]);
  expect(result.status).toBe('diverged');
  expect(result.message).toContain('1/d_max = 1/2 = 0.5');
});

test('a step that overflows is diverged too', async () => {
  const { result } = await dcelm(smoothData(50), { gamma: 1e200 });
  expect(result).toMatchObject({ status: 'diverged', rounds: 1 });
});

test("SinC reaches the paper's error", async () => {
  const { result } = await runExperiment('sinc');
  expect(result).toMatchObject({ status: 'max-rounds', rounds: 100, settings: { gamma: 1 / 2.1 } });
  expect(result.reference.rmse ** 2).toBeGreaterThan(1e-4);
  expect(result.test.worst.rmse ** 2).toBeLessThan(5e-4);
});

test.skipIf(lacksData('mnist')).each([
  { nodes: 25, meanDegree: 7.44, gamma: 0.076 },
  { nodes: 100, meanDegree: 11.02, gamma: 0.038 },
])(
  "MNIST on the paper's $nodes nodes nears the centralised accuracy",
  async ({ nodes, meanDegree, gamma }) => {
    const { result } = await runExperiment('mnist', { nodes });
    expect(result).toMatchObject({
      rounds: 3000,
      graph: { meanDegree },
      data: { rows: 10_000, testRows: 1800 },
    });
    expect(result.settings.gamma).toBe(
      gamma * result.graph.maxDegree < 1 ? gamma : 0.9 / result.graph.maxDegree,
    );
    expect(result.reference.accuracy).toBeGreaterThan(0.84);
    expect(Math.abs(result.test.mean.accuracy - result.reference.accuracy)).toBeLessThan(0.01);
  },
);
