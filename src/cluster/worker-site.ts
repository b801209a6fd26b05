import type { Block } from '../kernels/block.js';
import type { Kernels } from '../kernels/kernels.js';
import { Features } from '../model/features.js';
import { Shard } from '../model/shard.js';
import type { Mail, MessagePlan, Problem, Site } from '../solvers/solver.js';
import type { Job, Traffic } from './job.js';
import { Mailboxes } from './mailboxes.js';
import { nodesOf } from './placement.js';
import type { Reducer } from './reduce.js';

/** The site that a solver sees on a worker thread. */
export class WorkerSite implements Site {
  readonly problem: Problem;
  readonly features: Features;
  readonly nodes: Int32Array;
  /** The whole network's, counted as a trip up and down a spanning tree for each `reduce`. */
  readonly reduceTraffic: Traffic = { messages: 0, bytes: 0 };
  mailboxes?: Mailboxes;
  readonly #job: Job;
  readonly #worker: number;
  readonly #reducer: Reducer;

  constructor(
    readonly kernels: Kernels,
    job: Job,
    worker: number,
    reducer: Reducer,
  ) {
    this.#job = job;
    this.#worker = worker;
    this.#reducer = reducer;
    this.problem = job.problem;
    this.features = new Features(kernels, job.architecture);
    this.nodes = nodesOf(job.placement, worker);
  }

  get traffic(): Traffic {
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
    this.mailboxes = new Mailboxes(this.kernels.memory, problem.graph, placement, this.#worker, plan);
    return this.mailboxes;
  }

  reduce(total: Block, contribute: (local: number, part: Block) => void, how?: 'sum' | 'max'): Block {
    const { nodes } = this.problem.graph;
    this.reduceTraffic.messages += 2 * (nodes - 1);
    this.reduceTraffic.bytes += 2 * (nodes - 1) * 8 * total.rows * total.columns;
    return this.#reducer.reduce(total, nodes, this.nodes, contribute, how);
  }
}
