import type { Random } from '../random.js';
import { counted, grouped } from '../text.js';
import { DisjointSets } from './disjoint-sets.js';
import { graphFromPairs, type Pairs } from './pairs.js';
import type { Graph } from './types.js';

/** A family of random graphs with a given number of links. */
export interface RandomTopology {
  defaultDegree(nodes: number): number;
  draw(nodes: number, links: number, random: Random): Draw;
  /** What `Draw.bridges` are, as the notice calls them. */
  readonly bridgesName: string;
}

/** One graph of the family, connected or not. */
export interface Draw {
  /** The links, with those that matter least at the end. */
  readonly pairs: Pairs;
  readonly positions?: Float64Array;
  /** Merges `parts` into one, and returns the links that did it. */
  bridges(parts: DisjointSets): Pairs;
}

const MOST_DRAWS = 20;
/** All the draws together make about this many links at most, so a large graph is drawn once. */
const REDRAW_BUDGET = 100_000;
/** Stray parts are roughly Poisson in number: after a draw with this many, none will be connected. */
const HOPELESS_PARTS = 10;

/** A connected graph with exactly `links` links, of which there must be at least `nodes` − 1. */
export function drawConnected(
  topology: RandomTopology,
  { nodes, links }: { nodes: number; links: number },
  random: Random,
): { graph: Graph; notices: string[] } {
  const allowedDraws = Math.min(MOST_DRAWS, Math.floor(REDRAW_BUDGET / links));
  for (let draws = 1; ; draws++) {
    const { pairs, positions, bridges } = topology.draw(nodes, links, random);
    const { parts, redundant } = findParts(nodes, pairs);
    if (parts.count === 1) return { graph: graphFromPairs(nodes, pairs, { positions }), notices: [] };
    if (draws < allowedDraws && parts.count < HOPELESS_PARTS) continue;

    const notice =
      `The random graph was not connected after ${counted(draws, 'draw')}, so its ${grouped(parts.count)} ` +
      `parts were joined by ${topology.bridgesName}, ` +
      'in place of as many redundant ones.';
    replaceLast(pairs, redundant, bridges(parts));
    return { graph: graphFromPairs(nodes, pairs, { positions }), notices: [notice] };
  }
}

/** Finds the parts, and marks each link whose ends are already connected by the links before it. */
function findParts(nodes: number, { ends, count }: Pairs): { parts: DisjointSets; redundant: Uint8Array } {
  const parts = new DisjointSets(nodes);
  const redundant = new Uint8Array(count);
  for (let link = 0; link < count; link++) {
    if (!parts.join(ends[2 * link], ends[2 * link + 1])) redundant[link] = 1;
  }
  return { parts, redundant };
}

/** Overwrites the last redundant links with the bridges, which keeps the mean degree. */
function replaceLast({ ends }: Pairs, redundant: Uint8Array, bridges: Pairs): void {
  let link = redundant.length;
  for (let bridge = 0; bridge < bridges.count; bridge++) {
    link = redundant.lastIndexOf(1, link - 1);
    ends.set(bridges.ends.subarray(2 * bridge, 2 * bridge + 2), 2 * link);
  }
}
