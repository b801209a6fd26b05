import { existsSync } from 'node:fs';
import { sharedCopy } from '../arrays.js';
import { InputError } from '../errors.js';
import { requireConnected } from '../graph/components.js';
import { readNumberedGraph } from '../graph/edge-list.js';
import { graphFromLinks, linksOf, weightedDegrees } from '../graph/graph.js';
import { type SpanningTree, spanningTree } from '../graph/spanning-tree.js';
import { buildGraph, TOPOLOGIES, type Topology, takesDegree } from '../graph/topologies.js';
import type { Graph } from '../graph/types.js';
import type { Logger } from '../logger.js';
import type { Hooks } from '../options/hooks.js';
import type { CommonOptions } from '../options/options.js';
import { rowSolver } from '../solvers/catalogue.js';
import { counted, quoted } from '../text.js';

export interface Network {
  readonly graph: Graph;
  /** d_max, the largest weighted degree. */
  readonly maxDegree: number;
  /** The mean degree asked of a random graph. */
  readonly degree?: number;
  /** For solvers that send along one. */
  readonly tree?: SpanningTree;
}

interface NetworkRequest {
  readonly topology: string;
  readonly ownGraph?: Graph;
  readonly nodes: number;
  readonly seed: number;
  readonly degree?: number;
  readonly defaultDegree?: number;
  readonly redraw?: boolean;
}

/** The graph that the user gave as a file or an object, checked. A named topology gives none. */
export async function ownGraphOf(
  topology: string | Graph | undefined,
  nodes?: number,
  logger?: Logger,
): Promise<Graph | undefined> {
  if (topology === undefined || isTopology(topology)) return undefined;
  if (typeof topology !== 'string') {
    const graph = graphFromLinks(topology.nodes, linksOf(topology), topology);
    if (nodes !== undefined && nodes !== graph.nodes) {
      throw new InputError(`The graph has ${graph.nodes} nodes, and --nodes is ${nodes}. Leave --nodes out.`);
    }
    requireConnected(graph, 'The graph');
    return graph;
  }
  if (!existsSync(topology)) {
    throw new InputError(
      `--topology ${quoted(topology)} is neither a file nor one of ${TOPOLOGIES.join(', ')}.`,
    );
  }
  const { graph, first } = await readNumberedGraph(topology, nodes);
  requireConnected(graph, topology, first);
  if (first > 0)
    logger?.info(
      `${topology} counts nodes from 1, but flags and results count from 0: its node 1 is their node 0.`,
    );
  return graph;
}

/** The user's own graph, if any, and the nodes that the files are to make. On a host, `--nodes` counts only its own. */
export async function givenNetwork(
  { topology, nodes }: Pick<CommonOptions, 'topology' | 'nodes'>,
  { hosts, logger }: Hooks,
): Promise<{ ownGraph?: Graph; nodes?: number }> {
  const ownGraph = await ownGraphOf(topology, hosts ? undefined : nodes, logger);
  return { ownGraph, nodes: hosts ? nodes : (ownGraph?.nodes ?? nodes) };
}

export function requireNodes(ownGraph: Graph | undefined, nodes: number): void {
  if (!ownGraph || ownGraph.nodes === nodes) return;
  throw new InputError(
    `--topology has ${counted(ownGraph.nodes, 'node')}, and the hosts have ${nodes} between them. Make them agree.`,
  );
}

export function buildNetwork(request: NetworkRequest, logger?: Logger): Network {
  const { topology, ownGraph, nodes, seed } = request;
  const random = isTopology(topology) && takesDegree(topology);
  if (request.degree !== undefined && !random)
    logger?.warn(`--degree has no effect on --topology ${topology}.`);
  if (request.redraw && !random) {
    throw new InputError(
      `--redraw needs a random --topology, since any other has only one form. Use ${TOPOLOGIES.filter(takesDegree).join(', ')}.`,
    );
  }
  if (ownGraph) return networkOf(ownGraph);

  const degree = random ? (request.degree ?? request.defaultDegree) : undefined;
  const { graph, notices } = buildGraph(topology as Topology, { nodes, degree, seed });
  for (const notice of notices) logger?.info(notice);
  return networkOf(graph, degree);
}

export function isTopology(name: unknown): name is Topology {
  return (TOPOLOGIES as readonly unknown[]).includes(name);
}

/** The network with its spanning tree, if the solver sends along one. */
export function withTreeFor(solver: string, network: Network): Network {
  return { ...network, tree: rowSolver(solver).usesTree ? spanningTree(network.graph) : undefined };
}

export function networkOf(graph: Graph, degree?: number): Network {
  const [offsets, neighbours] = [graph.offsets, graph.neighbours].map(sharedCopy);
  return {
    graph: { ...graph, offsets, neighbours, weights: sharedCopy(graph.weights) },
    maxDegree: weightedDegrees(graph).reduce((a, b) => Math.max(a, b), 0),
    degree,
  };
}
