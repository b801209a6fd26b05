// How a graph's matrices mix, which decides how long a step is safe.

import { addScaled, norm } from '../../arrays.js';
import { reversed } from '../../graph/graph.js';
import { laplacianExtremes } from '../../graph/spectrum.js';
import type { Graph } from '../../graph/types.js';
import { hashToUniform } from '../../random.js';
import { metropolisGraph } from '../shared/mixing.js';

/** W's lowest eigenvalue on a random graph is about −½ at worst, which is that of a large tree. */
const LOWEST_WHEN_REDRAWN = -0.6;
/** A is applied this many times, or until this many shares have been sent. */
const MOST_PUSHES = 1000;
const MOST_SHARES = 2e7;

/** What a safe step may depend on. */
export interface Mixing {
  /** The share of gradient steps at which a link carries a message. */
  readonly uptime: number;
  readonly localSteps: number;
  readonly isDirected: boolean;
  /** W's lowest eigenvalue, which is above −1; and 1 less its second highest. */
  readonly lowest: number;
  readonly gap: number;
  /** The least that `push` leaves a node of the 1 that each starts with. */
  readonly leastWeight: number;
  /** How far A's other eigenvalues than 1 stay from the unit circle. On two-way links, how far they stay from −1. */
  readonly pushMargin: number;
}

type Circumstances = Pick<Mixing, 'uptime' | 'localSteps'> & { readonly isRedrawn: boolean };

/** Each rate is worked out only if it is asked for. Lost messages never lower `lowest`. */
export function mixingOf(graph: Graph, { isRedrawn, ...rest }: Circumstances): Mixing {
  return {
    ...rest,
    isDirected: graph.directed,
    get lowest() {
      return Math.min(
        1 - laplacianExtremes(metropolisGraph(graph)).largest,
        isRedrawn ? LOWEST_WHEN_REDRAWN : 1,
      );
    },
    get gap() {
      return laplacianExtremes(metropolisGraph(graph)).second || 1;
    },
    get leastWeight() {
      return leastWeightOn(graph);
    },
    get pushMargin() {
      return pushMarginOn(graph);
    },
  };
}

function leastWeightOn(graph: Graph): number {
  const { push, times } = pushingOn(graph);
  const weights = new Float64Array(graph.nodes).fill(1);
  let least = 1;
  for (let time = 0; time < times; time++) least = push(weights).reduce((a, b) => Math.min(a, b), least);
  return least;
}

/** By the power method: on A among vectors that sum to 0, or on I − A where the eigenvalues are real. */
function pushMarginOn(graph: Graph): number {
  const { push, times } = pushingOn(graph);
  const x = new Float64Array(graph.nodes).map((_, node) => hashToUniform(0, node, 0));
  const copy = x.slice();
  let logGrowth = 0;
  for (let time = 0; time < times; time++) {
    copy.set(x);
    if (graph.directed) push(x);
    else addScaled(x, -1, push(copy));
    const mean = x.reduce((a, b) => a + b) / x.length;
    for (let node = 0; node < x.length; node++) x[node] -= mean;
    const length = norm(x);
    if (length === 0) return 1;
    for (let node = 0; node < x.length; node++) x[node] /= length;
    if (time >= times / 2) logGrowth += Math.log(length);
  }
  return (graph.directed ? 1 : 2) - Math.exp(logGrowth / (times / 2));
}

/** Applies A in place, and says how many times that can be afforded, which is an even number. */
function pushingOn(graph: Graph): { push(x: Float64Array): Float64Array; times: number } {
  const { nodes, offsets, neighbours } = graph;
  const out = reversed(graph).offsets;
  const shares = new Float64Array(nodes);
  return {
    times: Math.min(MOST_PUSHES, 20 * Math.ceil(MOST_SHARES / 20 / (nodes + neighbours.length))),
    push(x) {
      for (let node = 0; node < nodes; node++) shares[node] = x[node] / (out[node + 1] - out[node] + 1);
      x.set(shares);
      for (let node = 0; node < nodes; node++)
        for (let link = offsets[node]; link < offsets[node + 1]; link++) x[node] += shares[neighbours[link]];
      return x;
    },
  };
}
