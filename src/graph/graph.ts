import { placeIn } from '../arrays.js';
import { InputError } from '../errors.js';
import { counted } from '../text.js';
import { graphFromPairs, Pairs, rowPairs } from './pairs.js';
import type { Graph, Link } from './types.js';

export const SPEEDS = ['latency', 'bandwidth'] as const;
export type Speed = (typeof SPEEDS)[number];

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
  const timed: Link[] = [];
  for (const link of links) {
    checkLink(link, nodes);
    pairs.add(link.from, link.to);
    weights.push(link.weight);
    if (SPEEDS.some((name) => link[name] !== undefined)) timed.push(link);
  }
  const graph = graphFromPairs(nodes, pairs, { ...options, weights });
  refuseRepeats(graph);
  return timed.length > 0 ? withSpeeds(graph, timed) : graph;
}

function withSpeeds(graph: Graph, links: readonly Link[]): Graph {
  const [latency, bandwidth] = SPEEDS.map((name) => {
    const values = new Float64Array(graph.neighbours.length).fill(Number.NaN);
    for (const { from, to, [name]: value = Number.NaN } of links) {
      values[linkBetween(graph, from, to)] = value;
      if (!graph.directed) values[linkBetween(graph, to, from)] = value;
    }
    return values;
  });
  return { ...graph, latency, bandwidth };
}

/** The place in `neighbours` of the link over which `to` hears `from`. There must be one. */
export function linkBetween({ offsets, neighbours }: Graph, from: number, to: number): number {
  return placeIn(neighbours, from, offsets[to], offsets[to + 1]);
}

/** One direction of a link, with its place in the graph's `neighbours`. */
export interface PlacedLink {
  readonly index: number;
  readonly from: number;
  readonly to: number;
}

/** For each of these nodes, the links that it hears over. */
export function linksTo({ offsets, neighbours }: Graph, nodes: Int32Array): PlacedLink[][] {
  return Array.from(nodes, (to) =>
    Array.from(neighbours.subarray(offsets[to], offsets[to + 1]), (from, k) => ({
      index: offsets[to] + k,
      from,
      to,
    })),
  );
}

/** For each of these nodes, the links that it sends over, in the order of their hearers. */
export function linksFrom(graph: Graph, nodes: Int32Array): PlacedLink[][] {
  return linksTo(reversed(graph), nodes).map((turned) =>
    turned.map(({ from: to, to: from }) => ({ index: linkBetween(graph, from, to), from, to })),
  );
}

/** Every link once. An undirected link runs from its lower-numbered node. */
export function* linksOf(graph: Graph): Iterable<Link> {
  const { nodes, directed, offsets, neighbours, weights } = reversed(graph);
  for (let from = 0; from < nodes; from++) {
    for (let k = offsets[from]; k < offsets[from + 1]; k++) {
      if (!directed && from > neighbours[k]) continue;
      const link = { from, to: neighbours[k], weight: weights[k] };
      yield graph.latency || graph.bandwidth ? { ...link, ...speedsOf(graph, link) } : link;
    }
  }
}

function speedsOf(graph: Graph, { from, to }: Link): Pick<Link, Speed> {
  const link = linkBetween(graph, from, to);
  const values = SPEEDS.map((name) => [name, graph[name]?.[link] ?? Number.NaN] as const);
  return Object.fromEntries(values.filter(([, value]) => !Number.isNaN(value)));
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
export function subgraph(graph: Graph, nodes: Int32Array): Graph {
  const { directed, offsets, neighbours, weights, latency, bandwidth } = graph;
  const placeOf = new Map(Array.from(nodes, (node, place) => [node, place]));
  const kept: number[] = [];
  const ends = nodes.map((node) => {
    for (let k = offsets[node]; k < offsets[node + 1]; k++) if (placeOf.has(neighbours[k])) kept.push(k);
    return kept.length;
  });
  const keptOf = (values: Float64Array): Float64Array => Float64Array.from(kept, (k) => values[k]);
  return {
    nodes: nodes.length,
    directed,
    offsets: Int32Array.from([0, ...ends]),
    neighbours: Int32Array.from(kept, (k) => placeOf.get(neighbours[k]) as number),
    weights: keptOf(weights),
    ...(latency && { latency: keptOf(latency) }),
    ...(bandwidth && { bandwidth: keptOf(bandwidth) }),
  };
}

function checkLink({ from, to, weight, latency = 0, bandwidth = 1 }: Link, nodes: number): void {
  const refusal = (problem: string): InputError =>
    new InputError(`The link from ${from} to ${to} ${problem}`);
  if (!isNode(from, nodes) || !isNode(to, nodes)) {
    throw refusal(`leaves the graph. Number the nodes from 0 to ${nodes - 1}.`);
  }
  if (from === to) throw refusal('joins a node to itself. Remove it.');
  if (!Number.isFinite(weight) || weight <= 0) throw refusal(`has weight ${weight}. Give a number above 0.`);
  if (!Number.isFinite(latency) || latency < 0)
    throw refusal(`has latency ${latency}. Give seconds, 0 or more.`);
  if (!(bandwidth >= 1)) throw refusal(`has bandwidth ${bandwidth}. Give bits a second, 1 or more.`);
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
