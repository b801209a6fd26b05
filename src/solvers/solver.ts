import type { Graph } from '../graph/graph.js';
import type { Topology } from '../graph/topologies.js';
import type { Block } from '../kernels/block.js';
import type { Kernels } from '../kernels/kernels.js';
import type { Features } from '../model/features.js';
import type { Shard } from '../model/shard.js';
import type { CostChoice } from './costs/cost.js';
import type { Parcel } from './parcel.js';

/** What every node knows before the run. */
export interface Problem {
  readonly graph: Graph;
  /** λ₂ and λ_max of the graph's Laplacian. */
  readonly spectrum: { readonly second: number; readonly largest: number };
  /** N, over all nodes. */
  readonly rows: number;
  readonly c: number;
  /** Whether `tree` is to choose C, in place of `c`. */
  readonly choosesC?: boolean;
  /** The family from which each round's links are drawn afresh. */
  readonly redraw?: { readonly topology: Topology; readonly degree?: number };
  readonly gamma: number;
  readonly seed: number;
  /** The share of messages that are lost. */
  readonly linkLoss?: number;
  /** In place of squared error. */
  readonly cost?: CostChoice;
  /** Whether rows will come and go. */
  readonly editable?: boolean;
}

/** Rows that have joined and left one node. */
export interface Edit {
  readonly local: number;
  readonly added: Shard;
  readonly removed: Shard;
}

/** A running sum that removals have cut to less than this share of itself has lost digits. */
export const LEAST_SHARE_LEFT = 1e-3;

/** What a solver declares about its messages. */
export interface MessagePlan {
  /** Numbers in a message, as traffic counts them. */
  readonly size: number;
  /** Numbers in a slot: the message with its padding. */
  readonly width: number;
  /** Whether a node has one message for all its neighbours, or one for each link. */
  readonly per: 'node' | 'link';
  /** Only slots given to `send` count as sent; they carry their round, so that silence shows. */
  readonly occasional?: boolean;
  /** The links of each round, where they change. Messages are then per node. */
  readonly graphAt?: (round: number) => Graph;
}

/**
 * A worker's messages, one to a row. A step reads `inbox` and writes `outbox`; between steps the two
 * change places, and rows from other workers are filled in.
 */
export interface Mail {
  readonly inbox: Block;
  readonly outbox: Block;
  /** The links that the inbox came over. */
  readonly graph: Graph;
  /**
   * The row that holds a node's message or, per link, the message over `graph.neighbours[index]`.
   * Per node, the worker's own nodes come first, in order.
   */
  slotOf(index: number): number;
  send(slot: number): void;
  arrived(slot: number): boolean;
}

/** Messages along a spanning tree. Every worker makes the same calls, in the same order. */
export interface TreeMail {
  readonly holdsRoot: boolean;
  /** Adds up what `contribute` puts in the zeroed parcel for each node. The root's worker is left with the total. */
  sumUp(parcel: Parcel, contribute: (local: number) => void): void;
  /** Gives every worker the root's parcel. */
  passDown(parcel: Parcel): void;
}

/** A worker's share of the network: all that a solver may see. It knows no thread, clock or file. */
export interface Site {
  readonly problem: Problem;
  readonly kernels: Kernels;
  readonly features: Features;
  /** The nodes held here. A place in this list is called `local`. */
  readonly nodes: Int32Array;
  shard(local: number): Shard;
  /** Where the nodes go on from before a change: their weights, and the rows that they then had. */
  readonly earlier?: { readonly betas: Block; shard(local: number): Shard };
  /** A solver that sends messages calls one of these two, once. */
  openMail(plan: MessagePlan): Mail;
  openTree(): TreeMail;
  /**
   * Fills `total` with the sum (or the largest) over all nodes, in node order, of what `contribute`
   * puts in a zeroed block of the same shape. Every worker must call it at the same point.
   */
  reduce(total: Block, contribute: (local: number, part: Block) => void, how?: 'sum' | 'max'): Block;
}

/** A solver at work on one site. */
export interface SolverState {
  /** Takes every local node through round `round`, counted from 1. */
  step(round: number): void;
  /** Row `local` holds that node's β: M padded vectors of L, end to end. */
  estimates(): Block;
  /** Ĝ, if the solver has built it. */
  readonly hessian?: Block;
  /** The length of Newton's step from β̄, where Ĝ will not serve. */
  newtonStep?(mean: Block): number;
  /** All that rounds change at a node, besides its messages. A checkpoint saves it. */
  kept?(local: number): Parcel;
  /** Takes in edits that the shards already show. `restart` drops the agreement reached. */
  edit?(edits: readonly Edit[], restart: boolean): void;
}

export interface Solution {
  readonly c: number;
  /** How far from β* rounding may have left the answer, relative to its size. */
  readonly error: number;
}

/** A solver that does its whole exchange at once, with no barrier between hops. */
export interface TreeState extends Pick<SolverState, 'estimates' | 'edit'> {
  solve(): Solution;
}

/** Sets up the site's nodes, and leaves their first messages in the outbox. */
export type SiteSolver = (site: Site) => SolverState | TreeState;
