import fc from 'fast-check';
import { EigenvalueDecomposition, Matrix } from 'ml-matrix';
import { expect, test } from 'vitest';
import { graphFromLinks, linksOf } from '../../src/graph/graph.js';
import { laplacianExtremes } from '../../src/graph/spectrum.js';
import { buildGraph, TOPOLOGIES } from '../../src/graph/topologies.js';
import { Random } from '../../src/random.js';
import { anyNetwork, hearingMatrix } from './support.js';

const build = (topology, nodes) => buildGraph(topology, { nodes, seed: 1 }).graph;
const pathEigenvalue = (k, nodes) => 4 * Math.sin((Math.PI * k) / (2 * nodes)) ** 2;

function expectExtremes(graph, second, largest) {
  expect(laplacianExtremes(graph)).toEqual({
    second: expect.closeTo(second, 8),
    largest: expect.closeTo(largest, 8),
    estimated: false,
  });
}

function expectDenseAnswer(graph) {
  const hearing = new Matrix(hearingMatrix(graph, linksOf(graph)));
  const weights = Matrix.add(hearing, hearing.transpose()).div(2);
  const laplacian = Matrix.diag(weights.sum('row')).sub(weights);
  const values = new EigenvalueDecomposition(laplacian, { assumeSymmetric: true }).realEigenvalues;
  expectExtremes(graph, values[1] ?? 0, values.at(-1));
}

test.each([4, 100, 400])('matches the closed forms on %i nodes', (nodes) => {
  const side = Math.sqrt(nodes);
  expectExtremes(build('line', nodes), pathEigenvalue(1, nodes), pathEigenvalue(nodes - 1, nodes));
  expectExtremes(build('ring', nodes), pathEigenvalue(2, nodes), 4);
  expectExtremes(build('grid', nodes), pathEigenvalue(1, side), 2 * pathEigenvalue(side - 1, side));
  expectExtremes(build('star', nodes), 1, nodes);
  expectExtremes(build('complete', nodes), nodes, nodes);
});

test.each(TOPOLOGIES)('matches ml-matrix on %s', (topology) => {
  for (const nodes of [1, 2, 3, 25, 101]) expectDenseAnswer(build(topology, nodes));
});

test('matches ml-matrix on any small graph', () => {
  fc.assert(fc.property(anyNetwork, ({ graph }) => expectDenseAnswer(graph)));
});

test.each(['line', 'geometric'])('matches ml-matrix on a %s graph with very uneven weights', (topology) => {
  const random = new Random(1, 'weights');
  const uneven = [...linksOf(build(topology, 120))].map((link) => ({
    ...link,
    weight: 10 ** random.uniform(-2, 2),
  }));
  expectDenseAnswer(graphFromLinks(120, uneven));
});

test.each([
  ['line', pathEigenvalue(1, 100_000)],
  ['ring', pathEigenvalue(2, 100_000)],
])('estimates a %s of 100,000 nodes from above', (topology, exact) => {
  const { second, largest, estimated } = laplacianExtremes(build(topology, 100_000));
  expect(estimated).toBe(true);
  expect(second / exact).toBeGreaterThanOrEqual(1);
  expect(second / exact).toBeLessThan(1.5);
  expect(largest).toBeCloseTo(4, 1);
});
