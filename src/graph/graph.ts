import { InputError } from '../errors.js';
import { counted } from '../text.js';
import { graphFromPairs, Pairs, rowPairs } from './pairs.js';
import type { Graph, Link } from './types.js';

/** Builds a graph from its links, in any order and each given once. */
export function graphFromLinks(
  nodes: number,
  links: Iterable<Link>,
  options: { directed?: boolean; positions?: Float64Array } = {},
): Graph {
  if (!Number.isInteger(nodes) || nodes < 1) {
    throw new InputError(`A graph cannot have ${nodes} nodes. Give a whole number, 1 or more.`);
  }
  if (options.positions && options.positions.length !== 2 * nodes) {
    throw new InputError(
      `The positions of ${counted(nodes, 'node')} hold ${counted(options.positions.length, 'number')}. ` +
        'Give an x and a y for each node.',
    );
  }
  const pairs = new Pairs();
  const weights: number[] = [];
  for (const link of links) {
    checkLink(link, nodes);
    pairs.add(link.from, link.to);
    weights.push(link.weight);
  }
  const graph = graphFromPairs(nodes, pairs, { ...options, weights });
  refuseRepeats(graph);
  return graph;
}

/** Every link once. An undirected link runs from its lower-numbered node. */
export function* linksOf(graph: Graph): Iterable<Link> {
  const { nodes, directed, offsets, neighbours, weights } = reversed(graph);
  for (let from = 0; from < nodes; from++) {
    for (let k = offsets[from]; k < offsets[from + 1]; k++) {
      if (directed || from < neighbours[k]) yield { from, to: neighbours[k], weight: weights[k] };
    }
  }
}

export function linkCount({ directed, neighbours }: Graph): number {
  return directed ? neighbours.length : neighbours.length / 2;
}

/** For each node, the total weight of the links that it hears over. */
export function weightedDegrees({ nodes, offsets, weights }: Graph): Float64Array {
  const degrees = new Float64Array(nodes);
  for (let node = 0; node < nodes; node++) {
    for (let k = offsets[node]; k < offsets[node + 1]; k++) degrees[node] += weights[k];
  }
  return degrees;
}

/** The graph with new weights. `weigh` is given a link's weight, and the larger weighted degree of its two ends. */
export function reweighted(graph: Graph, weigh: (weight: number, degree: number) => number): Graph {
  const { nodes, offsets, neighbours } = graph;
  const degrees = weightedDegrees(graph);
  const weights = Float64Array.from(graph.weights);
  for (let node = 0; node < nodes; node++) {
    for (let link = offsets[node]; link < offsets[node + 1]; link++)
      weights[link] = weigh(weights[link], Math.max(degrees[node], degrees[neighbours[link]]));
  }
  return { ...graph, weights };
}

/** The graph with every link turned round, so that row i lists the nodes that hear node i. */
export function reversed(graph: Graph): Graph {
  if (!graph.directed) return graph;
  return graphFromPairs(graph.nodes, rowPairs(graph), graph);
}

/** The links among some nodes, given in ascending order, which are numbered by their places in that list. */
export function subgraph({ directed, offsets, neighbours, weights }: Graph, nodes: Int32Array): Graph {
  const placeOf = new Map(Array.from(nodes, (node, place) => [node, place]));
  const kept: number[] = [];
  const ends = nodes.map((node) => {
    for (let k = offsets[node]; k < offsets[node + 1]; k++) if (placeOf.has(neighbours[k])) kept.push(k);
    return kept.length;
  });
  return {
    nodes: nodes.length,
    directed,
    offsets: Int32Array.from([0, ...ends]),
    neighbours: Int32Array.from(kept, (k) => placeOf.get(neighbours[k]) as number),
    weights: Float64Array.from(kept, (k) => weights[k]),
  };
}

function checkLink({ from, to, weight }: Link, nodes: number): void {
  const refusal = (problem: string): InputError =>
    new InputError(`The link from ${from} to ${to} ${problem}`);
  if (!isNode(from, nodes) || !isNode(to, nodes)) {
    throw refusal(`leaves the graph. Number the nodes from 0 to ${nodes - 1}.`);
  }
  if (from === to) throw refusal('joins a node to itself. Remove it.');
  if (!Number.isFinite(weight) || weight <= 0) throw refusal(`has weight ${weight}. Give a number above 0.`);
}

function isNode(node: number, nodes: number): boolean {
  return Number.isInteger(node) && node >= 0 && node < nodes;
}

function refuseRepeats({ nodes, offsets, neighbours }: Graph): void {
  for (let node = 0; node < nodes; node++) {
    for (let k = offsets[node] + 1; k < offsets[node + 1]; k++) {
      if (neighbours[k] === neighbours[k - 1]) {
        throw new InputError(`The link from ${neighbours[k]} to ${node} is given twice. Give it once.`);
      }
    }
  }
}
