import { bucketed, bucketOffsets } from './buckets.js';
import type { DisjointSets } from './disjoint-sets.js';
import { picked } from './locality.js';
import { Pairs } from './pairs.js';
import type { RandomTopology } from './random-graph.js';

/** The mean degree of the DC-ELM paper's network of 100 nodes. */
const PAPER_DEGREE = 11.02;
/** Pairs are counted by length in this many bins, to tell the short ones from those that need sorting. */
const BINS = 1024;

/** Pairs of nodes, and the square of each one's length. */
interface NearPairs {
  readonly pairs: Pairs;
  readonly squares: Float64Array;
}

/** Nodes scattered over the unit square, with the closest pairs linked. */
export const geometric: RandomTopology = {
  defaultDegree: () => PAPER_DEGREE,
  bridgesName: 'their shortest links',
  draw(nodes, links, random) {
    const positions = new Float64Array(2 * nodes);
    for (let i = 0; i < positions.length; i++) positions[i] = random.uniform();
    const { pairs, radius } = closestPairs(positions, links);
    return { pairs, positions, bridges: (parts) => shortestBridges(positions, parts, radius) };
  },
};

/**
 * The `count` closest pairs, and a radius that holds them all. The longest come last, in order. A graph never needs
 * more bridges than it has nodes, so only that many are sorted; the rest stay beside their neighbours, in cache.
 */
function closestPairs(positions: Float64Array, count: number): { pairs: Pairs; radius: number } {
  const nodes = positions.length / 2;
  // A pair is within r with probability πr² − 8r³/3 + …; aim a little high, so that one search is enough.
  const aim = count + 3 * Math.sqrt(count) + 1;
  const radiusWithoutEdges = Math.sqrt((2 * aim) / (Math.PI * nodes ** 2));
  for (let radius = radiusWithoutEdges * (1 + 0.7 * radiusWithoutEdges); ; radius *= 1.2) {
    const { pairs, squares } = pairsWithin(positions, radius, Math.ceil(1.01 * aim));
    if (pairs.count < count) continue;
    return { pairs: pairs.pick(byLength(squares, radius, count - nodes).subarray(0, count)), radius };
  }
}

/** Kruskal's algorithm on the pairs that span two parts, looking further afield until one part is left. */
function shortestBridges(positions: Float64Array, parts: DisjointSets, firstRadius: number): Pairs {
  const bridges = new Pairs();
  for (let radius = 1.5 * firstRadius; parts.count > 1; radius *= 1.5) {
    const { pairs, squares } = pairsWithin(positions, radius, parts.count, parts);
    const { ends } = pairs;
    for (const link of byLength(squares, radius)) {
      if (parts.join(ends[2 * link], ends[2 * link + 1])) bridges.add(ends[2 * link], ends[2 * link + 1]);
    }
  }
  return bridges;
}

/**
 * The pairs closer than `radius`; given `parts`, only those that span two of them. Nodes are sorted into
 * cells at least that wide, so each is compared only with those in its own cell and the ones around it.
 */
function pairsWithin(
  positions: Float64Array,
  radius: number,
  expected: number,
  parts?: DisjointSets,
): NearPairs {
  const nodes = positions.length / 2;
  const side = Math.max(1, Math.floor(1 / radius));
  // An empty column on either side and an empty row at the end spare the tests for edges.
  const stride = side + 2;
  const cellOf = (x: number, y: number): number => Math.floor(y * side) * stride + Math.floor(x * side) + 1;
  const cells = new Int32Array(nodes);
  for (let node = 0; node < nodes; node++) cells[node] = cellOf(positions[2 * node], positions[2 * node + 1]);
  const { offsets, items } = bucketed(cells, (side + 1) * stride);
  const xs = new Float64Array(nodes);
  const ys = new Float64Array(nodes);
  const partOf = parts ? items.map((node) => parts.find(node)) : items;
  for (let k = 0; k < nodes; k++) {
    xs[k] = positions[2 * items[k]];
    ys[k] = positions[2 * items[k] + 1];
  }

  const pairs = new Pairs(expected);
  let squares = new Float64Array(expected);
  const compare = (k: number, first: number, end: number): void => {
    for (let other = first; other < end; other++) {
      if (partOf[k] === partOf[other]) continue;
      const dx = xs[k] - xs[other];
      const dy = ys[k] - ys[other];
      const square = dx * dx + dy * dy;
      if (square >= radius * radius) continue;
      if (pairs.count === squares.length) {
        const larger = new Float64Array(2 * pairs.count);
        larger.set(squares);
        squares = larger;
      }
      squares[pairs.count] = square;
      pairs.add(items[k], items[other]);
    }
  };
  for (let k = 0; k < nodes; k++) {
    const cell = cellOf(xs[k], ys[k]);
    // Looking only ahead, in this row of cells and the next, meets each pair once.
    compare(k, k + 1, offsets[cell + 2]);
    compare(k, offsets[cell + stride - 1], offsets[cell + stride + 2]);
  }
  return { pairs, squares: squares.subarray(0, pairs.count) };
}

/**
 * The links' numbers in order of length, except that up to `unsorted` of the shortest keep the order that they have.
 * Squared lengths are spread evenly up to radius², so a bucket sort leaves next to nothing for the insertion sort
 * after it, and the whole takes linear time.
 */
function byLength(squares: Float64Array, radius: number, unsorted = 0): Int32Array {
  const count = squares.length;
  const scale = BINS / (radius * radius);
  const keys = new Int32Array(count);
  for (let link = 0; link < count; link++) keys[link] = squares[link] * scale;
  const starts = bucketOffsets(keys, BINS + 1);
  const firstBin = starts.findLastIndex((start) => start <= Math.max(0, unsorted));

  const order = new Int32Array(count);
  const long = order.subarray(starts[firstBin]);
  for (let link = 0, shorter = 0, longer = starts[firstBin]; link < count; link++)
    order[keys[link] < firstBin ? shorter++ : longer++] = link;
  const lengths = picked(squares, long, new Float64Array(long.length));
  const buckets = keys.subarray(0, long.length);
  for (let i = 0; i < long.length; i++)
    buckets[i] = ((lengths[i] * scale - firstBin) / (BINS + 1 - firstBin)) * long.length;
  picked(long.slice(), insertionSort(bucketed(buckets, long.length + 1).items, lengths), long);
  return order;
}

function insertionSort(items: Int32Array, keys: Float64Array): Int32Array {
  for (let sorted = 1; sorted < items.length; sorted++) {
    const item = items[sorted];
    let place = sorted;
    for (; place > 0 && keys[items[place - 1]] > keys[item]; place--) items[place] = items[place - 1];
    items[place] = item;
  }
  return items;
}
