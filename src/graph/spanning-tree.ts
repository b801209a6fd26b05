import { sharedCopy } from '../arrays.js';
import { breadthFirst } from './components.js';
import type { Graph } from './types.js';

export interface SpanningTree {
  readonly root: number;
  /** Hops from the root to the farthest node. */
  readonly depth: number;
  /** The root's parent is −1. */
  readonly parent: Int32Array;
  /** Lists the nodes depth first, each after its children. The child with the most descendants comes first. */
  readonly order: Int32Array;
}

/** Searches for a central root try every node up to this many links walked, and a few candidates beyond. */
const SEARCH_BUDGET = 200_000;
const LEAST_CANDIDATES = 8;

/** A tree of shortest paths from a node at or near the centre of a connected, undirected graph. */
export function spanningTree(graph: Graph): SpanningTree {
  const root = centreOf(graph);
  const { order: nearestFirst, parent, depth } = breadthFirst(graph, root);
  const size = new Int32Array(graph.nodes).fill(1);
  for (let rank = graph.nodes - 1; rank > 0; rank--)
    size[parent[nearestFirst[rank]]] += size[nearestFirst[rank]];

  // Each subtree takes a stretch of the order, which its children's stretches fill from the left.
  const order = new Int32Array(graph.nodes);
  const nextFree = new Int32Array(graph.nodes);
  for (const node of nearestFirst.toSorted((a, b) => size[b] - size[a] || a - b)) {
    if (node !== root) {
      nextFree[node] = nextFree[parent[node]];
      nextFree[parent[node]] += size[node];
    }
    order[nextFree[node] + size[node] - 1] = node;
  }
  return {
    root,
    depth: depth[nearestFirst[graph.nodes - 1]],
    parent: sharedCopy(parent),
    order: sharedCopy(order),
  };
}

/** Each search bounds every node's eccentricity from below, so only nodes that could still be better are tried. */
function centreOf(graph: Graph): number {
  const lowerBound = new Int32Array(graph.nodes);
  const search = (from: number): { eccentricity: number; farthest: number } => {
    const { order, depth } = breadthFirst(graph, from);
    const farthest = order[order.length - 1];
    const eccentricity = depth[farthest];
    depth.forEach((hops, node) => {
      lowerBound[node] = Math.max(lowerBound[node], hops, eccentricity - hops);
    });
    return { eccentricity, farthest };
  };

  let best = { node: 0, eccentricity: Infinity };
  const candidates = Math.max(LEAST_CANDIDATES, SEARCH_BUDGET / (graph.neighbours.length + 1));
  for (let tried = 0; tried < candidates; tried++) {
    const node = lowerBound.indexOf(lowerBound.reduce((a, b) => Math.min(a, b)));
    if (lowerBound[node] >= best.eccentricity) break;
    const { eccentricity, farthest } = search(node);
    if (eccentricity < best.eccentricity) best = { node, eccentricity };
    search(farthest);
  }
  return best.node;
}

/**
 * Chooses the buffer in which each node's children's sums gather, in a depth-first sum up the tree. A first child
 * hands its own buffer on to its parent, so at most log₂ V + 1 are ever in use.
 */
export function gatheringBuffers({ order, parent, root }: SpanningTree): {
  bufferOf: Int32Array;
  firstChild: Int32Array;
} {
  const firstChild = new Int32Array(order.length).fill(-1);
  for (const node of order)
    if (node !== root && firstChild[parent[node]] < 0) firstChild[parent[node]] = node;
  const bufferOf = new Int32Array(order.length);
  for (const node of order.toReversed().subarray(1)) {
    const opensAnother = firstChild[parent[node]] !== node && firstChild[node] >= 0;
    bufferOf[node] = bufferOf[parent[node]] + Number(opensAnother);
  }
  return { bufferOf, firstChild };
}

export function buffersNeeded(tree: SpanningTree): number {
  return 1 + gatheringBuffers(tree).bufferOf.reduce((a, b) => Math.max(a, b));
}
