import fc from 'fast-check';
import { expect, test } from 'vitest';
import { InputError } from '../../src/errors.js';
import { graphFromLinks, linkCount, linksOf, reversed, weightedDegrees } from '../../src/graph/graph.js';
import { anyNetwork, hearingMatrix, links } from './support.js';

function expectRows({ offsets, neighbours, weights }, matrix) {
  matrix.forEach((row, node) => {
    const heard = [...row.keys()].filter((other) => row[other] > 0);
    expect([...neighbours.subarray(offsets[node], offsets[node + 1])]).toEqual(heard);
    expect([...weights.subarray(offsets[node], offsets[node + 1])]).toEqual(heard.map((other) => row[other]));
  });
}

test('a row lists the nodes heard, in ascending order', () => {
  fc.assert(
    fc.property(anyNetwork, ({ graph, given }) => {
      const matrix = hearingMatrix(graph, given);
      expectRows(graph, matrix);
      expect([...weightedDegrees(graph)]).toEqual(matrix.map((row) => row.reduce((a, b) => a + b)));
    }),
  );
});

test('reversing turns every link round', () => {
  fc.assert(
    fc.property(anyNetwork, ({ graph, given }) => {
      const turned = given.map(({ from, to, weight }) => ({ from: to, to: from, weight }));
      expectRows(reversed(graph), hearingMatrix(graph, turned));
    }),
  );
});

test('each link is listed and counted once', () => {
  fc.assert(
    fc.property(anyNetwork, ({ graph, given }) => {
      expect(linkCount(graph)).toBe(given.length);
      expect(graphFromLinks(graph.nodes, linksOf(graph), graph)).toEqual(graph);
    }),
  );
});

test.each([
  ['cannot have 0 nodes', 0, []],
  ['leaves the graph', 2, links([0, 2])],
  ['leaves the graph', 2, links([0.5, 1])],
  ['joins a node to itself', 2, links([1, 1])],
  ['has weight 0', 2, links([0, 1, 0])],
  ['has weight NaN', 2, links([0, 1, Number.NaN])],
  ['given twice', 2, links([0, 1], [1, 0])],
  ['an x and a y', 2, links([0, 1]), { positions: new Float64Array(3) }],
])('refuses with "%s"', (message, nodes, given, options = {}) => {
  expect(() => graphFromLinks(nodes, given, options)).toThrow(InputError);
  expect(() => graphFromLinks(nodes, given, options)).toThrow(message);
});
