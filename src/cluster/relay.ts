import { gatheringBuffers, type SpanningTree } from '../graph/spanning-tree.js';
import {
  addFromPacked,
  addToPacked,
  type Parcel,
  packParcel,
  parcelLength,
  unpackParcel,
} from '../solvers/parcel.js';
import type { TreeMail } from '../solvers/solver.js';
import type { TreeTrips } from '../solvers/tree-trips.js';
import type { Barrier } from './barrier.js';
import type { Border } from './border.js';
import type { Counters } from './counters.js';
import { hostsOf, otherHosts } from './hosting.js';
import type { Traffic } from './job.js';
import { nodesOf, type Placement } from './placement.js';
import type { Timeline } from './timeline.js';

/** What the relay needs of its worker. */
export interface RelayParts {
  /** Shared room for the buffers. */
  readonly pool: Float64Array;
  readonly turns: Counters;
  readonly barrier: Barrier;
  readonly placement: Placement;
  readonly timeline: Timeline;
  readonly border?: Border;
}

/**
 * Mail along a spanning tree, for messages too large to keep one for each node. Nodes work out their own
 * parts side by side, then take turns, depth first, to pass them up through a few shared buffers. Where a
 * link crosses hosts, the child's sends its sum, and the parent's takes the child's turn to receive it.
 */
export class Relay implements TreeMail {
  /** The whole network's. */
  readonly traffic: Traffic = { messages: 0, bytes: 0 };
  readonly trips: TreeTrips;
  readonly holdsRoot: boolean;
  readonly #tree: SpanningTree;
  readonly #parts: RelayParts;
  readonly #localOf: Map<number, number>;
  readonly #hostOf?: Int32Array;
  #turnsTaken = 0;

  constructor(tree: SpanningTree, trips: TreeTrips, parts: RelayParts) {
    this.trips = trips;
    this.#tree = tree;
    this.#parts = parts;
    const nodes = nodesOf(parts.placement, parts.barrier.worker);
    this.#localOf = new Map(Array.from(nodes, (node, local) => [node, local]));
    this.#hostOf = parts.border && hostsOf(parts.border.hosting);
    this.holdsRoot = this.#localOf.has(tree.root);
  }

  sumUp(parcel: Parcel, contribute: (local: number) => void): void {
    const { parent, root } = this.#tree;
    const { turns, placement, pool, timeline, barrier } = this.#parts;
    const { bufferOf, firstChild } = gatheringBuffers(this.#tree);
    const length = parcelLength(parcel);
    const buffer = (node: number): Float64Array =>
      pool.subarray(bufferOf[node] * length, (bufferOf[node] + 1) * length);
    const order = this.#tree.order.filter((node) => this.#isHere(node) || this.#isHere(parent[node]));
    const takers = order.map((node) => placement.workerOf[this.#isHere(node) ? node : parent[node]]);

    order.forEach((node, turn) => {
      if (takers[turn] !== barrier.worker) return;
      const local = this.#localOf.get(node);
      for (const piece of parcel) piece.fill(0);
      if (local !== undefined) contribute(local);
      timeline.enter('wait');
      if (turn > 0) turns.waitFor(takers[turn - 1], this.#turnsTaken + turn);
      timeline.enter('mail');
      if (local === undefined) this.#receive(node, parcel);
      const hasGathered = local !== undefined && firstChild[node] >= 0;
      if (node === root || !this.#isHere(parent[node])) {
        if (hasGathered) addFromPacked(buffer(node), parcel);
        if (node !== root) this.#send([(this.#hostOf as Int32Array)[parent[node]]], parcel);
      } else {
        const isFirst = firstChild[parent[node]] === node;
        if (hasGathered && !isFirst) addFromPacked(buffer(node), parcel);
        // A first child's own children have already gathered in the buffer that it hands on.
        if (isFirst && !hasGathered) packParcel(parcel, buffer(parent[node]));
        else addToPacked(parcel, buffer(parent[node]));
      }
      if (turn + 1 < order.length) turns.raise(this.#turnsTaken + turn + 1, takers[turn + 1]);
      timeline.enter('compute');
    });
    this.#turnsTaken += order.length;
    this.#count('up', length);
  }

  /** All nodes get the same numbers, so those on one worker share a copy. */
  passDown(parcel: Parcel): void {
    const { pool, barrier, timeline, border } = this.#parts;
    const { root } = this.#tree;
    const isSource = this.#isHere(root) ? this.holdsRoot : barrier.worker === 0;
    if (border) {
      // The last turns must be over, or their letters would mix with this one.
      timeline.enter('wait');
      barrier.wait();
    }
    timeline.enter('mail');
    if (border && this.holdsRoot) this.#send(otherHosts(border.hosting), parcel);
    else if (border && isSource) this.#receive(root, parcel);
    if (isSource) packParcel(parcel, pool);
    timeline.enter('wait');
    barrier.wait();
    timeline.enter('mail');
    if (!isSource) unpackParcel(pool, parcel);
    timeline.enter('wait');
    barrier.wait();
    timeline.enter('compute');
    this.#count('down', parcelLength(parcel));
  }

  #isHere(node: number): boolean {
    return this.#hostOf?.[node] === this.#parts.border?.hosting.index;
  }

  #send(hosts: readonly number[], parcel: Parcel): void {
    const numbers = new Float64Array(parcelLength(parcel));
    packParcel(parcel, numbers);
    this.#parts.border?.swap(
      hosts.map((host) => [host, numbers]),
      [],
    );
  }

  #receive(node: number, parcel: Parcel): void {
    const host = (this.#hostOf as Int32Array)[node];
    unpackParcel((this.#parts.border as Border).swap([], [[host, parcelLength(parcel)]])[0], parcel);
  }

  #count(direction: 'up' | 'down', length: number): void {
    const messages = this.trips.travel(direction);
    this.traffic.messages += messages;
    this.traffic.bytes += 8 * messages * length;
  }
}
