import fc from 'fast-check';
import { graphFromLinks, linksOf } from '../../src/graph/graph.js';

/** Links from `[from, to, weight?]` triples. */
export const links = (...triples) => triples.map(([from, to, weight = 1]) => ({ from, to, weight }));

export const pairNames = (graph) => [...linksOf(graph)].map(({ from, to }) => `${from}-${to}`);

/** Small weighted networks, directed or not and connected or not, with the links that made them. */
export const anyNetwork = fc
  .record({ nodes: fc.integer({ min: 1, max: 12 }), directed: fc.boolean() })
  .chain(({ nodes, directed }) => {
    const node = fc.nat(nodes - 1);
    const link = fc.record({ from: node, to: node, weight: fc.double({ min: 0.01, max: 100, noNaN: true }) });
    const selector = ({ from, to }) => (directed || from < to ? `${from}-${to}` : `${to}-${from}`);
    return fc.uniqueArray(link, { selector, maxLength: 30, size: 'max' }).map((drawn) => {
      const given = drawn.filter(({ from, to }) => from !== to);
      return { given, graph: graphFromLinks(nodes, given, { directed }) };
    });
  });

/** Entry [i][j] is the weight with which node i hears node j. */
export function hearingMatrix({ nodes, directed }, given) {
  const matrix = Array.from({ length: nodes }, () => new Array(nodes).fill(0));
  for (const { from, to, weight } of given) {
    matrix[to][from] = weight;
    if (!directed) matrix[from][to] = weight;
  }
  return matrix;
}
