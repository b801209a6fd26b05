import { placeIn } from '../arrays.js';
import { bucketOffsets } from './buckets.js';
import type { Graph } from './types.js';

const LONGEST_SHORT_ROW = 48;

/** A growing list of links, in one typed array because there may be millions. */
export class Pairs {
  #ends: Int32Array;
  count = 0;

  constructor(capacity = 16) {
    this.#ends = new Int32Array(2 * capacity);
  }

  /** Link k runs from `ends[2k]` to `ends[2k + 1]`. */
  get ends(): Int32Array {
    return this.#ends.subarray(0, 2 * this.count);
  }

  add(from: number, to: number): void {
    const end = 2 * this.count++;
    if (end === this.#ends.length) {
      const larger = new Int32Array(2 * end + 2);
      larger.set(this.#ends);
      this.#ends = larger;
    }
    this.#ends[end] = from;
    this.#ends[end + 1] = to;
  }

  /** The links with these numbers, in the order given. */
  pick(links: Int32Array): Pairs {
    const ends = this.#ends;
    const picked = new Pairs(links.length);
    for (let k = 0; k < links.length; k++) picked.add(ends[2 * links[k]], ends[2 * links[k] + 1]);
    return picked;
  }
}

interface PairOptions {
  directed?: boolean;
  /** Each link has weight 1 if this is left out. */
  weights?: ArrayLike<number>;
  positions?: Float64Array;
}

/** Packs links into compressed rows, and checks nothing. */
export function graphFromPairs(nodes: number, { ends }: Pairs, options: PairOptions = {}): Graph {
  const { directed = false, weights: linkWeights, positions } = options;
  const offsets = bucketOffsets(directed ? hearingEnds(ends) : ends, nodes);
  const free = offsets.slice();
  const neighbours = new Int32Array(offsets[nodes]);
  // Of a link's two ends, the second always hears.
  const [firstEnd, step] = directed ? [1, 2] : [0, 1];
  for (let end = firstEnd; end < ends.length; end += step) neighbours[free[ends[end]]++] = ends[end ^ 1];
  for (let node = 0; node < nodes; node++) sortRow(neighbours, offsets[node], offsets[node + 1]);

  const weights = new Float64Array(offsets[nodes]).fill(linkWeights ? 0 : 1);
  for (let end = firstEnd; linkWeights && end < ends.length; end += step) {
    let slot = placeIn(neighbours, ends[end ^ 1], offsets[ends[end]], offsets[ends[end] + 1]);
    // Parallel links keep their order.
    while (weights[slot] !== 0) slot++;
    weights[slot] = linkWeights[end >> 1];
  }
  return { nodes, directed, offsets, neighbours, weights, ...(positions && { positions }) };
}

/** Most rows are so short that an insertion sort is over before the library's has begun. */
function sortRow(values: Int32Array, start: number, end: number): void {
  if (end - start > LONGEST_SHORT_ROW) {
    values.subarray(start, end).sort();
    return;
  }
  for (let sorted = start + 1; sorted < end; sorted++) {
    const value = values[sorted];
    let place = sorted;
    for (; place > start && values[place - 1] > value; place--) values[place] = values[place - 1];
    values[place] = value;
  }
}

/** Lists (row, neighbour) for each entry of the graph's rows, in the order of its weights. */
export function rowPairs({ nodes, offsets, neighbours }: Graph): Pairs {
  const pairs = new Pairs(neighbours.length);
  for (let node = 0; node < nodes; node++) {
    for (let k = offsets[node]; k < offsets[node + 1]; k++) pairs.add(node, neighbours[k]);
  }
  return pairs;
}

function hearingEnds(ends: Int32Array): Int32Array {
  return new Int32Array(ends.length / 2).map((_, link) => ends[2 * link + 1]);
}
