import { createHash } from 'node:crypto';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { connectedParts } from '../../src/graph/components.js';
import { graphFromLinks, linkCount, linksOf } from '../../src/graph/graph.js';
import { buildGraph, TOPOLOGIES, takesDegree } from '../../src/graph/topologies.js';
import { pairNames } from './support.js';

function expectSimpleAndConnected(graph) {
  expect(graphFromLinks(graph.nodes, linksOf(graph), graph)).toEqual(graph);
  expect(connectedParts(graph)).toHaveLength(1);
}

test.each(TOPOLOGIES)('%s is simple, connected and laid out at any size', (topology) => {
  for (const nodes of [1, 2, 3, 4, 5, 7, 12, 13, 64, 101]) {
    const { graph } = buildGraph(topology, { nodes, seed: 1 });
    expect(graph.nodes).toBe(nodes);
    expectSimpleAndConnected(graph);
    if (topology !== 'erdos-renyi') expect(graph.positions.every((x) => x >= 0 && x <= 1)).toBe(true);
  }
});

test.each([
  ['ring', 4, '0-1 0-3 1-2 2-3'],
  ['line', 4, '0-1 1-2 2-3'],
  ['star', 4, '0-1 0-2 0-3'],
  ['complete', 4, '0-1 0-2 0-3 1-2 1-3 2-3'],
  ['grid', 5, '0-1 0-3 1-2 1-4 3-4'],
  ['exponential', 4, '0-1 0-2 1-2 1-3 2-0 2-3 3-0 3-1'],
])('%s on %i nodes has links %s', (topology, nodes, expected) => {
  expect(pairNames(buildGraph(topology, { nodes, seed: 1 }).graph).join(' ')).toBe(expected);
});

test('a graph too large is refused before it is built', () => {
  expect(() => buildGraph('complete', { nodes: 100_000, seed: 1 })).toThrow('4,999,950,000 links');
  expect(() => buildGraph('geometric', { nodes: 100_000, degree: 500, seed: 1 })).toThrow('lower --degree');
});

describe.each(TOPOLOGIES.filter(takesDegree))('%s', (topology) => {
  test('is connected at the mean degree asked for, from a tree to the complete graph', () => {
    const density = fc.oneof(
      fc.constantFrom(0, 1),
      fc.nat(100).map((percent) => (percent / 100) ** 3),
    );
    fc.assert(
      fc.property(fc.integer({ min: 2, max: 60 }), density, fc.nat(), (nodes, share, seed) => {
        const least = (2 * (nodes - 1)) / nodes;
        const degree = least + share * (nodes - 1 - least);
        const { graph } = buildGraph(topology, { nodes, degree, seed });
        expect(linkCount(graph)).toBe(Math.round((nodes * degree) / 2));
        expectSimpleAndConnected(graph);
      }),
    );
  });

  test('says when parts had to be joined', () => {
    // Too large to be redrawn, and too sparse to be connected at the first draw.
    const { graph, notices } = buildGraph(topology, { nodes: 60_000, degree: 2, seed: 1 });
    expect(notices).toEqual([expect.stringMatching(/its [\d,]+ parts were joined/)]);
    expect(linkCount(graph)).toBe(60_000);
    expect(connectedParts(graph)).toHaveLength(1);
  });

  test('is settled by its seed', () => {
    const draw = (seed) => pairNames(buildGraph(topology, { nodes: 50, seed }).graph);
    expect(draw(1)).toEqual(draw(1));
    expect(draw(1)).not.toEqual(draw(2));
  });

  test('lowers a degree that is too high, and refuses one too low', () => {
    const { graph, notices } = buildGraph(topology, { nodes: 6, degree: 11.02, seed: 1 });
    expect(linkCount(graph)).toBe(15);
    expect(notices).toEqual([expect.stringContaining('lowered to 5')]);
    expect(() => buildGraph(topology, { nodes: 100, degree: 1.9, seed: 1 })).toThrow(
      /--degree.*1\.98 or more/,
    );
  });
});

test.each([2, 3, 4.5, 7.44, 11.02, 60])(
  'a geometric graph of degree %d is the shortest spanning tree and the shortest other pairs',
  (degree) => {
    const nodes = 150;
    const { graph } = buildGraph('geometric', { nodes, degree, seed: 3 });
    const at = graph.positions;
    const pairs = [];
    for (let i = 0; i < nodes; i++) {
      for (let j = i + 1; j < nodes; j++) {
        pairs.push({ i, j, length: Math.hypot(at[2 * i] - at[2 * j], at[2 * i + 1] - at[2 * j + 1]) });
      }
    }
    let part = Array.from({ length: nodes }, (_, node) => node);
    const tree = [];
    const others = [];
    for (const { i, j } of pairs.sort((a, b) => a.length - b.length)) {
      (part[i] === part[j] ? others : tree).push(`${i}-${j}`);
      part = part.map((label) => (label === part[j] ? part[i] : label));
    }
    const expected = [...tree, ...others].slice(0, Math.round((nodes * degree) / 2));
    expect(pairNames(graph).sort()).toEqual(expected.sort());
  },
);

test('an Erdős–Rényi graph favours no pair', () => {
  const counts = new Map();
  for (let seed = 0; seed < 400; seed++) {
    for (const pair of pairNames(buildGraph('erdos-renyi', { nodes: 13, degree: 6, seed }).graph)) {
      counts.set(pair, (counts.get(pair) ?? 0) + 1);
    }
  }
  expect(counts.size).toBe(78);
  // Each count has mean 200 and standard deviation 10.
  for (const count of counts.values()) expect(Math.abs(count - 200)).toBeLessThan(45);
});

test('a tenth of the links in a small world are shortcuts', () => {
  const { graph } = buildGraph('small-world', { nodes: 2000, degree: 6, seed: 1 });
  const shortcuts = [...linksOf(graph)].filter(({ from, to }) => Math.min(to - from, 2000 - to + from) > 3);
  expect(shortcuts.length / linkCount(graph)).toBeCloseTo(0.1, 1);
});

// Saved runs name their graph by its seed. These digests come from release 0.1.0.
test.each([
  [2, 'dcedafd255005524cece480596143216'],
  [4, 'd8e5c86732686a3490523d37f4ad8be0'],
  [11, '82af87f72209d196cbf2726622abfaf0'],
])('a seed still gives the same geometric graph at degree %i', (degree, digest) => {
  const { graph } = buildGraph('geometric', { nodes: 2000, degree, seed: 1 });
  expect(createHash('md5').update(graph.offsets).update(graph.neighbours).digest('hex')).toBe(digest);
});
