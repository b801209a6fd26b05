import { sequence } from '../arrays.js';
import type { Random } from '../random.js';
import type { DisjointSets } from './disjoint-sets.js';
import { Pairs } from './pairs.js';
import type { RandomTopology } from './random-graph.js';

/** Every set of so many links is equally likely. */
export const erdosRenyi: RandomTopology = {
  // Twice the degree at which such graphs start to be connected.
  defaultDegree: (nodes) => 2 * Math.log(nodes),
  bridgesName: 'random links',
  draw: (nodes, links, random) => ({
    pairs: samplePairs(nodes, links, random),
    bridges: (parts) => randomBridges(nodes, parts, random),
  }),
};

/** Draws a few pairs too many and keeps `count` of them, which needs no record of the pairs taken. */
function samplePairs(nodes: number, count: number, random: Random): Pairs {
  const probability = Math.min(1, (count + 3 * Math.sqrt(count) + 1) / ((nodes * (nodes - 1)) / 2));
  for (;;) {
    const pairs = pairsByChance(nodes, probability, random);
    if (pairs.count >= count) return pairs.pick(random.shuffle(sequence(pairs.count)).subarray(0, count));
  }
}

/** Takes each pair with the same probability, by drawing the gaps between those taken. */
function pairsByChance(nodes: number, probability: number, random: Random): Pairs {
  const pairs = new Pairs(nodes);
  const logOfMiss = Math.log1p(-probability);
  const gap = (): number => Math.floor(Math.log1p(-random.uniform()) / logOfMiss);
  let from = gap();
  for (let to = 1; to < nodes; to++) {
    for (; from < to; from += 1 + gap()) pairs.add(from, to);
    from -= to;
  }
  return pairs;
}

/** Goes through the nodes in random order, and links each new part to any node met before it. */
function randomBridges(nodes: number, parts: DisjointSets, random: Random): Pairs {
  const bridges = new Pairs();
  const order = random.shuffle(sequence(nodes));
  for (let met = 1; parts.count > 1; met++) {
    const earlier = order[random.integer(met)];
    if (parts.join(earlier, order[met])) bridges.add(earlier, order[met]);
  }
  return bridges;
}
