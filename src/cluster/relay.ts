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
import type { Counters } from './counters.js';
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
}

/**
 * Mail along a spanning tree, for messages too large to keep one for each node. Nodes work out their own
 * parts side by side, then take turns, depth first, to pass them up through a few shared buffers.
 */
export class Relay implements TreeMail {
  /** The whole network's. */
  readonly traffic: Traffic = { messages: 0, bytes: 0 };
  readonly trips: TreeTrips;
  readonly holdsRoot: boolean;
  readonly #tree: SpanningTree;
  readonly #parts: RelayParts;
  readonly #localOf: Map<number, number>;
  #turnsTaken = 0;

  constructor(tree: SpanningTree, trips: TreeTrips, parts: RelayParts) {
    this.trips = trips;
    this.#tree = tree;
    this.#parts = parts;
    const nodes = nodesOf(parts.placement, parts.barrier.worker);
    this.#localOf = new Map(Array.from(nodes, (node, local) => [node, local]));
    this.holdsRoot = this.#localOf.has(tree.root);
  }

  sumUp(parcel: Parcel, contribute: (local: number) => void): void {
    const { order, parent, root } = this.#tree;
    const { turns, placement, pool, timeline } = this.#parts;
    const { bufferOf, firstChild } = gatheringBuffers(this.#tree);
    const length = parcelLength(parcel);
    const buffer = (node: number): Float64Array =>
      pool.subarray(bufferOf[node] * length, (bufferOf[node] + 1) * length);

    order.forEach((node, turn) => {
      const local = this.#localOf.get(node);
      if (local === undefined) return;
      for (const piece of parcel) piece.fill(0);
      contribute(local);
      timeline.enter('wait');
      if (turn > 0) turns.waitFor(placement.workerOf[order[turn - 1]], this.#turnsTaken + turn);
      timeline.enter('mail');
      const hasChildren = firstChild[node] >= 0;
      if (node === root) {
        if (hasChildren) addFromPacked(buffer(node), parcel);
      } else {
        const isFirst = firstChild[parent[node]] === node;
        if (hasChildren && !isFirst) addFromPacked(buffer(node), parcel);
        // A first child's own children have already gathered in the buffer that it hands on.
        if (isFirst && !hasChildren) packParcel(parcel, buffer(parent[node]));
        else addToPacked(parcel, buffer(parent[node]));
        turns.raise(this.#turnsTaken + turn + 1, placement.workerOf[order[turn + 1]]);
      }
      timeline.enter('compute');
    });
    this.#turnsTaken += order.length;
    this.#count('up', length);
  }

  /** All nodes get the same numbers, so those on one worker share a copy. */
  passDown(parcel: Parcel): void {
    const { pool, barrier, timeline } = this.#parts;
    timeline.enter('mail');
    if (this.holdsRoot) packParcel(parcel, pool);
    timeline.enter('wait');
    barrier.wait();
    timeline.enter('mail');
    if (!this.holdsRoot) unpackParcel(pool, parcel);
    timeline.enter('wait');
    barrier.wait();
    timeline.enter('compute');
    this.#count('down', parcelLength(parcel));
  }

  #count(direction: 'up' | 'down', length: number): void {
    const messages = this.trips.travel(direction);
    this.traffic.messages += messages;
    this.traffic.bytes += 8 * messages * length;
  }
}
