import { bucketed } from './buckets.js';
import type { DisjointSets } from './disjoint-sets.js';
import { Pairs } from './pairs.js';
import type { RandomTopology } from './random-graph.js';

/** The mean degree of the DC-ELM paper's network of 100 nodes. */
const PAPER_DEGREE = 11.02;

/** Nodes scattered over the unit square, with the closest pairs linked. */
export const geometric: RandomTopology = {
  defaultDegree: () => PAPER_DEGREE,
  bridgesName: 'their shortest links',
  draw(nodes, links, random) {
    const positions = new Float64Array(2 * nodes).map(() => random.uniform());
    const { pairs, radius } = closestPairs(positions, links);
    return { pairs, positions, bridges: (parts) => shortestBridges(positions, parts, radius) };
  },
};

/** The `count` closest pairs, shortest first, and a radius that holds them all. */
function closestPairs(positions: Float64Array, count: number): { pairs: Pairs; radius: number } {
  const nodes = positions.length / 2;
  // A pair is within r with probability πr² − 8r³/3 + …; aim a little high, so that one search is enough.
  const radiusWithoutEdges = Math.sqrt((2 * (count + 3 * Math.sqrt(count) + 1)) / (Math.PI * nodes ** 2));
  for (let radius = radiusWithoutEdges * (1 + 0.7 * radiusWithoutEdges); ; radius *= 1.2) {
    const near = pairsWithin(positions, radius);
    if (near.count < count) continue;
    return { pairs: near.pick(shortestFirst(near, positions, radius).subarray(0, count)), radius };
  }
}

/** Kruskal's algorithm on the pairs that span two parts, looking further afield until one part is left. */
function shortestBridges(positions: Float64Array, parts: DisjointSets, firstRadius: number): Pairs {
  const bridges = new Pairs();
  for (let radius = 1.5 * firstRadius; parts.count > 1; radius *= 1.5) {
    const spanning = pairsWithin(positions, radius, parts);
    const { ends } = spanning;
    for (const link of shortestFirst(spanning, positions, radius)) {
      if (parts.join(ends[2 * link], ends[2 * link + 1])) bridges.add(ends[2 * link], ends[2 * link + 1]);
    }
  }
  return bridges;
}

/**
 * The pairs closer than `radius`; given `parts`, only those that span two of them. Nodes are sorted into
 * cells at least that wide, so each is compared only with those in its own cell and the ones around it.
 */
function pairsWithin(positions: Float64Array, radius: number, parts?: DisjointSets): Pairs {
  const nodes = positions.length / 2;
  const side = Math.max(1, Math.floor(1 / radius));
  // An empty column on either side and an empty row at the end spare the tests for edges.
  const stride = side + 2;
  const cells = new Int32Array(nodes).map(
    (_, node) =>
      Math.floor(positions[2 * node + 1] * side) * stride + Math.floor(positions[2 * node] * side) + 1,
  );
  const { offsets, items } = bucketed(cells, (side + 1) * stride);
  const pairs = new Pairs(nodes);
  const compare = (node: number, first: number, end: number): void => {
    for (let k = first; k < end; k++) {
      const other = items[k];
      if (squaredDistance(positions, node, other) >= radius * radius) continue;
      if (!parts || parts.find(node) !== parts.find(other)) pairs.add(node, other);
    }
  };
  for (let k = 0; k < nodes; k++) {
    const cell = cells[items[k]];
    // Looking only ahead, in this row of cells and the next, meets each pair once.
    compare(items[k], k + 1, offsets[cell + 2]);
    compare(items[k], offsets[cell + stride - 1], offsets[cell + stride + 2]);
  }
  return pairs;
}

/**
 * The links' numbers in order of length. Squared lengths are spread evenly up to radius², so a bucket
 * sort leaves next to nothing for the insertion sort after it, and the whole takes linear time.
 */
function shortestFirst({ ends, count }: Pairs, positions: Float64Array, radius: number): Int32Array {
  const squares = new Float64Array(count);
  const buckets = new Int32Array(count);
  for (let link = 0; link < count; link++) {
    squares[link] = squaredDistance(positions, ends[2 * link], ends[2 * link + 1]);
    buckets[link] = Math.floor((squares[link] / (radius * radius)) * count);
  }
  return insertionSort(bucketed(buckets, count + 1).items, squares);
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

function squaredDistance(positions: Float64Array, a: number, b: number): number {
  const dx = positions[2 * a] - positions[2 * b];
  const dy = positions[2 * a + 1] - positions[2 * b + 1];
  return dx * dx + dy * dy;
}
