import fc from 'fast-check';
import { expect, test } from 'vitest';
import { breadthFirst } from '../../src/graph/components.js';
import { buffersNeeded, spanningTree } from '../../src/graph/spanning-tree.js';
import { buildGraph, TOPOLOGIES } from '../../src/graph/topologies.js';
import { linksInto } from '../support/algebra.js';

test('the tree uses links of the graph, from its centre, children before parents, in few buffers', () => {
  const undirected = fc.constantFrom(...TOPOLOGIES.filter((name) => name !== 'exponential'));
  const property = fc.property(
    undirected,
    fc.integer({ min: 1, max: 120 }),
    fc.nat(99),
    (topology, nodes, seed) => {
      const { graph } = buildGraph(topology, { nodes, seed });
      const tree = spanningTree(graph);
      const reaches = Array.from({ length: nodes }, (_, node) =>
        Math.max(...breadthFirst(graph, node).depth),
      );
      expect([tree.depth, reaches[tree.root]]).toEqual([Math.min(...reaches), Math.min(...reaches)]);
      expect([...tree.order.toSorted()]).toEqual([...reaches.keys()]);
      for (const node of tree.order.subarray(0, -1)) {
        expect(linksInto(graph, node).map(({ from }) => from)).toContain(tree.parent[node]);
        expect(tree.order.indexOf(node)).toBeLessThan(tree.order.indexOf(tree.parent[node]));
      }
      expect(buffersNeeded(tree)).toBeLessThanOrEqual(Math.log2(nodes) + 1);
    },
  );
  fc.assert(property);
});
