import { norm, relative, sequence } from '../arrays.js';
import { isSparse } from '../data/table.js';
import type { Block } from '../kernels/block.js';
import { Moments } from '../objectives/moments.js';
import type { Objective } from '../objectives/objective.js';
import { costByFactor, PooledSquares, type QuadraticCost } from '../objectives/pooled-squares.js';
import { SquaredError } from '../objectives/squared-error.js';
import type { SolvedSystem } from '../solvers/solver.js';
import type { HostChannel } from './host-channel.js';
import type { Job } from './job.js';
import type { Reducer } from './reduce.js';
import type { WorkerSite } from './worker-site.js';

/** With more nodes than this, the rows are summed in as many groups instead, where they are all at hand. */
export const MOST_COST_PARTS = 256;

/** How near the nodes' mean β̄ is to the least cost, on the training rows. */
export interface Optimality {
  /** ‖β̄‖²/(2C) plus the summed loss. */
  readonly cost?: number;
  readonly gradientNorm?: number;
  /** cost / the reference's cost − 1. */
  readonly costGap?: number;
}

/**
 * Observes the network's cost. Under squared error it uses P and Q where the reference or the solver has summed them,
 * and so makes no pass over the rows. No node learns from its sums, so they are no part of the traffic unless they are
 * masked. Every worker makes the same calls, and gets the same answers.
 */
export class NetworkCost {
  readonly #job: Job;
  readonly #site: WorkerSite;
  readonly #reducer: Reducer;
  readonly #channel?: HostChannel;
  #room?: PooledSquares;
  /** What holds until the rows change. */
  #known: { pooled?: PooledSquares; atZero?: number; reference?: Block; least?: number } = {};

  constructor(job: Job, site: WorkerSite, reducer: Reducer, channel?: HostChannel) {
    this.#job = job;
    this.#site = site;
    this.#reducer = reducer;
    this.#channel = channel;
  }

  forget(): void {
    this.#known = {};
  }

  /** Takes `reference` as the minimiser of this cost. Returns a function to be shown any P and Q that it is solved from. */
  refer(reference: Block): ((moments: Moments) => void) | undefined {
    this.#known = { reference };
    return this.#canPool ? this.#keeper() : undefined;
  }

  at(beta: Block, c: number, system?: SolvedSystem): Optimality {
    const { kernels } = this.#site;
    const known = this.#known;
    const { reference } = known;
    if (!Number.isFinite(norm(beta.values)))
      return { cost: Number.NaN, gradientNorm: Number.NaN, costGap: reference && Number.NaN };
    const isAskedAgain = this.#job.costChecks !== 'last';
    if (this.#canPool && !known.pooled && (isAskedAgain || (this.#job.summed && !system))) this.#pool();
    return kernels.memory.scoped(() => {
      const own = this.#measure(beta, 1 / c, system);
      if (this.#site.loss?.isValueRough) return { gradientNorm: own.gradientNorm };
      if (!reference) return own;
      known.least ??= this.#measure(reference, 1 / c, system).cost;
      const step = kernels.combine(kernels.memory.copy(beta), 1, beta, -1, reference);
      const rise = known.pooled?.rise(step, 1 / c) ?? own.cost - known.least;
      return { ...own, costGap: relative(rise, Math.abs(known.least)) };
    });
  }

  /** A pass is the cheaper way where the rows are sparse or fewer than the units, or where P is too large to solve by. */
  get #canPool(): boolean {
    const { problem, features } = this.#site;
    if (this.#job.summed) return true;
    if (problem.loss || problem.takesTrips || isSparse(this.#job.train.inputs)) return false;
    return features.size <= problem.rows;
  }

  /** It takes its memory at once, since the moments will be in a scope that ends. */
  #keeper(): (moments: Moments) => void {
    this.#room ??= new PooledSquares(this.#site.features);
    return (moments) => {
      this.#known.pooled = this.#room?.set(moments);
    };
  }

  #pool(): void {
    const keep = this.#keeper();
    this.#site.kernels.memory.scoped(() => {
      const moments = new Moments(this.#site.features);
      this.#sum(moments.stacked, (objective) => (objective as SquaredError).moments(moments));
      keep(moments);
    });
  }

  #measure(beta: Block, ridge: number, system?: SolvedSystem): { cost: number; gradientNorm: number } {
    const { kernels } = this.#site;
    const known = this.#known;
    const penalty = (ridge * norm(beta.values) ** 2) / 2;
    const quadratic = known.pooled?.costAt(beta, ridge) ?? (system && this.#askRoot(system, beta));
    if (quadratic) {
      known.atZero ??= this.#sum(kernels.memory.block(1, 1), (objective, part) =>
        part.set(0, 0, (objective as SquaredError).valueAtZero()),
      ).get(0, 0);
      // Where the fit is all but exact, rounding could leave the loss below 0.
      return {
        cost: Math.max(penalty, known.atZero + quadratic.change),
        gradientNorm: quadratic.gradientNorm,
      };
    }
    const total = this.#sum(kernels.memory.block(beta.rows + 1, beta.columns), (objective, part) => {
      const gradient = part.window(0, 0, beta.rows);
      if (objective instanceof SquaredError)
        part.set(beta.rows, 0, objective.valueWithGradient(gradient, beta));
      else {
        objective.addGradient(gradient, beta);
        part.set(beta.rows, 0, objective.value(beta));
      }
    });
    const gradient = total.window(0, 0, beta.rows);
    return {
      cost: penalty + total.get(beta.rows, 0),
      gradientNorm: norm(kernels.combine(gradient, 1, gradient, ridge, beta).store()),
    };
  }

  #askRoot({ factor, q }: SolvedSystem, beta: Block): QuadraticCost {
    const { kernels, nodes } = this.#site;
    const [change, gradientNorm] = this.#sumByNode(kernels.memory.block(1, 2), (local, part) => {
      if (!factor || nodes[local] !== this.#job.tree?.root) return;
      const own = costByFactor(kernels, factor, q, beta);
      part.load([own.change, own.gradientNorm]);
    }).row(0);
    return { change, gradientNorm };
  }

  /** Adds up what `contribute` makes of each share of the rows. The shares do not depend on the workers. */
  #sum(total: Block, contribute: (objective: Objective, part: Block) => void): Block {
    const site = this.#site;
    const { problem, shards, summed } = this.#job;
    if (problem.loss || summed || isSparse(this.#job.train.inputs))
      return this.#sumByNode(total, (local, part) => contribute(site.objective(local), part));
    // A node's own objective would keep the P that is summed here, and the stopping rule would then round otherwise.
    if (
      problem.editable ||
      this.#job.areRowsApart ||
      this.#job.masking ||
      problem.graph.nodes <= MOST_COST_PARTS
    )
      return this.#sumByNode(total, (local, part) => contribute(site.objectiveOf(site.shard(local)), part));
    const mine = sequence(MOST_COST_PARTS).filter((group) => this.#reducer.takes(group));
    const size = Math.ceil(problem.rows / MOST_COST_PARTS);
    return this.#reducer.reduce(total, MOST_COST_PARTS, mine, (index, part) => {
      const rows = shards.rows.subarray(mine[index] * size, (mine[index] + 1) * size);
      contribute(site.objectiveOf(site.shardOf(rows)), part);
    });
  }

  #sumByNode(total: Block, contribute: (local: number, part: Block) => void): Block {
    const { problem, nodes, sums } = this.#site;
    if (this.#job.masking) return sums.add(total, contribute);
    return this.#reducer.reduce(total, problem.graph.nodes, nodes, contribute, 'sum', this.#channel);
  }
}
