import { performance } from 'node:perf_hooks';
import { norm } from '../arrays.js';
import type { Examples } from '../data/table.js';
import { InputError } from '../errors.js';
import type { Block } from '../kernels/block.js';
import { packSegments, type Segments, segmentsLength, unpackSegments } from '../kernels/segments.js';
import type { Whitening } from '../model/architecture.js';
import type { Features } from '../model/features.js';
import { findLoss } from '../objectives/catalogue.js';
import type { Loss } from '../objectives/loss.js';
import { loadSolver, rowSolver } from '../solvers/catalogue.js';
import { calibrate, type Sampling } from '../solvers/shared/calibration.js';
import type { Costs, ErrorBound } from '../solvers/shared/convergence-test.js';
import { ConvergenceTest } from '../solvers/shared/convergence-test.js';
import { weightsIn } from '../solvers/shared/weights.js';
import type { Mail, MessagePlan } from '../solvers/site.js';
import type { Solution, SolverState } from '../solvers/solver.js';
import { type AloneFit, trainAlone } from './alone.js';
import { Barrier } from './barrier.js';
import { TreeClock } from './clocks.js';
import { Counters } from './counters.js';
import { HostChannel } from './host-channel.js';
import type { HostPort } from './host-port.js';
import type { Job, NodeStates, RowChanges } from './job.js';
import { clockOfHops, clockOfRounds, type JobClock } from './job-clock.js';
import { linkModelOf } from './links.js';
import type { MaskedSums } from './masked-sums.js';
import { NetworkCost, type Optimality } from './network-cost.js';
import { NetworkSums } from './network-sums.js';
import { openMail } from './open-mail.js';
import { nodesOf } from './placement.js';
import { Reducer } from './reduce.js';
import { solveBySums, solveCentrally, solveSummed } from './reference.js';
import { RowMean } from './row-mean.js';
import type { SharedBuffers } from './shared-buffers.js';
import { type OwnedRows, predictByOwner, testLosses } from './test-losses.js';
import { NO_TRAFFIC, type RunTraffic } from './traffic.js';
import { TreeRelay } from './tree-relay.js';
import { TreeTrips } from './tree-trips.js';
import type { WorkerLog } from './worker-log.js';
import type { WorkerMail } from './worker-mail.js';
import { WorkerSite } from './worker-site.js';

export interface WorkerContext {
  readonly features: Features;
  readonly buffers: SharedBuffers;
  readonly worker: number;
  readonly port?: HostPort;
  log(): WorkerLog;
}

/** How well one worker's nodes agree with the rest. `spread` and `meanLength` are not divided by anything. */
export interface Reading {
  readonly spread: number;
  readonly meanLength: number;
  /** The largest ‖βᵢ − β*‖, if β* is known. */
  readonly error?: number;
  readonly optimality?: Optimality;
  /** Node 0's β, from the worker that holds it. */
  readonly model?: Float64Array;
  readonly bytes: number;
  readonly simulated?: number;
  readonly gradientEvaluations?: number;
  /** The time spent in rounds so far. */
  readonly micros: number;
}

/** One worker's share of a job on split rows. The coordinator calls the same method on every worker at once. */
export class RowWorker {
  readonly #job: Job;
  readonly #log: () => WorkerLog;
  readonly #barrier: Barrier;
  readonly #reducer: Reducer;
  readonly #sums: NetworkSums;
  readonly #masked?: MaskedSums;
  readonly #relay?: TreeRelay;
  readonly #site: WorkerSite;
  readonly #test: ConvergenceTest;
  readonly #cost: NetworkCost;
  readonly #channel?: HostChannel;
  /** NaN while an exact solver has yet to choose it. */
  #c: number;
  #mailboxes?: WorkerMail;
  #clock?: JobClock;
  #solver!: SolverState;
  #reference?: Block;
  #round: number;

