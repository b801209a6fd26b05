import { performance } from 'node:perf_hooks';
import { norm } from '../arrays.js';
import type { Block } from '../kernels/block.js';
import { Agreement, farthest } from '../solvers/agreement.js';
import { type Cost, findCost } from '../solvers/costs/cost.js';
import { generalDcelm } from '../solvers/costs/general.js';
import { findSolver } from '../solvers/find.js';
import { weightsIn } from '../solvers/mixing.js';
import { type Parcel, packParcel, parcelLength, unpackParcel } from '../solvers/parcel.js';
import type { Solution, SolverState, TreeState } from '../solvers/solver.js';
import { Barrier } from './barrier.js';
import { Border } from './border.js';
import type { Commons } from './commons.js';
import { Counters } from './counters.js';
import { type Desk, Logbook } from './desk.js';
import type { Job, NodeStates, RowChanges, Traffic } from './job.js';
import type { LineEnd } from './line.js';
import { Reducer } from './reduce.js';
import { solveBySums, solveCentrally } from './reference.js';
import { Scorer } from './scorer.js';
import type { WorkerTimings } from './timings.js';
import { WorkerSite } from './worker-site.js';

/** One worker's view of the nodes' agreement. Lengths are absolute. */
export interface Reading {
  readonly spread: number;
  readonly meanLength: number;
  /** The largest ‖βᵢ − β*‖, if β* is known. */
  readonly error?: number;
  /** Node 0's β, from the worker that holds it. */
  readonly model?: Float64Array;
  readonly traffic: Traffic;
  /** Spent in rounds. */
  readonly micros: number;
}

export interface WorkerReport {
  readonly round: number;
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
  readonly #desk: Desk;
  #logbook: Logbook;
  #solver!: SolverState | TreeState;
  #cost?: Cost;
  #reference?: Block;
  #round: number;

  constructor(job: Job, commons: Commons, worker: number, desk: Desk, line?: LineEnd) {
    const { kernels } = desk;
    kernels.clear();
    this.#desk = desk;
    this.#logbook = job.aside ? new Logbook() : desk.logbook;
    this.#round = job.firstRound ?? 0;
    this.#job = job;
    this.#barrier = new Barrier(commons.barrier, worker);
    const { hosting } = job.placement;
    const border = hosting && line && new Border(hosting, line, this.#barrier, commons.isCut);
    this.#reducer = new Reducer(commons.pool, this.#barrier, kernels.memory);
    const logbook = (): Logbook => this.#logbook;
    this.#site = new WorkerSite(kernels, job, this.#reducer, {
      pool: commons.pool,
      turns: new Counters(commons.turns, worker),
      barrier: this.#barrier,
      placement: job.placement,
      border,
      get timeline() {
        return logbook().timeline;
      },
    });
    this.#agreement = new Agreement(this.#site);
    this.#scorer = job.test && new Scorer(this.#site.features, job.test, worker, this.#barrier.workers);
  }

  /** Sets up the nodes. Returns the length of the mailboxes that they need. */
  async setUp(): Promise<number> {
    const site = this.#site;
    this.#cost = site.problem.cost && (await findCost(site.problem.cost, site.features.outputs));
    this.#solver = this.#cost ? generalDcelm(site, this.#cost) : (await findSolver(this.#job.solver))(site);
    return this.#site.mailboxes?.sharedLength ?? 0;
  }

  connect(mailboxes: Float64Array): void {
    this.#site.mailboxes?.connect(mailboxes);
    this.#site.mailboxes?.post();
  }

  /** Returns β* of the network's rows, or of those given, as M × L. */
  findReference(c: number, rows?: Int32Array): Float64Array {
    const { kernels, features } = this.#site;
    this.#reference ??= kernels.memory.block(features.outputs, features.size);
    if (this.#site.lacksRows) solveBySums(this.#reference, this.#site, c);
    else solveCentrally(this.#reference, this.#site.pooled(rows), c, this.#reducer, this.#cost);
    return this.#reference.store();
  }

  /** Runs up to round `last`. Nothing in this loop allocates, awaits or wakes the coordinator. */
  advance(last: number): void {
    const { mailboxes } = this.#site;
    const solver = this.#solver as SolverState;
    // Workers wake at different times, which is no part of a round.
    this.#barrier.wait();
    let start = performance.now();
    if (this.#round < last) this.#logbook.origin ??= start;
    const { rounds: log, origin = start } = this.#logbook;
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
      log.add(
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
    const { timeline, rounds } = this.#logbook;
    timeline.enter('compute');
    const solution = (this.#solver as TreeState).solve();
    const first = this.#round;
    this.#round = this.#site.relay?.trips.round ?? first;
    rounds.addEvenly(first, this.#round, timeline.stop());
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
      traffic: site.traffic,
      micros: this.#logbook.rounds.micros,
    };
  }

  newtonStep(): number {
    const { newtonStep, hessian } = this.#solver as SolverState;
    return newtonStep ? newtonStep(this.#agreement.mean) : this.#agreement.newtonStep(hessian);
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
    return {
      round: this.#round,
      timings: this.#logbook.report(),
      traffic: site.traffic,
      reduceTraffic: site.reduceTraffic,
    };
  }

  edit(changes: RowChanges, restart: boolean): void {
    this.#solver.edit?.(this.#site.change(changes), restart);
    this.#site.mailboxes?.post();
  }

  /** Counts rounds, time and traffic from 0 again. */
  beginRun(): void {
    this.#round = 0;
    this.#desk.logbook = this.#logbook = new Logbook();
    this.#site.countAfresh();
  }

  /** Writes the length of each local node's state to its place in `lengths`. */
  measureStates(lengths: Float64Array): void {
    this.#forEachState((node, state) => lengths.fill(parcelLength(state), node, node + 1));
  }

  saveStates({ offsets, values }: NodeStates): void {
    this.#forEachState((node, state) => packParcel(state, values.subarray(offsets[node])));
  }

  restoreStates({ offsets, values }: NodeStates): void {
    this.#forEachState((node, state) => unpackParcel(values.subarray(offsets[node]), state));
    this.#site.mailboxes?.post();
  }

  #forEachState(visit: (node: number, state: Parcel) => void): void {
    const { nodes, mailboxes } = this.#site;
    const { kept } = this.#solver as SolverState;
    const outgoing = mailboxes?.outgoing() ?? [];
    for (const [local, node] of nodes.entries())
      visit(node, [...outgoing.slice(local, local + 1), ...(kept?.(local) ?? [])]);
  }

  #estimates(): Block {
    return this.#solver.estimates().window(0, 0, this.#site.nodes.length);
  }
}
