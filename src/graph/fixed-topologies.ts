import { circleLayout, gridLayout, starLayout } from './layouts.js';
import { graphFromPairs, Pairs } from './pairs.js';
import type { Graph } from './types.js';

/** A topology that the number of nodes settles. */
export interface FixedTopology {
  /** How many links `build` would make, so that a graph too large is refused before it fills memory. */
  links(nodes: number): number;
  build(nodes: number): Graph;
}

export const ring: FixedTopology = {
  links: (nodes) => (nodes > 2 ? nodes : nodes - 1),
  build(nodes) {
    const pairs = latticePairs(nodes, nodes);
    if (nodes > 2) pairs.add(nodes - 1, 0);
    return graphFromPairs(nodes, pairs, { positions: circleLayout(nodes) });
  },
};

export const line: FixedTopology = {
  links: (nodes) => nodes - 1,
  build: (nodes) => lattice(nodes, nodes),
};

export const star: FixedTopology = {
  links: (nodes) => nodes - 1,
  build(nodes) {
    const pairs = new Pairs(star.links(nodes));
    for (let leaf = 1; leaf < nodes; leaf++) pairs.add(0, leaf);
    return graphFromPairs(nodes, pairs, { positions: starLayout(nodes) });
  },
};

export const complete: FixedTopology = {
  links: (nodes) => (nodes * (nodes - 1)) / 2,
  build(nodes) {
    const pairs = new Pairs(complete.links(nodes));
    for (let from = 0; from < nodes; from++) {
      for (let to = from + 1; to < nodes; to++) pairs.add(from, to);
    }
    return graphFromPairs(nodes, pairs, { positions: circleLayout(nodes) });
  },
};

/** The grid is as square as can be. The last row may be short, so a prime number of nodes does not make a line. */
export const grid: FixedTopology = {
  links: (nodes) => 2 * nodes - gridColumns(nodes) - Math.ceil(nodes / gridColumns(nodes)),
  build: (nodes) => lattice(nodes, gridColumns(nodes)),
};

/** Directed: node i sends to i + 1, i + 2, i + 4, … round the ring. */
export const exponential: FixedTopology = {
  links: (nodes) => nodes * Math.ceil(Math.log2(nodes)),
  build(nodes) {
    const pairs = new Pairs(exponential.links(nodes));
    for (let from = 0; from < nodes; from++) {
      for (let hop = 1; hop < nodes; hop *= 2) pairs.add(from, (from + hop) % nodes);
    }
    return graphFromPairs(nodes, pairs, { directed: true, positions: circleLayout(nodes) });
  },
};

function gridColumns(nodes: number): number {
  return Math.ceil(Math.sqrt(nodes));
}

function lattice(nodes: number, columns: number): Graph {
  return graphFromPairs(nodes, latticePairs(nodes, columns), { positions: gridLayout(nodes, columns) });
}

/** Links each node to the one before it in its row and the one before it in its column. */
function latticePairs(nodes: number, columns: number): Pairs {
  const pairs = new Pairs(nodes);
  for (let node = 0; node < nodes; node++) {
    if (node % columns > 0) pairs.add(node - 1, node);
    if (node >= columns) pairs.add(node - columns, node);
  }
  return pairs;
}
