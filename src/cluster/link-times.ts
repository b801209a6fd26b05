// How long each link and each node takes on the simulated network. All of it follows from the seed.

import { sequence } from '../arrays.js';
import type { Graph } from '../graph/types.js';
import { hashToUniform, Random, seedFor } from '../random.js';

/** Each link draws its own value from this, once. */
export interface Range {
  readonly least: number;
  readonly most: number;
}

export interface Stragglers {
  readonly share: number;
  readonly slowdown: number;
}

/** In seconds, and in bits a second. A link that has values of its own in the graph keeps those. */
export interface Timing {
  readonly seed: number;
  readonly latency?: Range;
  readonly bandwidth?: Range;
  readonly compute: number;
  readonly stragglers?: Stragglers;
  /** The size of the whole network, and the numbers in it of a part's nodes, so that faults change no draw. */
  readonly allNodes: number;
  readonly part?: Int32Array;
}

export class LinkTimes {
  /** How many times as long as `compute` each node's round takes. */
  readonly slowdowns: Float64Array;
  readonly #seeds: Readonly<Record<'latency' | 'bandwidth', number>>;

  constructor(readonly timing: Timing) {
    const { seed, stragglers, allNodes, part } = timing;
    const all = new Float64Array(allNodes).fill(1);
    if (stragglers?.share) {
      const count = Math.max(1, Math.round(stragglers.share * allNodes));
      for (const node of new Random(seed, 'stragglers').shuffle(sequence(allNodes)).subarray(0, count))
        all[node] = stragglers.slowdown;
    }
    this.slowdowns = part ? Float64Array.from(part, (node) => all[node]) : all;
    this.#seeds = { latency: seedFor(seed, 'latency'), bandwidth: seedFor(seed, 'bandwidth') };
  }

  computeOf(node: number): number {
    return this.timing.compute * this.slowdowns[node];
  }

  /** `link` is a place in the graph's `neighbours`, in the row of the node `to`. */
  latencyOf(graph: Graph, link: number, to: number): number {
    return this.#valueOf('latency', graph, link, to) ?? 0;
  }

  secondsPerByte(graph: Graph, link: number, to: number): number {
    return 8 / (this.#valueOf('bandwidth', graph, link, to) ?? Infinity);
  }

  /** From the moment that a message sets out until all of it has arrived. */
  crossing(graph: Graph, link: number, to: number, bytes: number): number {
    return this.latencyOf(graph, link, to) + bytes * this.secondsPerByte(graph, link, to);
  }

  /** A link is as quick one way as the other. */
  #valueOf(name: 'latency' | 'bandwidth', graph: Graph, link: number, to: number): number | undefined {
    const own = graph[name]?.[link] ?? Number.NaN;
    if (!Number.isNaN(own)) return own;
    const { [name]: range, part } = this.timing;
    if (!range) return undefined;
    const from = graph.neighbours[link];
    const [a, b] = part ? [part[from], part[to]] : [from, to];
    const draw = hashToUniform(this.#seeds[name], Math.min(a, b), Math.max(a, b));
    return range.least + (range.most - range.least) * draw;
  }
}

/** Keeps 3 ms from counting as over three ticks of 1 ms. */
const ROUNDING = 1 - 1e-12;

/** The rounds that a message takes over a link, and those for which it keeps the next one off it. */
export function ticksOf(
  times: LinkTimes,
  graph: Graph,
  link: number,
  to: number,
  bytes: number,
): [lag: number, period: number] {
  const ticks = (seconds: number): number => Math.ceil((ROUNDING * seconds) / times.timing.compute);
  return [
    ticks(times.crossing(graph, link, to, bytes)),
    ticks(bytes * times.secondsPerByte(graph, link, to)) || 1,
  ];
}

/** The most ticks by which the newest message on any link can be out of date, if none is lost. */
export function longestDelay(times: LinkTimes, graph: Graph, bytes: number): number {
  let longest = 0;
  for (let node = 0; node < graph.nodes; node++) {
    for (let link = graph.offsets[node]; link < graph.offsets[node + 1]; link++) {
      const [lag, period] = ticksOf(times, graph, link, node, bytes);
      longest = Math.max(longest, lag + period - 1);
    }
  }
  return longest;
}
