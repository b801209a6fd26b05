import { InputError } from '../errors.js';
import { DEFAULT_SEED, Random } from '../random.js';
import { counted, grouped } from '../text.js';
import { erdosRenyi } from './erdos-renyi.js';
import { complete, exponential, type FixedTopology, grid, line, ring, star } from './fixed-topologies.js';
import { geometric } from './geometric.js';
import { drawConnected, type RandomTopology } from './random-graph.js';
import { smallWorld } from './small-world.js';
import type { Graph } from './types.js';

export const TOPOLOGIES = [
  'ring',
  'line',
  'star',
  'complete',
  'grid',
  'geometric',
  'erdos-renyi',
  'small-world',
  'exponential',
] as const;

export type Topology = (typeof TOPOLOGIES)[number];

/** The rows of a graph this large take half a gigabyte. */
const MAX_LINKS = 20_000_000;

const FAMILIES: Record<Topology, FixedTopology | RandomTopology> = {
  ring,
  line,
  star,
  complete,
  grid,
  geometric,
  'erdos-renyi': erdosRenyi,
  'small-world': smallWorld,
  exponential,
};

/** Only the random topologies take a degree. The others ignore `degree` and `seed`. */
export function takesDegree(topology: Topology): boolean {
  return 'draw' in FAMILIES[topology];
}

/** A connected graph with links of weight 1. `notices` say where it departs from what was asked for. */
export function buildGraph(
  topology: Topology,
  { nodes, degree, seed }: { nodes: number; degree?: number; seed: number },
): { graph: Graph; notices: string[] } {
  if (!Number.isInteger(nodes) || nodes < 1) {
    throw new InputError(`--nodes ${nodes} makes no graph. Give a whole number, 1 or more.`);
  }
  const family = FAMILIES[topology];
  if (!('draw' in family)) {
    refuseTooLarge(topology, nodes, family.links(nodes));
    return { graph: family.build(nodes), notices: [] };
  }

  if (degree !== undefined) refuseTooSparse(nodes, degree);
  const links = Math.round((nodes * Math.min(nodes - 1, degree ?? family.defaultDegree(nodes))) / 2);
  refuseTooLarge(topology, nodes, links);
  const { graph, notices } = drawConnected(family, { nodes, links }, new Random(seed, 'graph'));
  if (degree !== undefined && degree > nodes - 1) {
    notices.push(
      `--degree ${degree} was lowered to ${nodes - 1}, the most that ${counted(nodes, 'node')} can have.`,
    );
  }
  return { graph, notices };
}

/** A connected graph, the same that a run with this topology, degree and seed would have. */
export function createGraph(
  topology: Topology,
  options: { nodes: number; degree?: number; seed?: number },
): Graph {
  if (!TOPOLOGIES.includes(topology))
    throw new InputError(`There is no topology ${topology}. Choose one of ${TOPOLOGIES.join(', ')}.`);
  return buildGraph(topology, { ...options, seed: options.seed ?? DEFAULT_SEED }).graph;
}

/** Draws the graph of one round, for a run that draws a random topology afresh for each. */
export function redrawnGraph(
  topology: Topology,
  request: { nodes: number; degree?: number; seed: number },
  round: number,
): Graph {
  const seed = new Random(request.seed, 'redrawn graph', round).integer(2 ** 31);
  return buildGraph(topology, { ...request, seed }).graph;
}

/** The sparsest connected graph is a tree, with V − 1 links. */
function refuseTooSparse(nodes: number, degree: number): void {
  if (degree >= (2 * (nodes - 1)) / nodes) return;
  const enough = Math.ceil((200 * (nodes - 1)) / nodes) / 100;
  throw new InputError(
    `--degree ${degree} gives too few links to connect ${counted(nodes, 'node')}. Use ${enough} or more.`,
  );
}

function refuseTooLarge(topology: Topology, nodes: number, links: number): void {
  if (links <= MAX_LINKS) return;
  throw new InputError(
    `--topology ${topology} on ${counted(nodes, 'node')} has ${counted(links, 'link')}, and the limit is ` +
      `${grouped(MAX_LINKS)}. Use fewer --nodes or a ${takesDegree(topology) ? 'lower --degree' : 'sparser topology'}.`,
  );
}
