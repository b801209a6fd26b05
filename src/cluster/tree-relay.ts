import { gatheringBuffers, type SpanningTree } from '../graph/spanning-tree.js';
import {
  addFromPacked,
  drainIntoPacked,
  packSegments,
  type Segments,
  segmentsLength,
  unpackSegments,
} from '../kernels/segments.js';
import type { TreeSums } from '../solvers/site.js';
import type { Barrier } from './barrier.js';
import type { Direction, TreeClock } from './clocks.js';
import type { Counters } from './counters.js';
import type { HostChannel } from './host-channel.js';
import { hostsOf, otherHosts } from './hosting.js';
import type { PhaseTimer } from './phase-timer.js';
import { nodesOf, type Placement } from './placement.js';
import type { TimedTraffic } from './traffic.js';
import type { TreeTrips } from './tree-trips.js';

export interface TreeRelayParts {
  readonly pool: Float64Array;
  readonly turns: Counters;
  readonly barrier: Barrier;
  readonly placement: Placement;
  readonly phases: PhaseTimer;
  readonly channel?: HostChannel;
  readonly clock?: TreeClock;
}

/**
 * Sums along a spanning tree, for messages too large to keep one for each node. Nodes work out their own parts side by
 * side, then take turns, depth first, to pass them up through a few shared buffers. Where a link crosses hosts, the
 * child's host sends its sum, and the parent's host takes the child's turn to receive it.
 */
export class TreeRelay implements TreeSums {
  /** This counts the traffic of the whole network. */
  readonly traffic: TimedTraffic = { messages: 0, bytes: 0 };
  readonly trips: TreeTrips;
  readonly root: number;
  readonly holdsRoot: boolean;
  readonly #tree: SpanningTree;
  readonly #parts: TreeRelayParts;
  readonly #localOf: Map<number, number>;
  readonly #hostOf?: Int32Array;
  #turnsTaken = 0;

  constructor(tree: SpanningTree, trips: TreeTrips, parts: TreeRelayParts) {
    this.trips = trips;
    this.#tree = tree;
    this.#parts = parts;
    const nodes = nodesOf(parts.placement, parts.barrier.worker);
    this.#localOf = new Map(Array.from(nodes, (node, local) => [node, local]));
    this.#hostOf = parts.channel && hostsOf(parts.channel.hosting);
    this.root = tree.root;
    this.holdsRoot = this.#localOf.has(tree.root);
  }

  sumUp(segments: Segments, contribute: (local: number) => void): void {
    const { parent, root } = this.#tree;
    const { turns, placement, pool, phases, barrier } = this.#parts;
    const { bufferOf, firstChild } = gatheringBuffers(this.#tree);
    const length = segmentsLength(segments);
    const buffer = (node: number): Float64Array =>
      pool.subarray(bufferOf[node] * length, (bufferOf[node] + 1) * length);
    const order = this.#tree.order.filter((node) => this.#isHere(node) || this.#isHere(parent[node]));
    const takers = order.map((node) => placement.workerOf[this.#isHere(node) ? node : parent[node]]);

    let areZero = false;
    order.forEach((node, turn) => {
      if (takers[turn] !== barrier.worker) return;
      const local = this.#localOf.get(node);
      if (!areZero) for (const piece of segments) piece.fill(0);
      areZero = false;
      if (local !== undefined) contribute(local);
      phases.enter('wait');
      if (turn > 0) turns.waitFor(takers[turn - 1], this.#turnsTaken + turn);
      phases.enter('mail');
      if (local === undefined) this.#receive(node, segments);
      const hasGathered = local !== undefined && firstChild[node] >= 0;
      if (node === root || !this.#isHere(parent[node])) {
        if (hasGathered) addFromPacked(buffer(node), segments);
        if (node !== root) this.#send([(this.#hostOf as Int32Array)[parent[node]]], segments);
      } else {
        const isFirst = firstChild[parent[node]] === node;
        if (hasGathered && !isFirst) addFromPacked(buffer(node), segments);
        // A first child's own children have already gathered in the buffer that it hands on.
        if (isFirst && !hasGathered) packSegments(segments, buffer(parent[node]));
        else {
          drainIntoPacked(segments, buffer(parent[node]));
          areZero = true;
        }
      }
      if (turn + 1 < order.length) turns.raise(this.#turnsTaken + turn + 1, takers[turn + 1]);
      phases.enter('compute');
    });
    this.#turnsTaken += order.length;
    this.#count('up', length);
  }

  /** All nodes get the same numbers, so those on one worker share a copy. */
  passDown(segments: Segments): void {
    const { pool, barrier, phases, channel } = this.#parts;
    const { root } = this.#tree;
    const isSource = this.#isHere(root) ? this.holdsRoot : barrier.worker === 0;
    if (channel) {
      // The last turns must be over, or their messages would mix with this one.
      phases.enter('wait');
      barrier.wait();
    }
    phases.enter('mail');
    if (channel && this.holdsRoot) this.#send(otherHosts(channel.hosting), segments);
    else if (channel && isSource) this.#receive(root, segments);
    if (isSource) packSegments(segments, pool);
    phases.enter('wait');
    barrier.wait();
    phases.enter('mail');
    if (!isSource) unpackSegments(pool, segments);
    phases.enter('wait');
    barrier.wait();
    phases.enter('compute');
    this.#count('down', segmentsLength(segments));
  }

  #isHere(node: number): boolean {
    return this.#hostOf?.[node] === this.#parts.channel?.hosting.index;
  }

  #send(hosts: readonly number[], segments: Segments): void {
    const numbers = new Float64Array(segmentsLength(segments));
    packSegments(segments, numbers);
    this.#waitForHosts((channel) => channel.send(hosts, numbers));
  }

  #receive(node: number, segments: Segments): void {
    const host = (this.#hostOf as Int32Array)[node];
    const numbers = this.#waitForHosts((channel) => channel.receive(host, segmentsLength(segments)));
    unpackSegments(numbers, segments);
  }

  #waitForHosts<T>(exchange: (channel: HostChannel) => T): T {
    const { phases, channel } = this.#parts;
    phases.enter('peerWait');
    const received = exchange(channel as HostChannel);
    phases.enter('mail');
    return received;
  }

  #count(direction: Direction, length: number): void {
    const messages = this.trips.travel(direction);
    this.traffic.messages += messages;
    this.traffic.bytes += 8 * messages * length;
    const seconds = this.#parts.clock?.pass(direction, 8 * length, this.trips.attempts);
    if (seconds !== undefined) this.traffic.simulated = (this.traffic.simulated ?? 0) + seconds;
  }
}
