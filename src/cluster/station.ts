import { performance } from 'node:perf_hooks';
import { norm } from '../arrays.js';
import type { Block } from '../kernels/block.js';
import { Kernels } from '../kernels/kernels.js';
import { Agreement, farthest } from '../solvers/agreement.js';
import { findSolver } from '../solvers/find.js';
import { weightsIn } from '../solvers/mixing.js';
import type { Solution, SolverState, TreeState } from '../solvers/solver.js';
import { Barrier } from './barrier.js';
import type { Commons } from './commons.js';
import { Counters } from './counters.js';
import type { Job, Traffic } from './job.js';
import { Reducer } from './reduce.js';
import { centralSolution } from './reference.js';
import { Scorer } from './scorer.js';
import { Timeline } from './timeline.js';
import { RoundLog, type WorkerTimings } from './timings.js';
import { WorkerSite } from './worker-site.js';

/** One worker's view of the nodes' agreement. Lengths are absolute. */
export interface Reading {
  readonly spread: number;
  readonly meanLength: number;
  /** The largest ‖βᵢ − β*‖, if β* is known. */
  readonly error?: number;
  /** Node 0's β, from the worker that holds it. */
  readonly model?: Float64Array;
}

export interface WorkerReport {
  readonly timings: WorkerTimings;
  readonly traffic: Traffic;
  readonly reduceTraffic: Traffic;
}

/** All that a worker does. The coordinator calls the same method on every station at once. */
export class Station {
  readonly #job: Job;
  readonly #barrier: Barrier;
  readonly #reducer: Reducer;
  readonly #site: WorkerSite;
  readonly #agreement: Agreement;
  readonly #scorer?: Scorer;
  readonly #log = new RoundLog();
  readonly #timeline = new Timeline();
  #solver!: SolverState | TreeState;
  #reference?: Block;
  #round = 0;
  #firstRoundAt = 0;

  constructor(job: Job, commons: Commons, worker: number) {
    const kernels = new Kernels(commons.backend);
    this.#job = job;
    this.#barrier = new Barrier(commons.barrier, worker);
    this.#reducer = new Reducer(commons.pool, this.#barrier, kernels.memory);
    this.#site = new WorkerSite(kernels, job, this.#reducer, {
      pool: commons.pool,
      turns: new Counters(commons.turns, worker),
      barrier: this.#barrier,
      placement: job.placement,
      timeline: this.#timeline,
    });
    this.#agreement = new Agreement(this.#site);
    this.#scorer = job.test && new Scorer(this.#site.features, job.test, worker, this.#barrier.workers);
  }

  /** Sets up the nodes. Returns the length of the mailboxes that they need. */
  async setUp(): Promise<number> {
    this.#solver = (await findSolver(this.#job.solver))(this.#site);
    return this.#site.mailboxes?.sharedLength ?? 0;
  }

  connect(mailboxes: Float64Array): void {
    this.#site.mailboxes?.connect(mailboxes);
    this.#site.mailboxes?.post();
  }

  /** Returns β*, as M × L. */
  findReference(c: number): Float64Array {
    this.#reference = centralSolution(this.#job, c, this.#site.features, this.#reducer, this.#barrier);
    return this.#reference.store();
  }

  /** Runs up to round `last`. Nothing in this loop allocates, awaits or wakes the coordinator. */
  advance(last: number): void {
    const { mailboxes } = this.#site;
    const solver = this.#solver as SolverState;
    // Workers wake at different times, which is no part of a round.
    this.#barrier.wait();
    let start = performance.now();
    if (this.#round === 0) this.#firstRoundAt = start;
    const origin = this.#firstRoundAt;
    while (this.#round < last) {
      mailboxes?.collect();
      const collected = performance.now();
      solver.step(++this.#round);
      const computed = performance.now();
      mailboxes?.post();
      const posted = performance.now();
      this.#barrier.wait();
      const end = performance.now();
      const mail = collected - start + (posted - computed);
      this.#log.add(
        this.#round,
        1e3 * (start - origin),
        1e3 * (computed - collected),
        1e3 * mail,
        1e3 * (end - posted),
      );
      start = end;
    }
  }

  /** Runs a tree solver's whole exchange. Its hops are its rounds. */
  solve(): Solution & { rounds: number } {
    this.#barrier.wait();
    this.#timeline.enter('compute');
    const solution = (this.#solver as TreeState).solve();
    this.#timeline.enter();
    this.#round = this.#site.relay?.hops ?? 0;
    this.#log.addEvenly(this.#round, this.#timeline.totals);
    return { ...solution, rounds: this.#round };
  }

  /** Runs up to round `last`, then takes a reading. */
  check(last: number): Reading {
    this.advance(last);
    const site = this.#site;
    const estimates = this.#estimates();
    const first = site.nodes.indexOf(0);
    return {
      spread: this.#agreement.spread(estimates),
      meanLength: norm(this.#agreement.mean.values),
      error: this.#reference && farthest(estimates, this.#reference),
      model: first < 0 ? undefined : weightsIn(site, estimates, first).store(),
    };
  }

  newtonStep(): number {
    return this.#agreement.newtonStep((this.#solver as SolverState).hessian);
  }

  /** See `Scorer.losses`. */
  score(models: Float64Array, outputs: readonly Float64Array[]): Float64Array[] {
    return this.#scorer?.losses(models, outputs) ?? [];
  }

  /** Writes each local node's β, as M × L, to its place in `betas`. */
  report(betas: Float64Array): WorkerReport {
    const site = this.#site;
    const estimates = this.#estimates();
    const length = site.features.outputs * site.features.size;
    site.nodes.forEach((node, local) => {
      weightsIn(site, estimates, local).store(betas, node * length);
    });
    const timings = { ...this.#log.report(), spans: site.relay && this.#timeline.spans };
    return { timings, traffic: site.traffic, reduceTraffic: site.reduceTraffic };
  }

  #estimates(): Block {
    return this.#solver.estimates().window(0, 0, this.#site.nodes.length);
  }
}
