import fc from 'fast-check';
import { expect, test } from 'vitest';
import { sparseCertificate, vertexConnectivity } from '../../src/graph/connectivity.js';
import { graphFromLinks } from '../../src/graph/graph.js';
import { masksOfHosts, masksOfNodes } from '../../src/privacy/mask-plan.js';

const graphOf = (nodes, pairs) =>
  graphFromLinks(
    nodes,
    pairs.map(([from, to]) => ({ from, to, weight: 1 })),
  );

/** A path through all the nodes, and any other links. */
const networks = fc.integer({ min: 3, max: 8 }).chain((nodes) => {
  const all = Array.from({ length: nodes }, (_, to) =>
    Array.from({ length: to }, (_, from) => [from, to]),
  ).flat();
  const others = all.filter(([from, to]) => to > from + 1);
  return fc
    .subarray(others)
    .map((some) => ({ nodes, pairs: [...all.filter(([from, to]) => to === from + 1), ...some] }));
});

/** Tries every set of nodes. */
function leastCut(nodes, pairs) {
  let least = nodes - 1;
  for (let removed = 0; removed < 2 ** nodes; removed++) {
    const left = [...Array(nodes).keys()].filter((node) => !((removed >> node) & 1));
    const reached = new Set(left.slice(0, 1));
    for (const node of reached)
      for (const pair of pairs)
        if (pair.includes(node) && pair.every((end) => left.includes(end)))
          for (const end of pair) reached.add(end);
    if (reached.size < left.length) least = Math.min(least, nodes - left.length);
  }
  return least;
}

test('the connectivity is the size of the least cut', () =>
  fc.assert(
    fc.property(networks, ({ nodes, pairs }) => {
      expect(vertexConnectivity(graphOf(nodes, pairs))).toBe(leastCut(nodes, pairs));
    }),
  ));

test('a sparse certificate has few links, and is as hard to cut as was asked', () =>
  fc.assert(
    fc.property(networks, fc.integer({ min: 1, max: 5 }), ({ nodes, pairs }, cut) => {
      const kept = sparseCertificate(graphOf(nodes, pairs), cut);
      expect(pairs).toEqual(expect.arrayContaining(kept));
      expect(kept.length).toBeLessThan(cut * nodes);
      expect(leastCut(nodes, kept)).toBeGreaterThanOrEqual(Math.min(cut, leastCut(nodes, pairs)));
    }),
  ));

test('masks withstand as many colluders as they say, and as were asked, and as the graph could', () =>
  fc.assert(
    fc.property(networks, fc.integer({ min: 1, max: 6 }), ({ nodes, pairs }, asked) => {
      const colluders = Math.min(asked, nodes - 2);
      const plan = masksOfNodes(graphOf(nodes, pairs), colluders);
      expect(plan.withstands).toBe(leastCut(nodes, plan.pairs) - 1);
      expect(plan.withstands).toBeGreaterThanOrEqual(Math.max(colluders, leastCut(nodes, pairs) - 1));
    }),
  ));

test('every host shares a key with every other, and chains its own nodes', () => {
  const { pairs, withstands } = masksOfHosts(Int32Array.of(0, 2, 2, 3, 6), 1);
  expect(pairs.map((pair) => pair.join(''))).toEqual(['02', '03', '23', '01', '34', '45']);
  expect(withstands).toBe(1);
});
