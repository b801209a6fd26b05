import type { SpanningTree } from '../graph/spanning-tree.js';
import type { Block } from '../kernels/block.js';
import type { Kernels } from '../kernels/kernels.js';
import { Features } from '../model/features.js';
import { Shard } from '../model/shard.js';
import type { Mail, MessagePlan, Problem, Site, TreeMail } from '../solvers/solver.js';
import type { Job, Traffic } from './job.js';
import { Mailboxes } from './mailboxes.js';
import { nodesOf } from './placement.js';
import type { Reducer } from './reduce.js';
import { Relay, type RelayParts } from './relay.js';

/** The site that a solver sees on a worker thread. */
export class WorkerSite implements Site {
  readonly problem: Problem;
  readonly features: Features;
  readonly nodes: Int32Array;
  /** The whole network's, counted as a trip up and down a spanning tree for each `reduce`. */
  readonly reduceTraffic: Traffic = { messages: 0, bytes: 0 };
  mailboxes?: Mailboxes;
  relay?: Relay;
  readonly #job: Job;
  readonly #relayParts: RelayParts;
  readonly #reducer: Reducer;

  constructor(
    readonly kernels: Kernels,
    job: Job,
    reducer: Reducer,
    relayParts: RelayParts,
  ) {
    this.#job = job;
    this.#relayParts = relayParts;
    this.#reducer = reducer;
    this.problem = job.problem;
    this.features = new Features(kernels, job.architecture);
    this.nodes = nodesOf(job.placement, relayParts.barrier.worker);
  }

  /** This worker's share of the network's. */
  get traffic(): Traffic {
    if (this.relay?.holdsRoot) return this.relay.traffic;
    const messages = this.mailboxes?.messages ?? 0;
    return { messages, bytes: 8 * messages * (this.mailboxes?.plan.size ?? 0) };
  }

  shard(local: number): Shard {
    const { offsets, rows } = this.#job.shards;
    const node = this.nodes[local];
    return new Shard(this.features, this.#job.train, rows.subarray(offsets[node], offsets[node + 1]));
  }

  openMail(plan: MessagePlan): Mail {
    const { problem, placement } = this.#job;
    this.mailboxes = new Mailboxes(
      this.kernels.memory,
      problem.graph,
      placement,
      this.#relayParts.barrier.worker,
      plan,
    );
    return this.mailboxes;
  }

  openTree(): TreeMail {
    this.relay = new Relay(this.#job.tree as SpanningTree, this.#relayParts);
    return this.relay;
  }

  reduce(total: Block, contribute: (local: number, part: Block) => void, how?: 'sum' | 'max'): Block {
    const { nodes } = this.problem.graph;
    this.reduceTraffic.messages += 2 * (nodes - 1);
    this.reduceTraffic.bytes += 2 * (nodes - 1) * 8 * total.rows * total.columns;
    return this.#reducer.reduce(total, nodes, this.nodes, contribute, how);
  }
}
