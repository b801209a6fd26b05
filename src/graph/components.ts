import { sequence } from '../arrays.js';
import { InputError } from '../errors.js';
import { grouped, nodeRanges } from '../text.js';
import { reversed } from './graph.js';
import type { Graph, Links } from './types.js';

const PARTS_NAMED = 5;
const RANGES_NAMED = 4;

/** Refuses a graph in which some node never hears of another. `name` opens the message, which counts nodes from `first`. */
export function requireConnected(graph: Graph, name: string, first = 0): void {
  const parts = connectedParts(graph);
  if (parts.length === 1) return;
  const renumbered = parts.slice(0, PARTS_NAMED).map((part) => part.map((node) => node + first));
  const named = renumbered.map((part) => `{${nodeRanges(part, RANGES_NAMED)}}`);
  const unnamed = parts.length - named.length;
  const last = unnamed > 0 ? `${grouped(unnamed)} more` : named.pop();
  const cause = `its nodes fall into ${grouped(parts.length)} parts, ${named.join(', ')} and ${last}`;
  throw new InputError(
    graph.directed
      ? `${name} is not strongly connected: ${cause}. Add links so that every part can reach every other.`
      : `${name} is not connected: ${cause}. Add links that join the parts.`,
  );
}

/**
 * The sets of nodes that can all reach each other, each in ascending order and listed by its lowest
 * node. For a directed graph this is Kosaraju's algorithm.
 */
export function connectedParts(graph: Graph): Int32Array[] {
  const roots = graph.directed ? finishingOrder(reversed(graph)).reverse() : sequence(graph.nodes);
  const search = new Search(graph);
  const parts: Int32Array[] = [];
  for (const root of roots) {
    if (search.depth[root] < 0) parts.push(search.from(root).sort());
  }
  return parts.sort((a, b) => a[0] - b[0]);
}

/**
 * A tree of shortest paths, in which each parent hears its children. The root's parent is −1. A node
 * out of reach is left out of `order`, and has parent and depth −1.
 */
export function breadthFirst(
  graph: Links,
  root: number,
): { order: Int32Array; parent: Int32Array; depth: Int32Array } {
  const search = new Search(graph);
  return { order: search.from(root), parent: search.parent, depth: search.depth };
}

/** Breadth-first searches, of which each passes over the nodes that earlier ones reached. */
class Search {
  readonly parent: Int32Array;
  readonly depth: Int32Array;
  readonly #graph: Links;
  readonly #queue: Int32Array;

  constructor(graph: Links) {
    this.#graph = graph;
    this.#queue = new Int32Array(graph.nodes);
    this.parent = new Int32Array(graph.nodes).fill(-1);
    this.depth = new Int32Array(graph.nodes).fill(-1);
  }

  /** The nodes newly reached, nearest first. */
  from(root: number): Int32Array {
    const { offsets, neighbours } = this.#graph;
    const { parent, depth } = this;
    const queue = this.#queue;
    let reached = 0;
    queue[reached++] = root;
    depth[root] = 0;
    for (let head = 0; head < reached; head++) {
      const node = queue[head];
      for (let k = offsets[node]; k < offsets[node + 1]; k++) {
        const neighbour = neighbours[k];
        if (depth[neighbour] >= 0) continue;
        parent[neighbour] = node;
        depth[neighbour] = depth[node] + 1;
        queue[reached++] = neighbour;
      }
    }
    return queue.slice(0, reached);
  }
}

/** The order in which a depth-first search leaves the nodes. Recursion would overflow on a long path. */
function finishingOrder({ nodes, offsets, neighbours }: Graph): Int32Array {
  const order = new Int32Array(nodes);
  const entered = new Uint8Array(nodes);
  const nextLink = offsets.slice();
  const path: number[] = [];
  const enter = (node: number): void => {
    if (!entered[node]) path.push(node);
    entered[node] = 1;
  };
  let finished = 0;
  for (let root = 0; root < nodes; root++) {
    enter(root);
    while (path.length > 0) {
      const node = path[path.length - 1];
      if (nextLink[node] < offsets[node + 1]) {
        enter(neighbours[nextLink[node]++]);
      } else {
        order[finished++] = node;
        path.pop();
      }
    }
  }
  return order;
}
