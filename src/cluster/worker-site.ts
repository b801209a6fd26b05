import { joined } from '../arrays.js';
import { rowsOfNode } from '../data/partition.js';
import type { Examples } from '../data/table.js';
import type { SpanningTree } from '../graph/spanning-tree.js';
import type { Block } from '../kernels/block.js';
import type { Kernels } from '../kernels/kernels.js';
import { Features } from '../model/features.js';
import { Shard } from '../model/shard.js';
import { weightRows, weightsIn } from '../solvers/mixing.js';
import type { Edit, Mail, MessagePlan, Problem, Site, TreeMail } from '../solvers/solver.js';
import { TreeTrips } from '../solvers/tree-trips.js';
import type { Job, RowChanges, Traffic } from './job.js';
import { Mailboxes } from './mailboxes.js';
import { nodesOf } from './placement.js';
import type { Reducer } from './reduce.js';
import { Relay, type RelayParts } from './relay.js';

/** The site that a solver sees on a worker thread. */
export class WorkerSite implements Site {
  problem: Problem;
  readonly features: Features;
  readonly nodes: Int32Array;
  /** The whole network's, counted as a trip up and down a spanning tree for each `reduce`. */
  readonly reduceTraffic: Traffic = { messages: 0, bytes: 0 };
  readonly earlier?: Site['earlier'];
  mailboxes?: Mailboxes;
  relay?: Relay;
  readonly #job: Job;
  readonly #relayParts: RelayParts;
  readonly #reducer: Reducer;
  #train: Examples;
  /** The rows of nodes that no longer hold the job's. */
  readonly #changed = new Map<number, Int32Array>();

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
    this.#train = job.train;
    if (job.earlier) this.earlier = this.#loadEarlier(job.earlier);
  }

  /** This worker's share of the network's. */
  get traffic(): Traffic {
    if (this.relay?.holdsRoot) return this.relay.traffic;
    const messages = this.mailboxes?.messages ?? 0;
    return { messages, bytes: 8 * messages * (this.mailboxes?.plan.size ?? 0) };
  }

  /** Whether some of the network's rows are on other hosts alone. */
  get lacksRows(): boolean {
    return this.#job.shards.rows.length < this.#job.problem.rows;
  }

  countAfresh(): void {
    for (const traffic of [this.reduceTraffic, this.relay?.traffic ?? {}])
      Object.assign(traffic, { messages: 0, bytes: 0 });
    if (this.relay) this.relay.trips.round = 0;
    if (this.mailboxes) this.mailboxes.messages = 0;
  }

  shard(local: number): Shard {
    return new Shard(this.features, this.#train, this.#rowsOf(this.nodes[local]));
  }

  /** All the network's rows, or those given, in the order of their table. */
  pooled(rows?: Int32Array): Shard {
    const held = (): Int32Array =>
      this.#changed.size === 0
        ? this.#job.shards.rows
        : joined(Array.from({ length: this.problem.graph.nodes }, (_, node) => this.#rowsOf(node)));
    return new Shard(this.features, this.#train, (rows ?? held()).toSorted());
  }

  /** Returns the edits to local nodes. */
  change({ train, held, edits }: RowChanges): Edit[] {
    this.#train = train;
    for (const [node, rows] of held) this.#changed.set(node, rows);
    const gained = edits.reduce((sum, { added, removed }) => sum + added.length - removed.length, 0);
    this.problem = { ...this.problem, rows: this.problem.rows + gained };
    const shardOf = (rows: Int32Array): Shard => new Shard(this.features, train, rows);
    return edits.flatMap(({ node, added, removed }) => {
      const local = this.nodes.indexOf(node);
      return local < 0 ? [] : { local, added: shardOf(added), removed: shardOf(removed) };
    });
  }

  openMail(plan: MessagePlan): Mail {
    const { problem, placement } = this.#job;
    this.mailboxes = new Mailboxes(
      this.kernels.memory,
      problem.graph,
      placement,
      this.#relayParts.barrier.worker,
      plan,
      this.#job.firstRound,
      this.#relayParts.border,
    );
    return this.mailboxes;
  }

  openTree(): TreeMail {
    const tree = this.#job.tree as SpanningTree;
    this.relay = new Relay(
      tree,
      new TreeTrips(tree, this.problem, this.#job.firstRound ?? 0),
      this.#relayParts,
    );
    return this.relay;
  }

  reduce(total: Block, contribute: (local: number, part: Block) => void, how?: 'sum' | 'max'): Block {
    const { nodes } = this.problem.graph;
    this.reduceTraffic.messages += 2 * (nodes - 1);
    this.reduceTraffic.bytes += 2 * (nodes - 1) * 8 * total.rows * total.columns;
    return this.#reducer.reduce(total, nodes, this.nodes, contribute, how, this.#relayParts.border);
  }

  #rowsOf(node: number): Int32Array {
    return this.#changed.get(node) ?? rowsOfNode(this.#job.shards, node);
  }

  #loadEarlier({ betas, rows = this.#job }: NonNullable<Job['earlier']>): Site['earlier'] {
    const { features, nodes } = this;
    const own = weightRows(this);
    for (const [local, node] of nodes.entries())
      weightsIn(this, own, local).load(betas, node * features.outputs * features.size);
    return {
      betas: own,
      shard: (local) => new Shard(features, rows.train, rowsOfNode(rows.shards, nodes[local])),
    };
  }
}
