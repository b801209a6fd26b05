import type { PlacedLink } from '../graph/graph.js';
import type { Segments } from '../kernels/segments.js';
import type { Mail } from '../solvers/site.js';

/** A solver's mail, as its worker drives it. */
export interface WorkerMail extends Mail {
  /** The round whose messages are in the inbox. */
  readonly round: number;
  /** Counts this worker's share of the messages so far, each of which takes `messageBytes` on its link. */
  readonly messages: number;
  readonly messageBytes: number;
  /** The length of the array that `connect` needs. */
  readonly sharedLength: number;
  /** Is told of each occasional message that a local node sends down a link, in the round that it is for. */
  onHop?: (link: PlacedLink) => void;
  connect(mailboxes: Float64Array): void;
  /** Publishes the outbox. A barrier must follow before anyone collects. */
  post(): void;
  /** Begins the next round: the outbox becomes the inbox, and other workers' and hosts' messages join it. */
  collect(): void;
  /** For each local node, all of its mail that a checkpoint must save. */
  states(): Segments[];
  /** Is called before messages that owe nothing to the earlier ones. */
  forget?(): void;
}
