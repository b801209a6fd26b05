import fc from 'fast-check';
import { expect, test } from 'vitest';
import { breadthFirst, connectedParts, requireConnected } from '../../src/graph/components.js';
import { graphFromLinks } from '../../src/graph/graph.js';
import { anyNetwork, hearingMatrix, links } from './support.js';

/** Floyd and Warshall's shortest paths. */
function hopCounts(graph, given) {
  const hops = hearingMatrix(graph, given).map((row, i) =>
    row.map((weight, j) => (i === j ? 0 : weight > 0 ? 1 : Infinity)),
  );
  for (const via of hops.keys()) {
    for (const row of hops) for (const j of row.keys()) row[j] = Math.min(row[j], row[via] + hops[via][j]);
  }
  return hops;
}

test('parts are the sets of nodes that reach each other', () => {
  fc.assert(
    fc.property(anyNetwork, ({ graph, given }) => {
      const hops = hopCounts(graph, given);
      const nodes = [...hops.keys()];
      const parts = nodes.map((i) => nodes.filter((j) => hops[i][j] + hops[j][i] < Infinity));
      expect(connectedParts(graph).map((part) => [...part])).toEqual(
        parts.filter((part, i) => part[0] === i),
      );
    }),
  );
});

test('a breadth-first tree follows shortest paths', () => {
  fc.assert(
    fc.property(anyNetwork, ({ graph, given }) => {
      const root = graph.nodes - 1;
      const hops = hopCounts(graph, given);
      const { order, parent, depth } = breadthFirst(graph, root);
      expect([...depth]).toEqual(hops[root].map((count) => (count < Infinity ? count : -1)));
      expect(order.map((node) => depth[node])).toEqual(depth.filter((count) => count >= 0).sort());
      expect(parent[root]).toBe(-1);
      for (const node of order.subarray(1)) {
        expect([hops[parent[node]][node], depth[parent[node]]]).toEqual([1, depth[node] - 1]);
      }
    }),
  );
});

test('a disconnected graph is refused with its parts named', () => {
  expect(() => requireConnected(graphFromLinks(5, links([0, 1], [1, 2], [3, 4])), 'net.txt')).toThrow(
    'net.txt is not connected: its nodes fall into 2 parts, {0–2} and {3–4}. Add links that join the parts.',
  );
});

test('a long list of parts is cut short', () => {
  expect(() => requireConnected(graphFromLinks(2000, []), 'net.txt')).toThrow('{3}, {4} and 1,995 more.');
});

test('a directed graph needs a way back, however long', () => {
  const nodes = 50_000;
  const cycle = Array.from({ length: nodes }, (_, from) => ({ from, to: (from + 1) % nodes, weight: 1 }));
  const check = (given) => () =>
    requireConnected(graphFromLinks(nodes, given, { directed: true }), 'net.txt');
  expect(check(cycle)).not.toThrow();
  expect(check(cycle.slice(1))).toThrow('not strongly connected');
});
