import { sequence, shared } from '../arrays.js';
import { bucketed } from '../graph/buckets.js';
import { picked, renumbered } from '../graph/locality.js';
import type { Graph, Links } from '../graph/types.js';

/** Host h holds the nodes from `starts[h]` up to `starts[h + 1]`. This one is `index`. */
export interface Hosting {
  readonly index: number;
  readonly starts: Int32Array;
}

/** Nodes this close in a sweep can change places and still find their neighbours in cache. */
const NEARBY_NODES = 128;
/** Longer loops over a node's links gain nothing from being foreseen. */
const MOST_DEGREE = 64;

/** Worker w holds the nodes `order[starts[w] … starts[w + 1])`. */
export interface Placement {
  readonly order: Int32Array;
  readonly starts: Int32Array;
  readonly workerOf: Int32Array;
  /** This is absent if all the nodes are on this machine. */
  readonly hosting?: Hosting;
}

export function nodesOf({ order, starts }: Placement, worker: number): Int32Array {
  return order.subarray(starts[worker], starts[worker + 1]);
}

/**
 * Keeps neighbours together and balances `costs`, by halving the network again and again across a
 * breadth-first sweep. Every worker gets a node, while there are enough.
 */
export function placeNodes(graph: Graph, costs: Float64Array, workers: number): Placement {
  const links = renumbered(graph);
  const costsByRank = picked(costs, links.order, new Float64Array(graph.nodes));
  const { order, starts, workerOf } = placeByRank(links, costsByRank, workers);
  return {
    order: picked(links.order, order, shared(Int32Array, graph.nodes)),
    starts,
    workerOf: picked(workerOf, links.rankOf, shared(Int32Array, graph.nodes)),
  };
}

function placeByRank(graph: Links, costs: Float64Array, workers: number): Placement {
  const order = sequence(graph.nodes);
  const starts = new Int32Array(workers + 1).fill(graph.nodes);
  const workerOf = new Int32Array(graph.nodes);
  const waiting = new Uint8Array(graph.nodes);

  const divide = (start: number, end: number, firstWorker: number, count: number): void => {
    const part = order.subarray(start, end);
    // The second sweep sets out from where the first ended, which is an edge of the network.
    // The whole network's first sweep is its numbering.
    if (part.length < graph.nodes) sweep(graph, part, waiting);
    sweep(graph, part.reverse(), waiting);
    if (count === 1) {
      starts[firstWorker] = start;
      for (let i = 0; i < part.length; i++) workerOf[part[i]] = firstWorker;
      groupByDegree(graph, part);
      return;
    }
    const left = count >> 1;
    const balanced = prefixWithShare(part, costs, left / count);
    const cut = start + Math.max(left, Math.min(part.length - (count - left), balanced));
    divide(start, cut, firstWorker, left);
    divide(cut, end, firstWorker + left, count - left);
  };
  divide(0, graph.nodes, 0, Math.min(workers, graph.nodes));

  const placement = { order, starts, workerOf };
  if (workers > 1) groupByReaders(graph, placement);
  return placement;
}

/** Puts `part` in breadth-first order, using only the links inside it. */
function sweep({ offsets, neighbours }: Links, part: Int32Array, waiting: Uint8Array): void {
  const roots = part.slice();
  for (let i = 0; i < roots.length; i++) waiting[roots[i]] = 1;
  for (let next = 0, found = 0, root = 0; next < part.length; next++) {
    if (next === found) {
      while (!waiting[roots[root]]) root++;
      waiting[roots[root]] = 0;
      part[found++] = roots[root];
    }
    for (let link = offsets[part[next]]; link < offsets[part[next] + 1]; link++) {
      if (!waiting[neighbours[link]]) continue;
      waiting[neighbours[link]] = 0;
      part[found++] = neighbours[link];
    }
  }
}

/** A processor predicts the end of a node's loop over its links if the node before had as many. */
function groupByDegree({ offsets }: Links, part: Int32Array): void {
  for (let start = 0; start < part.length; start += NEARBY_NODES) {
    const nodes = part.slice(start, start + NEARBY_NODES);
    const degrees = nodes.map((node) => Math.min(MOST_DEGREE, offsets[node + 1] - offsets[node]));
    picked(nodes, bucketed(degrees, MOST_DEGREE + 1).items, part.subarray(start));
  }
}

function prefixWithShare(part: Int32Array, costs: Float64Array, share: number): number {
  let remaining = share * part.reduce((sum, node) => sum + costs[node], 0);
  let length = 0;
  while (length < part.length && remaining > costs[part[length]] / 2) remaining -= costs[part[length++]];
  return length;
}

/** Nodes that the same workers hear from go side by side, so that their mail is copied in a few long runs. */
function groupByReaders({ nodes, offsets, neighbours }: Links, placement: Placement): void {
  const { order, starts, workerOf } = placement;
  const readers = new Array<string>(nodes).fill('');
  const lastReader = workerOf.slice();
  for (let rank = 0; rank < nodes; rank++) {
    const reader = workerOf[order[rank]];
    for (let link = offsets[order[rank]]; link < offsets[order[rank] + 1]; link++) {
      const sender = neighbours[link];
      if (workerOf[sender] === reader || lastReader[sender] === reader) continue;
      lastReader[sender] = reader;
      readers[sender] += `${reader} `;
    }
  }
  for (let worker = 0; worker + 1 < starts.length; worker++) {
    const own = nodesOf(placement, worker);
    const heard = own
      .filter((node) => readers[node] !== '')
      .sort((a, b) => Number(readers[a] > readers[b]) - Number(readers[a] < readers[b]));
    own.set(own.filter((node) => readers[node] === ''));
    own.set(heard, own.length - heard.length);
  }
}

/** Deals nodes to the workers in turn, so that work done in this order runs side by side. */
export function dealNodes(order: Int32Array, workers: number): Placement {
  const dealt = shared(Int32Array, order.length);
  const starts = new Int32Array(workers + 1);
  const workerOf = shared(Int32Array, order.length);
  for (let worker = 0, rank = 0; worker < workers; starts[++worker] = rank) {
    for (let turn = worker; turn < order.length; turn += workers) {
      dealt[rank++] = order[turn];
      workerOf[order[turn]] = worker;
    }
  }
  return { order: dealt, starts, workerOf };
}
