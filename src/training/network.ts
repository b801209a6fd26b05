import { existsSync } from 'node:fs';
import { sharedCopy } from '../arrays.js';
import { InputError } from '../errors.js';
import { requireConnected } from '../graph/components.js';
import { type Graph, weightedDegrees } from '../graph/graph.js';
import { buildGraph, TOPOLOGIES, type Topology, takesDegree } from '../graph/topologies.js';
import { quoted } from '../text.js';
import type { Logger } from './hooks.js';

export interface Network {
  readonly graph: Graph;
  /** d_max, the largest weighted degree. */
  readonly maxDegree: number;
  /** The mean degree asked of a random graph. */
  readonly degree?: number;
}

interface NetworkRequest {
  readonly topology: string;
  readonly seed: number;
  /** As the user gave them. */
  readonly nodes?: number;
  readonly degree?: number;
  readonly defaultNodes: number;
  readonly defaultDegree?: number;
}

export async function buildNetwork(request: NetworkRequest, logger?: Logger): Promise<Network> {
  const { topology, seed } = request;
  const random = isTopology(topology) && takesDegree(topology);
  if (request.degree !== undefined && !random)
    logger?.warn(`--degree has no effect on --topology ${topology}.`);
  if (!isTopology(topology)) return networkOf(await readGraph(topology, request.nodes));

  const nodes = request.nodes ?? request.defaultNodes;
  const degree = random ? (request.degree ?? request.defaultDegree) : undefined;
  const { graph, notices } = buildGraph(topology, { nodes, degree, seed });
  for (const notice of notices) logger?.info(notice);
  return networkOf(graph, degree);
}

function isTopology(name: string): name is Topology {
  return (TOPOLOGIES as readonly string[]).includes(name);
}

async function readGraph(path: string, nodes?: number): Promise<Graph> {
  if (!existsSync(path)) {
    throw new InputError(`--topology ${quoted(path)} is neither a file nor one of ${TOPOLOGIES.join(', ')}.`);
  }
  const { readEdgeList } = await import('../graph/edge-list.js');
  const graph = await readEdgeList(path, { nodes });
  requireConnected(graph, path);
  return graph;
}

function networkOf(graph: Graph, degree?: number): Network {
  const [offsets, neighbours] = [graph.offsets, graph.neighbours].map(sharedCopy);
  return {
    graph: { ...graph, offsets, neighbours, weights: sharedCopy(graph.weights) },
    maxDegree: weightedDegrees(graph).reduce((a, b) => Math.max(a, b), 0),
    degree,
  };
}