  private constructor(
    job: Job,
    { features, buffers, worker, port, log }: WorkerContext,
    loss?: Loss,
    Masked?: typeof MaskedSums,
  ) {
    const { problem, placement, tree, firstRound } = job;
    const { memory } = features.kernels;
    const barrier = new Barrier(buffers.barrier, worker);
    const channel =
      placement.hosting && port && new HostChannel(placement.hosting, port, barrier, buffers.isCutOff);
    const nodes = nodesOf(placement, worker);
    const { graph } = problem;
    const links = linkModelOf(graph, job.links);
    // Like the history, simulated time is that of the largest part.
    const times = problem.isMinorPart ? undefined : links.times;
    const countsForAll = nodes.includes(0) || (tree !== undefined && nodes.includes(tree.root));
    const clock = times && countsForAll ? new TreeClock(graph, times, tree) : undefined;
    const open = (plan: MessagePlan): Mail => {
      const { startRound } = problem;
      const mail = openMail(
        { kernels: features.kernels, graph, placement, worker, links, channel, firstRound, startRound },
        plan,
      );
      if (times && plan.occasional) this.#clock = clockOfHops(graph, times, mail);
      else if (times && nodes.includes(0)) this.#clock = clockOfRounds(links, times, mail, startRound);
      this.#mailboxes = mail;
      return mail;
    };
    this.#job = job;
    this.#log = log;
    this.#round = firstRound;
    this.#barrier = barrier;
    this.#channel = channel;
    this.#reducer = new Reducer(buffers.pool, barrier, memory);
    this.#relay =
      tree &&
      new TreeRelay(tree, new TreeTrips(tree, links, firstRound), {
        pool: buffers.pool,
        turns: new Counters(buffers.turns, worker),
        barrier,
        placement,
        channel,
        clock,
        get phases() {
          return log().phases;
        },
      });
    const rowMean = new RowMean(features.kernels, buffers.pool, barrier, placement, channel);
    this.#sums = new NetworkSums(
      this.#reducer,
      rowMean,
      nodes,
      graph.nodes,
      this.#relay as TreeRelay,
      channel,
      clock,
    );
    this.#masked = Masked && new Masked(this.#sums, job, nodes, memory);
    const sums = this.#masked ?? this.#sums;
    this.#site = new WorkerSite(job, { features, nodes, links, sums, openMail: open, loss });
    this.#test = new ConvergenceTest(this.#site, this.#sums);
    this.#cost = new NetworkCost(job, this.#site, this.#reducer, channel);
    this.#c = problem.c;
  }

  /** Returns once its nodes are set up. */
  static async open(job: Job, context: WorkerContext): Promise<RowWorker> {
    const { loss } = job.problem;
    const isForClasses = job.architecture.output.classes !== undefined;
    const found = loss && (await findLoss(loss, context.features.outputs, isForClasses));
    // Most runs have no masks, and so need not load node:crypto.
    const opened = new RowWorker(
      job,
      context,
      found,
      job.masking && (await import('./masked-sums.js')).MaskedSums,
    );
    await loadSolver(job.solver);
    opened.#solver = await rowSolver(job.solver).start(opened.#site);
    return opened;
  }

  get mailboxLength(): number {
    return this.#mailboxes?.sharedLength ?? 0;
  }

  /** Returns whether the solver can take edits without starting again, and S if it has found that. */
  connect(mailboxes: Float64Array): { takesEdits: boolean; smoothness?: number } {
    this.#mailboxes?.connect(mailboxes);
    this.#mailboxes?.post();
    return { takesEdits: this.#solver.edit !== undefined, smoothness: this.#solver.smoothness };
  }

  /** Returns β* of the given rows, or of those with the given sums, as M × L. */
  findReference(c: number, rows: Int32Array | readonly Float64Array[]): Float64Array {
    const site = this.#site;
    this.#reference ??= site.kernels.memory.block(site.features.outputs, site.features.size);
    const isOnOtherHosts = this.#job.areRowsApart;
    // After a split the rows may be other parts' too, and β* is then not the least of this part's cost.
    const areOwn =
      isOnOtherHosts || rows.length === (this.#job.summed ? site.problem.graph.nodes : site.problem.rows);
    const show = areOwn ? this.#cost.refer(this.#reference) : undefined;
    if (!areOwn) this.#cost.forget();
    if (isOnOtherHosts) solveBySums(this.#reference, site, c, show);
    else if (rows instanceof Int32Array)
      solveCentrally(this.#reference, site, rows.toSorted(), c, this.#reducer, show);
    else solveSummed(this.#reference, site, rows, c, show);
    return this.#reference.store();
  }

  /** Runs up to round `last`. Nothing in this loop allocates, awaits or wakes the coordinator. */
  advance(last: number): void {
    const [mailboxes, solver, log] = [this.#mailboxes, this.#solver, this.#log()];
    // Workers wake at different times, which is no part of a round.
    this.#barrier.wait();
    this.#channel?.takeWait();
    let start = performance.now();
    if (this.#round < last) log.startedAt ??= start;
    const { rounds, origin, startedAt = start } = log;
    while (this.#round < last) {
      mailboxes?.collect();
      const collected = performance.now();
      this.#round++;
      solver.step?.(this.#round);
      const computed = performance.now();
      mailboxes?.post();
      const posted = performance.now();
      this.#barrier.wait();
      const end = performance.now();
      const mail = collected - start + (posted - computed);
      rounds.add(
        this.#round - origin,
        1e3 * (start - startedAt),
        1e3 * (computed - collected),
        1e3 * mail,
        1e3 * (end - posted),
        this.#channel?.takeWait(),
      );
      start = end;
    }
    // The clock keeps up between pauses, so that no check has a long way to take it.
    this.#clock?.secondsAt(last);
  }

  /** Runs an exact solver's whole exchange, or its next trip, from round `first`. Its hops are its rounds. */
  solve(c: number | 'auto', first: number): Solution & { round: number } {
    this.#barrier.wait();
    const { phases, rounds, origin } = this.#log();
    if (this.#relay) this.#relay.trips.round = first;
    phases.enter('compute');
    const solution = this.#solver.solve?.(c) as Solution;
    this.#c = solution.c;
    this.#round = this.#relay?.trips.round ?? first;
    rounds.addEvenly(first - origin, this.#round - origin, phases.stop());
    return { ...solution, round: this.#round };
  }

  /** Runs up to round `last`, then takes a reading. */
  check(last: number, withCost: boolean): Reading {
    this.advance(last);
    const estimates = this.#estimates();
    const first = this.#site.nodes.indexOf(0);
    const { bytes, simulated } = this.traffic();
    return {
      ...this.#test.measure(estimates, this.#reference),
      meanLength: norm(this.#test.mean.values),
      optimality: withCost ? this.optimality() : undefined,
      model: first < 0 ? undefined : weightsIn(this.#site, estimates, first).store(),
      bytes,
      simulated,
      gradientEvaluations: this.#solver.gradientEvaluations?.(),
      micros: this.#log().rounds.micros,
    };
  }

  /** Of the nodes' mean at the last check. A private run has no budget for it. */
  optimality(): Optimality {
    if (Number.isNaN(this.#c) || this.#job.problem.noise) return {};
    return this.#cost.at(this.#test.mean, this.#c, this.#solver.system?.());
  }

  hasSeenTotal(): boolean {
    return this.#masked?.hasSeenTotal ?? false;
  }

  /** What a private solver has found, which is part of the model. */
  whitening(): Whitening | undefined {
    const { whitening } = this.#site.features;
    return whitening && { mean: whitening.mean.store(), matrix: whitening.matrix.store() };
  }

  /** The temperature of one node's weights, which all have already if the solver is exact. */
  calibrate(weights: Float64Array, sampling: Sampling): number | undefined {
    const { kernels, features } = this.#site;
    if (Number.isNaN(this.#c)) return undefined;
    return kernels.memory.scoped(() => {
      const beta = kernels.memory.block(features.outputs, features.size).load(weights);
      if (!this.#solver.solve) this.#sums.broadcast(beta);
      return calibrate(this.#site, beta, this.#c, sampling, this.#solver.system?.());
    });
  }

  costs(): Costs {
    return this.#test.costs(this.#estimates());
  }

  estimateError(): number {
    return this.#test.estimateError(this.#solver.hessian);
  }

  boundError(limit: number): ErrorBound {
    return this.#test.boundError(limit);
  }

  score(models: Float64Array, outputs: readonly Float64Array[], test = this.#job.test): Float64Array[] {
    return testLosses(this.#site.features, test as Examples, models, outputs, this.#barrier);
  }

  trainAlone(c: number): AloneFit[] {
    return trainAlone(this.#site, c);
  }

  predictByOwner(rows: OwnedRows, outputs: Float64Array): void {
    predictByOwner(this.#site.features, rows, outputs, this.#barrier);
  }

  /** Returns this worker's share of the traffic. What every worker counts in full is reported by only one. */
  traffic(): RunTraffic {
    const reduce = this.#site.nodes.includes(0) ? this.#sums.traffic : NO_TRAFFIC.reduce;
    const own = { reduce, gradientEvaluations: this.#solver.gradientEvaluations?.() };
    if (this.#relay?.holdsRoot) return { ...this.#relay.traffic, trips: this.#relay.trips.count, ...own };
    const messages = this.#mailboxes?.messages ?? 0;
    const bytes = messages * (this.#mailboxes?.messageBytes ?? 0);
    return { messages, bytes, simulated: this.#clock?.secondsAt(this.#round), ...own };
  }

  /** Writes each local node's β, as M × L, to its place in `betas`. Returns the last whole round. */
  showWeights(betas: Float64Array): number {
    const site = this.#site;
    const estimates = this.#estimates();
    const length = site.features.outputs * site.features.size;
    for (let local = 0; local < site.nodes.length; local++)
      weightsIn(site, estimates, local).store(betas, site.nodes[local] * length);
    return this.#round;
  }

  edit(changes: RowChanges, restart: boolean): void {
    this.#cost.forget();
    this.#solver.edit?.(this.#site.change(changes), restart);
    this.#mailboxes?.post();
  }

  /** Writes the length of each local node's state to its place in `lengths`. */
  measureStates(lengths: Float64Array): void {
    this.#forEachState((node, state) => lengths.fill(segmentsLength(state), node, node + 1));
  }

  saveStates({ offsets, values }: NodeStates): void {
    this.#forEachState((node, state) => packSegments(state, values.subarray(offsets[node])));
  }

  restoreStates({ offsets, values }: NodeStates): void {
    this.#forEachState((node, state) => {
      if (segmentsLength(state) !== offsets[node + 1] - offsets[node])
        throw new InputError(
          `The checkpoint does not fit ${this.#job.solver}, whose state has changed shape. Train again.`,
        );
      unpackSegments(values.subarray(offsets[node]), state);
    });
    this.#solver.loadState?.();
    this.#mailboxes?.post();
  }

  #forEachState(visit: (node: number, state: Segments) => void): void {
    this.#solver.storeState?.();
    const mail = this.#mailboxes?.states();
    const named = Object.values(this.#solver.state ?? {});
    for (const [local, node] of this.#site.nodes.entries()) {
      const own = named.map((state) => (typeof state === 'function' ? state(local) : state.row(local)));
      visit(node, [...(mail?.[local] ?? []), ...own]);
    }
  }

  #estimates(): Block {
    return this.#solver.estimates().window(0, 0, this.#site.nodes.length);
  }
}
