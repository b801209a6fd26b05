// Simulated time. Nothing sleeps: each clock works out when the nodes would have been done.

import { breadthFirst } from '../graph/components.js';
import { linkBetween, reversed } from '../graph/graph.js';
import { type SpanningTree, spanningTree } from '../graph/spanning-tree.js';
import type { Graph } from '../graph/types.js';
import { beat } from '../heartbeat.js';
import type { LinkTimes } from './link-times.js';
import type { LinkModel } from './links.js';

/**
 * The time of rounds in which each node waits for all its neighbours:
 *
 *     tᵢ ← computeᵢ + max(tᵢ, maxⱼ tⱼ + latencyⱼᵢ + 8 · bytes / bandwidthⱼᵢ)
 *
 * A node waits as long for a message that is lost, since it cannot tell any sooner.
 */
export class RoundClock {
  readonly #links: LinkModel;
  readonly #times: LinkTimes;
  #now: Float64Array;
  #before: Float64Array;
  #crossings = { graph: undefined as Graph | undefined, bytes: 0, seconds: new Float64Array() };

  constructor(links: LinkModel, times: LinkTimes) {
    this.#links = links;
    this.#times = times;
    this.#now = new Float64Array(times.slowdowns.length);
    this.#before = this.#now.slice();
  }

  /** When the last node is done. */
  get seconds(): number {
    return this.#now.reduce((a, b) => Math.max(a, b));
  }

  exchange(round: number, bytes: number): void {
    beat();
    const graph = this.#links.graphAt(round);
    const { nodes, offsets, neighbours } = graph;
    const crossings = this.#crossingsOf(graph, bytes);
    const [before, now] = [this.#now, this.#before];
    for (let node = 0; node < nodes; node++) {
      let last = before[node];
      for (let link = offsets[node]; link < offsets[node + 1]; link++)
        last = Math.max(last, before[neighbours[link]] + crossings[link]);
      now[node] = last;
    }
    [this.#before, this.#now] = [before, now];
  }

  compute(round: number): void {
    for (let node = 0; node < this.#now.length; node++)
      if (this.#links.isAwake(round, node)) this.#now[node] += this.#times.computeOf(node);
  }

  #crossingsOf(graph: Graph, bytes: number): Float64Array {
    if (graph !== this.#crossings.graph || bytes !== this.#crossings.bytes) {
      const seconds = new Float64Array(graph.neighbours.length);
      for (let node = 0; node < graph.nodes; node++)
        for (let link = graph.offsets[node]; link < graph.offsets[node + 1]; link++)
          seconds[link] = this.#times.crossing(graph, link, node, bytes);
      this.#crossings = { graph, bytes, seconds };
    }
    return this.#crossings.seconds;
  }
}

export type Direction = 'up' | 'down';

/** The time of messages that go along a spanning tree. Each hop costs what a round would. */
export class TreeClock {
  readonly #graph: Graph;
  readonly #times: LinkTimes;
  readonly #trees: Readonly<Record<Direction, Pick<SpanningTree, 'order' | 'parent'>>>;
  readonly #known = new Map<string, number>();

  constructor(graph: Graph, times: LinkTimes, tree?: SpanningTree) {
    this.#graph = graph;
    this.#times = times;
    const up = tree ?? spanningTree(graph);
    // One-way links need another tree to come down by.
    const down = graph.directed ? breadthFirst(reversed(graph), up.root) : undefined;
    this.#trees = { up, down: down ? { parent: down.parent, order: down.order.toReversed() } : up };
  }

  /** Up to the root and down again, with nothing lost. */
  trip(bytes: number): number {
    return this.pass('up', bytes) + this.pass('down', bytes);
  }

  /** `attempts` has the rounds that the message between each node and its parent took, if any was held up. */
  pass(direction: Direction, bytes: number, attempts?: Float64Array): number {
    if (attempts) return this.#follow(direction, bytes, attempts);
    const key = direction + bytes;
    if (!this.#known.has(key)) this.#known.set(key, this.#follow(direction, bytes));
    return this.#known.get(key) as number;
  }

  #follow(direction: Direction, bytes: number, attempts?: Float64Array): number {
    const { order, parent } = this.#trees[direction];
    const done = new Float64Array(order.length);
    const children = order.subarray(0, -1);
    for (const child of direction === 'up' ? children : children.toReversed()) {
      const [from, to] = direction === 'up' ? [child, parent[child]] : [parent[child], child];
      const hop = hopSeconds(this.#graph, this.#times, from, to, bytes);
      done[to] = Math.max(done[to], done[from] + (attempts?.[child] ?? 1) * hop);
    }
    return done.reduce((a, b) => Math.max(a, b));
  }
}

/** One message crosses a link, and its receiver works on it. */
export function hopSeconds(graph: Graph, times: LinkTimes, from: number, to: number, bytes: number): number {
  return times.crossing(graph, linkBetween(graph, from, to), to, bytes) + times.computeOf(to);
}
