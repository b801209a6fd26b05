import { sequence } from '../arrays.js';
import type { Random } from '../random.js';
import type { DisjointSets } from './disjoint-sets.js';
import { circleLayout } from './layouts.js';
import { Pairs } from './pairs.js';
import type { RandomTopology } from './random-graph.js';

const REWIRING_PROBABILITY = 0.1;

/** Watts and Strogatz's graph: near neighbours on a ring, with some links turned into shortcuts. */
export const smallWorld: RandomTopology = {
  defaultDegree: () => 6,
  bridgesName: 'their shortest links',
  draw(nodes, links, random) {
    const pairs = ringLattice(nodes, links, random);
    rewire(nodes, pairs, random);
    return { pairs, positions: circleLayout(nodes), bridges: ringBridges };
  },
};

/** Links nodes 1 apart, then 2 apart, and so on. The last lap takes nodes at random, to fit any degree. */
function ringLattice(nodes: number, links: number, random: Random): Pairs {
  const pairs = new Pairs(links);
  for (let hop = 1; pairs.count < links; hop++) {
    // Opposite nodes would otherwise be linked from both ends.
    const lap = sequence(2 * hop === nodes ? hop : nodes);
    const left = links - pairs.count;
    const starts = left < lap.length ? random.shuffle(lap).subarray(0, left) : lap;
    for (const from of starts) pairs.add(from, (from + hop) % nodes);
  }
  return pairs;
}

/** Moves the far end of some links to a node beyond the lattice's reach. */
function rewire(nodes: number, { ends, count }: Pairs, random: Random): void {
  const reach = Math.ceil(count / nodes);
  const farNodes = nodes - 1 - 2 * reach;
  if (farNodes < 1) return;
  const shortcuts = new Set<number>();
  for (let link = 0; link < count; link++) {
    if (random.uniform() >= REWIRING_PROBABILITY) continue;
    const from = ends[2 * link];
    const to = (from + reach + 1 + random.integer(farNodes)) % nodes;
    const shortcut = Math.min(from, to) * nodes + Math.max(from, to);
    if (shortcuts.has(shortcut)) continue;
    shortcuts.add(shortcut);
    ends[2 * link + 1] = to;
  }
}

function ringBridges(parts: DisjointSets): Pairs {
  const bridges = new Pairs();
  for (let node = 1; parts.count > 1; node++) {
    if (parts.join(node - 1, node)) bridges.add(node - 1, node);
  }
  return bridges;
}
