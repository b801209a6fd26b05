import type { Graph, Links } from './types.js';

/**
 * A graph's links with the nodes renumbered in breadth-first order. Neighbours then lie close together in memory, which
 * makes a pass over a large graph several times quicker. Each row keeps its links in their old order.
 */
export interface Renumbered extends Links {
  /** The old number of each node. */
  readonly order: Int32Array;
  /** The new number of each node. */
  readonly rankOf: Int32Array;
  /** How many nodes the search from node 0 reached. They come first. */
  readonly reached: number;
}

const known = new WeakMap<Graph, Renumbered>();

/** The answer is kept, since both the spectrum and the placement need it. */
export function renumbered(graph: Graph): Renumbered {
  const answer = known.get(graph) ?? renumber(graph);
  known.set(graph, answer);
  return answer;
}

function renumber({ nodes, offsets: oldOffsets, neighbours: oldNeighbours }: Graph): Renumbered {
  const order = new Int32Array(nodes);
  const rankOf = new Int32Array(nodes).fill(-1);
  const offsets = new Int32Array(nodes + 1);
  const neighbours = new Int32Array(oldNeighbours.length);
  let reached = 0;
  for (let first = 0, found = 0, root = 0; first < nodes; ) {
    if (first === found) {
      reached ||= found;
      while (rankOf[root] >= 0) root++;
      rankOf[root] = found;
      order[found++] = root;
    }
    // A whole level's rows are fetched before any is looked at, so that the waits for memory overlap.
    const end = found;
    for (let rank = first; rank < end; rank++)
      offsets[rank + 1] = offsets[rank] + oldOffsets[order[rank] + 1] - oldOffsets[order[rank]];
    for (let rank = first; rank < end; rank++) {
      const shift = oldOffsets[order[rank]] - offsets[rank];
      for (let link = offsets[rank]; link < offsets[rank + 1]; link++)
        neighbours[link] = oldNeighbours[link + shift];
    }
    for (let link = offsets[first]; link < offsets[end]; link++) {
      const node = neighbours[link];
      if (rankOf[node] < 0) {
        rankOf[node] = found;
        order[found++] = node;
      }
      neighbours[link] = rankOf[node];
    }
    first = end;
  }
  return { nodes, offsets, neighbours, order, rankOf, reached: reached || nodes };
}

/** values[places[0]], values[places[1]], … */
export function picked<T extends Int32Array | Float64Array>(values: T, places: Int32Array, into: T): T {
  for (let i = 0; i < places.length; i++) into[i] = values[places[i]];
  return into;
}
