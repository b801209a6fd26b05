import type { Links } from './types.js';

/**
 * The fewest nodes whose removal would cut an undirected graph, or V − 1 if it is complete. Returns nothing if that
 * could take more than `mostSteps`. A least cut either spares a node of least degree, or parts two of its neighbours
 * (Esfahanian and Hakimi, 1984).
 */
export function vertexConnectivity(graph: Links, mostSteps = Infinity): number | undefined {
  const { nodes, offsets, neighbours } = graph;
  const around = (node: number): Int32Array => neighbours.subarray(offsets[node], offsets[node + 1]);
  let start = 0;
  for (let node = 1; node < nodes; node++) if (around(node).length < around(start).length) start = node;
  let least = around(start).length;
  if (least === nodes - 1) return least;
  if ((nodes + least ** 2 / 2) * least * (neighbours.length + nodes) > mostSteps) return undefined;

  const consider = (from: number, to: number): void => {
    if (from !== to && !around(from).includes(to)) least = disjointPaths(graph, from, to, least);
  };
  for (let node = 0; node < nodes; node++) consider(start, node);
  for (const from of around(start)) for (const to of around(start)) if (from < to) consider(from, to);
  return least;
}

export type Pair = readonly [lower: number, higher: number];

/**
 * At most `cut` × V links that are as hard to cut as the whole graph, up to `cut` nodes: a breadth-first forest, then
 * one of the links that are left, and so on (Cheriyan, Kao and Thurimella, 1993).
 */
export function sparseCertificate({ nodes, offsets, neighbours }: Links, cut: number): Pair[] {
  const pairs = new Map<number, Pair>();
  for (let forest = 0; forest < cut; forest++) {
    const isReached = new Uint8Array(nodes);
    for (let root = 0; root < nodes; root++) {
      const queue = isReached[root] ? [] : [root];
      isReached[root] = 1;
      for (const node of queue) {
        for (const other of neighbours.subarray(offsets[node], offsets[node + 1])) {
          const key = Math.min(node, other) * nodes + Math.max(node, other);
          if (isReached[other] || pairs.has(key)) continue;
          isReached[other] = 1;
          pairs.set(key, [Math.min(node, other), Math.max(node, other)]);
          queue.push(other);
        }
      }
    }
  }
  return [...pairs.values()];
}

const NONE = -1;

/**
 * Counts, up to `most`, the paths between two nodes that share no other, by augmenting a flow. Each node v has a way
 * in, 2v, and a way out, 2v + 1, and one path can pass between them.
 */
function disjointPaths(
  { nodes, offsets, neighbours }: Links,
  from: number,
  to: number,
  most: number,
): number {
  const before = new Int32Array(nodes).fill(NONE);
  const [source, sink] = [2 * from + 1, 2 * to];
  for (let paths = 0; paths < most; paths++) {
    const reachedFrom = new Int32Array(2 * nodes).fill(NONE).fill(source, source - 1, source + 1);
    const queue = [source];
    for (let i = 0; i < queue.length && reachedFrom[sink] === NONE; i++) {
      const [way, node] = [queue[i], queue[i] >> 1];
      const reach = (next: number): void => {
        if (reachedFrom[next] !== NONE) return;
        reachedFrom[next] = way;
        queue.push(next);
      };
      // A node that a path has taken can be left only by undoing a step of that path.
      if (way % 2 === 0) reach(before[node] === NONE ? way + 1 : 2 * before[node] + 1);
      else {
        if (before[node] !== NONE) reach(way - 1);
        for (let link = offsets[node]; link < offsets[node + 1]; link++) reach(2 * neighbours[link]);
      }
    }
    if (reachedFrom[sink] === NONE) return paths;
    for (let way = sink; way !== source; way = reachedFrom[way]) {
      if (way % 2 === 0) before[way >> 1] = reachedFrom[way] === way + 1 ? NONE : reachedFrom[way] >> 1;
    }
  }
  return most;
}
