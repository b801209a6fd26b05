import fc from 'fast-check';
import { expect, test } from 'vitest';
import { nodesOf, placeNodes } from '../../src/cluster/placement.js';
import { planRoutes } from '../../src/cluster/routes.js';
import { linksOf } from '../../src/graph/graph.js';
import { buildGraph, TOPOLOGIES } from '../../src/graph/topologies.js';

const evenly = (graph, workers) => placeNodes(graph, new Float64Array(graph.nodes).fill(1), workers);
const crossing = (graph, { workerOf }) =>
  [...linksOf(graph)].filter(({ from, to }) => workerOf[from] !== workerOf[to]).length;

test('every node has one worker, and every worker a node, however uneven the costs', () => {
  const costs = fc.array(fc.integer({ min: 1, max: 1e6 }), { minLength: 1, maxLength: 60 });
  fc.assert(
    fc.property(fc.constantFrom(...TOPOLOGIES), costs, fc.nat(), (topology, costs, pick) => {
      const { graph } = buildGraph(topology, { nodes: costs.length, seed: 1 });
      const workers = 1 + (pick % costs.length);
      const placement = placeNodes(graph, Float64Array.from(costs), workers);
      expect([...placement.order.toSorted()]).toEqual([...costs.keys()]);
      for (let worker = 0; worker < workers; worker++) {
        expect(new Set(nodesOf(placement, worker).map((node) => placement.workerOf[node]))).toEqual(
          new Set([worker]),
        );
      }
    }),
  );
});

test('neighbours stay together', () => {
  const ring = buildGraph('ring', { nodes: 1000, seed: 1 }).graph;
  expect(crossing(ring, evenly(ring, 8))).toBe(8);
  const { graph } = buildGraph('geometric', { nodes: 2000, degree: 11, seed: 1 });
  expect(crossing(graph, evenly(graph, 2))).toBeLessThan(0.03 * 11_000);
});

test('work is balanced, not nodes', () => {
  const { graph } = buildGraph('line', { nodes: 40, seed: 1 });
  const placement = placeNodes(graph, new Float64Array(40).fill(1).fill(3, 0, 10), 2);
  expect([0, 1].map((worker) => nodesOf(placement, worker).length).sort()).toEqual([10, 30]);
});

test("two workers' mail is one copy each way", () => {
  const { graph } = buildGraph('geometric', { nodes: 500, seed: 1 });
  const { exports, imports } = planRoutes(graph, evenly(graph, 2), 0, 'node');
  expect([exports.length, imports.length]).toEqual([1, 1]);
});
