import { everyNth, placeIn } from '../arrays.js';
import { rowsOfNode } from '../data/partition.js';
import { type Examples, isSparse } from '../data/table.js';
import type { Kernels } from '../kernels/kernels.js';
import { Operators } from '../kernels/operators.js';
import type { Features } from '../model/features.js';
import { Shard } from '../model/shard.js';
import { squaredErrorOf } from '../objectives/held-squares.js';
import type { Loss } from '../objectives/loss.js';
import type { Objective } from '../objectives/objective.js';
import { SquaredError } from '../objectives/squared-error.js';
import { SummedLoss } from '../objectives/summed-loss.js';
import { SummedSquares } from '../objectives/summed-squares.js';
import { weightRows, weightsIn } from '../solvers/shared/weights.js';
import type { LinkProperties, Problem, Site, Sums } from '../solvers/site.js';
import type { Edit } from '../solvers/solver.js';
import type { HeldRows, Job, RowChanges } from './job.js';

interface SiteParts extends Pick<Site, 'features' | 'nodes' | 'links' | 'sums' | 'openMail'> {
  readonly loss?: Loss;
}

/** A worker's nodes and their rows, as a solver sees them. */
export class WorkerSite implements Site {
  problem: Problem;
  readonly kernels: Kernels;
  readonly features: Features;
  readonly nodes: Int32Array;
  readonly links: LinkProperties;
  readonly sums: Sums;
  readonly openMail: Site['openMail'];
  readonly earlier?: Site['earlier'];
  readonly #shards: Job['shards'];
  readonly #summed?: Job['summed'];
  readonly loss?: Loss;
  #train: Examples;
  /** Edits have given these nodes other rows than the job did. */
  readonly #changed = new Map<number, Int32Array>();
  /** Keeps, by local node, the objectives that cache H or P. Others are made when they are needed. */
  readonly #objectives = new Map<number, Objective>();

  constructor(job: Job, { features, nodes, links, sums, openMail, loss }: SiteParts) {
    this.problem = job.problem;
    this.kernels = features.kernels;
    this.features = features;
    this.nodes = nodes;
    this.links = links;
    this.sums = sums;
    this.openMail = openMail;
    this.#shards = job.shards;
    this.#summed = job.summed;
    this.loss = loss;
    this.#train = job.train;
    // A private solver holds the rows itself, since it whitens them.
    if ((loss && !job.problem.noise) || isSparse(job.train.inputs))
      for (const local of nodes.keys()) this.#objectives.set(local, this.objectiveOf(this.shard(local)));
    else if (job.keepsHessians) {
      const operators = new Operators(this.kernels.memory, nodes.length, features.size, features.outputs);
      for (const node of nodes.keys())
        this.#objectives.set(node, new SquaredError(this.shard(node), { operators, node }));
    }
    if (job.earlier) this.earlier = this.#loadEarlier(job.earlier.betas, job.earlier.rows ?? job);
  }

  shard(local: number): Shard {
    if (this.#summed) throw new RangeError('Rows that are read in passes are known only by their sums.');
    return this.shardOf(this.#rowsOf(local));
  }

  sample(local: number, stride: number, first = 0): Shard {
    const rows = everyNth(this.#rowsOf(local), stride, first);
    const sampled = this.#summed?.sampled;
    if (!sampled) return this.shardOf(rows);
    const places = rows.map((row) => placeIn(sampled, row));
    if (places.some((place, i) => sampled[place] !== rows[i]))
      throw new RangeError('The passes kept another sample.');
    return this.shardOf(places);
  }

  /** The squared error of the rows that these are the sums of. */
  summedSquares(sums: readonly Float64Array[]): SquaredError {
    return new SummedSquares(this.shardOf(new Int32Array()), sums);
  }

  shardOf(rows: Int32Array): Shard {
    return new Shard(this.features, this.#train, rows);
  }

  objective(local: number): Objective {
    if (this.#summed) return this.summedSquares([this.#summed.sums[this.nodes[local]]]);
    return this.#objectives.get(local) ?? this.objectiveOf(this.shard(local));
  }

  squaredError(local: number): SquaredError {
    return this.objective(local) as SquaredError;
  }

  objectiveOf(shard: Shard): Objective {
    return this.loss ? new SummedLoss(shard, this.loss) : squaredErrorOf(shard);
  }

  /** Returns the edits to local nodes. */
  change({ train, held, edits }: RowChanges): Edit[] {
    this.#train = train;
    for (const [node, rows] of held) this.#changed.set(node, rows);
    for (const local of this.#objectives.keys())
      if (held.has(this.nodes[local])) this.#objectives.delete(local);
    const gained = edits.reduce((sum, { added, removed }) => sum + added.length - removed.length, 0);
    this.problem = { ...this.problem, rows: this.problem.rows + gained };
    return edits.flatMap(({ node, added, removed }) => {
      const local = this.nodes.indexOf(node);
      return local < 0 ? [] : { local, added: this.shardOf(added), removed: this.shardOf(removed) };
    });
  }

  #rowsOf(local: number): Int32Array {
    const node = this.nodes[local];
    return this.#changed.get(node) ?? rowsOfNode(this.#shards, node);
  }

  #loadEarlier(betas: Float64Array, { train, shards }: HeldRows): Site['earlier'] {
    const { features, nodes } = this;
    const own = weightRows(this);
    for (const [local, node] of nodes.entries())
      weightsIn(this, own, local).load(betas, node * features.outputs * features.size);
    return {
      betas: own,
      objective: (local) => this.objectiveOf(new Shard(features, train, rowsOfNode(shards, nodes[local]))),
    };
  }
}
