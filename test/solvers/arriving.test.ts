import fc from 'fast-check';
import { Matrix, solve } from 'ml-matrix';
import { describe, expect, test } from 'vitest';
import { spanningTree } from '../../src/graph/spanning-tree.js';
import { redrawnGraph } from '../../src/graph/topologies.js';
import { distanceOf, problemOf } from '../support/algebra.js';
import { lacksData, scratchFile } from '../support/files.js';
import { runExperiment } from '../support/library.js';
import { smoothData, trainRaw } from '../support/training.js';

const trueDistance = (run, { x, t }) => distanceOf(run, problemOf(run, x, t).central);

test.each(['admm', 'tree', 'pushsum'])(
  '%s converges to β*, and says so truly, on any graph and partition',
  async (solver) => {
    const cases = fc.record({
      rows: fc.integer({ min: 5, max: 200 }),
      inputs: fc.constantFrom(2, 30),
      outputs: fc.integer({ min: 1, max: 3 }),
      options: fc.record({
        nodes: fc.integer({ min: 1, max: 16 }),
        hidden: fc.integer({ min: 1, max: 24 }),
        topology: fc.constantFrom('ring', 'line', 'star', 'complete', 'grid', 'erdos-renyi'),
        partition: fc.constantFrom('iid', 'sorted', 'dirichlet:0.1'),
        activation: fc.constantFrom('sigmoid', 'tanh', 'relu', 'fourier'),
        seed: fc.nat(1000),
      }),
    });
    const property = fc.asyncProperty(cases, async ({ rows, inputs, outputs, options }) => {
      const data = smoothData(rows, inputs, outputs);
      const run = await trainRaw(data, { ...options, solver });
      expect(run.result.status).toBe('converged');
      expect(trueDistance(run, data)).toBeLessThan(solver === 'tree' ? 1e-10 : 2e-5);
    });
    await fc.assert(property, { numRuns: 12 });
  },
);

describe('admm', () => {
  test.each([
    { nodes: 4, most: 100 },
    { nodes: 60, most: 10_000 },
  ])('arrives on SinC with a ring of $nodes', async ({ nodes, most }) => {
    const { result } = await runExperiment('sinc', { solver: 'admm', nodes, rounds: most });
    expect(result.status).toBe('converged');
    expect(result.distance).toBeLessThan(1e-5);
    expect(result.traffic).toMatchObject({
      messages: 2 * nodes * result.rounds,
      bytes: 2 * nodes * result.rounds * 800,
    });
  });

  test('respects the weights of links', async () => {
    const data = smoothData(100);
    const run = await trainRaw(data, {
      solver: 'admm',
      topology: scratchFile('links.txt', '0 1 0.2\n1 2 5\n2 3 1\n'),
    });
    expect(trueDistance(run, data)).toBeLessThan(1e-5);
  });
});

describe('tree', () => {
  test('sends P and Q up each link of the tree once, and β down', async () => {
    const { result } = await trainRaw(smoothData(90, 3, 2), {
      solver: 'tree',
      nodes: 9,
      topology: 'line',
    });
    const [up, down] = [55 + 20, 20 + 2];
    expect(result).toMatchObject({ rounds: 8, traffic: { messages: 16, bytes: 8 * 8 * (up + down) } });
  });

  test.skipIf(lacksData('mnist'))('reaches 1e-8 on MNIST in twice its depth', async () => {
    const { result, graph } = await runExperiment('mnist', { solver: 'tree' });
    expect(result.distance).toBeLessThan(1e-8);
    expect(result.rounds).toBe(2 * spanningTree(graph).depth);
  });

  test('does not claim a precision that rounding denies it', async () => {
    const { result } = await runExperiment('sinc', { solver: 'tree', c: 2 ** 24 });
    expect(result.distance).toBeGreaterThan(1e-6);
    expect(result.status).toBe('finished');
    expect(result.message).toMatch(/rounding.*lower --c/);
  });

  test('refuses fewer rounds than it needs', () =>
    expect(trainRaw(smoothData(20), { solver: 'tree', rounds: 5 })).rejects.toThrow('tree needs 6 rounds'));

  test.each([1, 2, 3])(
    '--c auto chooses as leaving each row out in turn would, with seed %i',
    async (seed) => {
      const data = smoothData(30, 3, 2, seed);
      const run = await trainRaw(data, { solver: 'tree', c: 'auto', hidden: 14, seed });
      const { h } = problemOf(run, data.x, data.t);
      const leftOutError = (c) =>
        [...Array(h.rows).keys()].reduce((sum, row) => {
          const [rest, answers] = [h.clone().removeRow(row), data.t.clone().removeRow(row)];
          const beta = solve(
            Matrix.eye(14).div(c).add(rest.transpose().mmul(rest)),
            rest.transpose().mmul(answers),
          );
          return sum + h.getRowVector(row).mmul(beta).sub(data.t.getRowVector(row)).norm() ** 2;
        }, 0);
      const candidates = Array.from({ length: 14 }, (_, i) => 4 ** (i - 3));
      const errors = candidates.map(leftOutError);
      expect(run.result.settings.c).toBe(candidates[errors.indexOf(Math.min(...errors))]);
      expect(trueDistance(run, data)).toBeLessThan(1e-7);
    },
  );
});

describe('pushsum', () => {
  test('converges on one-way links of unequal degree', async () => {
    const data = smoothData(100);
    const topology = scratchFile('links.txt', '0 -> 1\n1 -> 2\n2 -> 3\n3 -> 0\n0 -> 2\n0 -> 3\n');
    const run = await trainRaw(data, { solver: 'pushsum', topology });
    expect(trueDistance(run, data)).toBeLessThan(1e-5);
    const messages = 6 * run.result.rounds;
    expect(run.result.traffic).toMatchObject({ messages, bytes: messages * 8 * (55 + 10 + 1) });
    await expect(trainRaw(data, { solver: 'admm', topology })).rejects.toThrow(/one-way.*pushsum/);
  });

  test("uses each round's own graph when they are redrawn", async () => {
    const data = smoothData(200);
    const network = { topology: 'geometric', nodes: 30, degree: 4 };
    const run = await trainRaw(data, { solver: 'pushsum', ...network, redraw: true });
    const fixed = await trainRaw(data, { solver: 'pushsum', ...network });
    expect(trueDistance(run, data)).toBeLessThan(1e-5);
    expect(run.result.rounds).toBeLessThan(fixed.result.rounds / 4);
    expect(run.result.traffic.messages).toBe(120 * run.result.rounds);
    const [first, second] = [1, 2].map((round) => redrawnGraph('geometric', { ...network, seed: 1 }, round));
    expect(first.neighbours).not.toEqual(second.neighbours);
  });

  test.skipIf(lacksData('mnist'))('reaches 1e-6 on MNIST in 60 rounds of the exponential graph', async () => {
    const { result } = await runExperiment('mnist', {
      solver: 'pushsum',
      topology: 'exponential',
      rounds: 60,
    });
    expect(result.status).toBe('converged');
    expect(result.distance).toBeLessThan(1e-6);
  });
});

test('a run that hits --rounds says so, and names a better solver', async () => {
  const { result } = await trainRaw(smoothData(50), { solver: 'dcelm', rounds: 5 });
  expect(result.status).toBe('max-rounds');
  expect(result.message).toMatch(/limit of 5 rounds.*admm or tree/);
});
