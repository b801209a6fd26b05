// Lost messages, replayed in ml-matrix from the link model's own answers.
import { Matrix } from 'ml-matrix';
import { expect, test } from 'vitest';
import { drawLinks, linkModelOf } from '../../src/cluster/links.js';
import { weightedDegrees } from '../../src/graph/graph.js';
import { createGraph, train } from '../../src/index.js';
import { betasOf } from '../support/algebra.js';
import { libsvmFile, metropolis, plainDfog, sparseRows } from '../support/dfog.js';
import { noThreads } from '../support/inline-workers.js';
import { relativeError } from '../support/matrices.js';
import { smoothData, trainRaw } from '../support/training.js';

/** The Metropolis matrix of one round, in which a link that is down leaves its weight with both its ends. */
function mixingAt(graph, links, round) {
  const mixing = metropolis(graph);
  for (let a = 0; a < graph.nodes; a++) {
    for (let b = a + 1; b < graph.nodes; b++) {
      if (links.delivers(round, a, b)) continue;
      const weight = mixing.get(a, b);
      mixing.set(a, a, mixing.get(a, a) + weight).set(b, b, mixing.get(b, b) + weight);
      mixing.set(a, b, 0).set(b, a, 0);
    }
  }
  return mixing;
}

test('the share of messages that is lost is the one asked for', () => {
  const links = linkModelOf(createGraph('complete', { nodes: 10 }), { seed: 3, loss: 0.3 });
  const lost = Array.from({ length: 20_000 }, (_, i) => !links.delivers(Math.floor(i / 9), 0, 1 + (i % 9)));
  expect(lost.filter(Boolean).length / lost.length).toBeCloseTo(0.3, 2);
});

test('no redrawn graph has a weighted degree above the one that steps were chosen for', () => {
  const degreesAt = (round) =>
    weightedDegrees(drawLinks({ topology: 'erdos-renyi', degree: 3, maxDegree: 4 }, 20, 1, round));
  const largest = Array.from({ length: 50 }, (_, round) => Math.max(...degreesAt(round)));
  expect(Math.max(...largest)).toBeCloseTo(4, 12);
});

test.each([1, 3])('dfog with lost messages follows the formulas, on %d workers', async (workers) => {
  const rows = sparseRows(40, 10);
  const options = { solver: 'dfog', nodes: 5, steps: 3, linkLoss: 0.4, testFraction: 0, seed: 4 };
  const run = await train(libsvmFile(rows), { ...options, ...(workers === 1 ? noThreads() : { workers }) });
  const links = linkModelOf(run.graph, { seed: 4, loss: 0.4 });
  let step = 0;
  const changing = { rows: 5, mmul: (z) => mixingAt(run.graph, links, ++step).mmul(z) };
  const expected = plainDfog(rows, [...run.owner], changing, run.result.settings);
  expect([...run.model.beta]).toEqual(expected.map((weight) => expect.closeTo(weight, 11)));
});

test('average with lost messages follows the formulas', async () => {
  const options = { solver: 'average', linkLoss: 0.4, tol: 0, seed: 4, ...noThreads() };
  const [start, end] = [
    await trainRaw(smoothData(60), { ...options, rounds: 0 }),
    await trainRaw(smoothData(60), { ...options, rounds: 7 }),
  ];
  const links = linkModelOf(start.graph, { seed: 4, loss: 0.4 });
  const stacked = (run) => new Matrix(betasOf(run).map((beta) => beta.to1DArray()));
  let expected = stacked(start);
  for (let round = 1; round <= 7; round++) expected = mixingAt(start.graph, links, round).mmul(expected);
  expect(relativeError(stacked(end), expected)).toBeLessThan(1e-13);
});

test('incremental sends a lost β again, and so takes the same steps later', async () => {
  const options = { solver: 'incremental', tol: 0, seed: 4, ...noThreads() };
  const lossy = await trainRaw(smoothData(60), { ...options, linkLoss: 0.5, rounds: 50 });
  const links = linkModelOf(lossy.graph, { seed: 4, loss: 0.5 });
  let hops = 0;
  for (let round = 1; round <= 50; round++) hops += Number(links.delivers(round, hops % 6, (hops + 1) % 6));
  expect(hops).toBeLessThan(40);
  expect(lossy.record.betas).toEqual(
    (await trainRaw(smoothData(60), { ...options, rounds: hops })).record.betas,
  );
});
