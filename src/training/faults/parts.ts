// The nodes that can still reach each other form a network of their own, numbered from 0.

import type { Job } from '../../cluster/job.js';
import { rowsOfNode, shardsOf } from '../../data/partition.js';
import { connectedParts } from '../../graph/components.js';
import { type Graph, subgraph } from '../../graph/graph.js';
import { spanningTree } from '../../graph/spanning-tree.js';
import { laplacianExtremes } from '../../graph/spectrum.js';
import { networkOf } from '../network.js';
import { planJob } from '../plan.js';
import type { Stage } from '../stage.js';

/** The largest first. */
export function partsOf(graph: Graph, present: Int32Array): Int32Array[] {
  if (present.length === graph.nodes) return [present];
  return connectedParts(subgraph(graph, present))
    .map((part) => part.map((place) => present[place]))
    .sort((a, b) => b.length - a.length);
}

export function shardsOfPart(shards: Job['shards'], nodes: Int32Array): Job['shards'] {
  if (nodes.length === shards.offsets.length - 1) return shards;
  return shardsOf(Array.from(nodes, (node) => rowsOfNode(shards, node)));
}

export function jobOfPart({ order: { settings, network }, material, plan }: Stage, nodes: Int32Array): Job {
  if (nodes.length === network.graph.nodes) return plan.job;
  const own = networkOf(subgraph(network.graph, nodes));
  const tree = network.tree && spanningTree(own.graph);
  const shards = shardsOfPart(material.shards, nodes);
  return planJob(settings, { ...own, tree }, laplacianExtremes(own.graph), { ...material, shards }).job;
}
