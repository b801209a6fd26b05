// All that a solver may see of the network. It knows no thread, clock, host or file.

import type { Graph } from '../graph/types.js';
import type { Block } from '../kernels/block.js';
import type { Kernels } from '../kernels/kernels.js';
import type { Segments } from '../kernels/segments.js';
import type { Features } from '../model/features.js';
import type { Shard } from '../model/shard.js';
import type { LossChoice } from '../objectives/catalogue.js';
import type { Loss } from '../objectives/loss.js';
import type { Objective } from '../objectives/objective.js';
import type { SquaredError } from '../objectives/squared-error.js';
import type { Stepping } from './gradient/step.js';

/** What every node knows before the run. */
export interface Problem {
  readonly graph: Graph;
  /** λ₂ and λ_max of the graph's Laplacian. */
  readonly spectrum: { readonly second: number; readonly largest: number };
  /** N, over all nodes. */
  readonly rows: number;
  /** NaN while an exact solver has yet to choose it. */
  readonly c: number;
  /** The values of those that the solver declares. */
  readonly parameters: Readonly<Record<string, number>>;
  /** For a gradient method. */
  readonly stepping?: Stepping;
  readonly seed: number;
  /** The round after which these nodes became a network. */
  readonly startRound: number;
  /** A loss to minimise in place of squared error. */
  readonly loss?: LossChoice;
  /** Whether a solver on a tree must make trip after trip, since no one sum describes the cost. */
  readonly takesTrips?: boolean;
  /** Under `--epsilon`: the standard deviation of the noise in each release, by its name. */
  readonly noise?: Readonly<Record<string, number>>;
  /** Whether rows will come and go. */
  readonly editable?: boolean;
  /** Whether these nodes are one of the smaller parts of a network that has split, and so do not give the model. */
  readonly isMinorPart?: boolean;
}

/** Each node's share of the penalty: 1/(VC). */
export function localRidge({ graph, c }: Problem): number {
  return 1 / (graph.nodes * c);
}

/** What a solver may know of the links in advance. */
export interface LinkProperties {
  /** Whether a message may fail to arrive in its round: it is lost or late, or a node is asleep. */
  readonly isLossy: boolean;
  readonly hasSleepers: boolean;
  readonly isCompressed: boolean;
  /** About the rounds by which a compressed vector of this length lags behind the true one. */
  noiseOf(length: number): number;
  /** The rounds to allow for, with a margin, between a change in a message of this size and its effect. */
  delayOf(bytes: number): number;
  readonly isRedrawn: boolean;
  /** Every graph that a round may have, where they are few enough to prepare for. */
  readonly graphs: readonly Graph[];
}

/** Numbers of one kind and scale within a slot, which compression codes together. */
export interface MessagePart {
  readonly start: number;
  readonly rows: number;
  readonly columns: number;
  readonly rowStep?: number;
  /** Whether it must cross unchanged, as a number that others are divided by must. */
  readonly isExact?: boolean;
}

/** What a solver declares about its messages. */
export interface MessagePlan {
  /** Numbers in a message, as traffic counts them. */
  readonly size: number;
  /** Numbers in a slot: the message with its padding. */
  readonly width: number;
  /** By default, the first `size` numbers are one part. */
  readonly parts?: readonly MessagePart[];
  /** Whether the solver allows for compression's noise in a way of its own, and so wants no damping. */
  readonly dampsItself?: boolean;
  /** Whether a node has one message for all its neighbours, or one for each link. */
  readonly per: 'node' | 'link';
  /** Only slots given to `send` count as sent. They carry their round, so that silence shows, and are timed one after another. */
  readonly occasional?: boolean;
  /** Whether a message may arrive while the reply is lost. Otherwise both ends skip such a link for the round. */
  readonly toleratesOneWayLoss?: boolean;
  /** Whether it wants late messages as they are, with no `copies`. One that tolerates one-way loss always does. */
  readonly toleratesLateMail?: boolean;
}

/**
 * A worker's messages, one to a row. A step reads `inbox` and writes `outbox`. Between steps the two
 * change places, and rows from other workers are filled in. Per node, the worker's own nodes come first, in order.
 */
export interface Mail {
  readonly inbox: Block;
  readonly outbox: Block;
  /** The links that this round's messages were sent over. */
  readonly graph: Graph;
  readonly copies?: Copies;
  /** The row of the inbox that has what came over a link, which is a place in the `neighbours` of this round's graph, or of the one given. */
  slotIn(link: number, graph?: Graph): number;
  /** The row of the outbox that goes down a link. */
  slotOut(link: number): number;
  /** Whether this round's message from one node got through to another. Both ends know. */
  arrived(from: number, to: number): boolean;
  /** The rounds by which a link's messages are late, if any are. */
  lagOf?(link: number): number;
  /** Whether a node takes part in this round. Nothing arrives at one that does not, and its state must stay as it is. */
  isAwake(node: number): boolean;
  send(slot: number): void;
}

/**
 * Where mail is compressed or late, a node has only copies m̂ of its neighbours' messages. It must set its own copies against those,
 * or the errors would add up: Wm becomes m + damping · (W − I) m̂. `mixer` sees to that.
 */
export interface Copies {
  readonly damping: number;
  /** The row of the inbox that has the sender's copy of what it has sent over a link. */
  slotOf(link: number): number;
}

/** Puts one node's part of a sum in a zeroed block. */
export type Contribution = (local: number, part: Block) => void;

/** The one way to add across the network, on threads or hosts. Every worker makes the same calls in the same order. */
export interface Sums {
  /** Fills `total` with the sum over all nodes, taken in node order. */
  add(total: Block, contribute: Contribution): Block;
  /** Fills `total` with the mean over all nodes of `rows`, which has a row for each local node. */
  mean(total: Block, rows: Block): Block;
  largest(total: Block, contribute: Contribution): Block;
  /** Gives every worker the same bits in `block`, which hosts with different kernels may have rounded differently. */
  agree(block: Block): Block;
  /** For a solver that declares a tree: sums that are too large to keep one for each node. */
  readonly tree: TreeSums;
}

export interface TreeSums {
  readonly root: number;
  readonly holdsRoot: boolean;
  /**
   * Adds up what `contribute` puts in the zeroed segments for each node. The root's worker is left with the total.
   * In a private run the sum must name the `release` that it is, and gets that one's noise.
   */
  sumUp(segments: Segments, contribute: (local: number) => void, release?: string): void;
  /** Gives every worker the root's segments. */
  passDown(segments: Segments): void;
}

/** One worker's share of the network. */
export interface Site {
  readonly problem: Problem;
  readonly kernels: Kernels;
  readonly features: Features;
  /** The nodes held here. A place in this list is called `local`. */
  readonly nodes: Int32Array;
  readonly links: LinkProperties;
  readonly sums: Sums;
  /** Of one row, unless it is the squared error. */
  readonly loss?: Loss;
  /** After a change: the nodes' last weights, and their objectives at the time. */
  readonly earlier?: { readonly betas: Block; objective(local: number): Objective };
  shard(local: number): Shard;
  /** Every `stride`th of the node's rows, from the place `first` on. */
  sample(local: number, stride: number, first?: number): Shard;
  objective(local: number): Objective;
  /** The node's objective, for a solver that refuses other losses. */
  squaredError(local: number): SquaredError;
  /** A solver that sends messages in rounds calls this once. */
  openMail(plan: MessagePlan): Mail;
}
