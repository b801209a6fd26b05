// Which nodes share masks, and how many of them may collude.

import { sequence } from '../arrays.js';
import { InputError } from '../errors.js';
import { type Pair, sparseCertificate, vertexConnectivity } from '../graph/connectivity.js';
import { graphFromLinks } from '../graph/graph.js';
import type { Graph } from '../graph/types.js';
import { counted, grouped } from '../text.js';

export const DEFAULT_COLLUDERS = 1;
/** A key takes about a tenth of a millisecond to agree on. */
const MOST_KEYS = 100_000;
/** The search for the graph's least cut may take about a tenth of a second. */
const MOST_STEPS = 2e7;

/** A party is whoever sees its own nodes' numbers: a host or, on one machine, a node. */
export interface MaskPlan {
  readonly parties: 'nodes' | 'hosts';
  /** The pairs of nodes that share a key. */
  readonly pairs: readonly Pair[];
  /** Where each party's nodes begin, and then their total. A host that faults have emptied has none. */
  readonly starts: Int32Array;
  /** The first node of each party that has any. */
  readonly firsts: Int32Array;
  /** So many parties together learn no more than the sum over all the others. */
  readonly withstands: number;
}

/** With fewer, the others' total would be one party's own numbers. */
export function requireParties(count: number, parties: MaskPlan['parties'], colluders: number): void {
  if (count >= colluders + 2) return;
  const [party, flag] = parties === 'hosts' ? ['host', '--of'] : ['node', '--nodes'];
  throw new InputError(
    colluders > 1
      ? `--colluders ${colluders} needs ${counted(colluders + 2, party)}, so that two are left to hide each other, and there are ${count}. Lower it.`
      : `Masks need three ${parties}, and this run has ${count}. Of two, each could take its own numbers from the total and read the other's. Add a site, or raise ${flag}.`,
  );
}

/** Every host shares a key with every other, and its own nodes form a chain, so that it counts as one. */
export function masksOfHosts(starts: Int32Array, colluders: number): MaskPlan {
  const firsts = starts.filter((start, host) => start < starts[host + 1]);
  requireParties(firsts.length, 'hosts', colluders);
  const chains = sequence(starts[starts.length - 1]).filter((node) => !firsts.includes(node));
  const pairs = [
    ...[...firsts].flatMap((first, i) => Array.from(firsts.subarray(i + 1), (other): Pair => [first, other])),
    ...Array.from(chains, (node): Pair => [node - 1, node]),
  ];
  return { parties: 'hosts', pairs, starts, firsts, withstands: firsts.length - 2 };
}

/**
 * Neighbours share a key, over as few links as leave the graph as hard to cut. Colluders learn the sum over each group
 * into which they cut the others. So where too few could cut the graph, as in a star, nodes also share keys with the
 * next ones by number, in a circle.
 */
export function masksOfNodes(graph: Graph, colluders: number): MaskPlan {
  const { nodes } = graph;
  requireParties(nodes, 'nodes', colluders);
  const mostCut = Math.floor(MOST_KEYS / nodes);
  if (colluders >= mostCut)
    throw new InputError(
      `Masks take a key for each node and each colluder, and one more for each node, and the limit is ${grouped(MOST_KEYS)}. Use fewer nodes, or lower --colluders.`,
    );
  let cut = Math.min(vertexConnectivity(graph, MOST_STEPS) ?? 0, mostCut);
  let pairs = sparseCertificate(graph, Math.max(cut, colluders + 1));
  if (cut <= colluders) {
    const both = [...pairs, ...circle(nodes, colluders + 1)];
    pairs = [...new Map(both.map((pair) => [pair.join(), pair])).values()];
    const links = pairs.map(([from, to]) => ({ from, to, weight: 1 }));
    cut = vertexConnectivity(graphFromLinks(nodes, links), MOST_STEPS) ?? colluders + 1;
  }
  return {
    parties: 'nodes',
    pairs,
    starts: sequence(nodes + 1),
    firsts: sequence(nodes),
    withstands: cut - 1,
  };
}

/** A circle in which each node has r on either side is cut by no fewer than 2r (Harary, 1962). */
function* circle(nodes: number, cut: number): Iterable<Pair> {
  for (let node = 0; node < nodes; node++) {
    for (let step = 1; step <= Math.ceil(cut / 2); step++) {
      const other = (node + step) % nodes;
      yield [Math.min(node, other), Math.max(node, other)];
    }
  }
}
