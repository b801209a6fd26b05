import { norm, roundUp, shared } from '../arrays.js';
import { buffersNeeded } from '../graph/spanning-tree.js';
import { PADDING } from '../kernels/backend.js';
import type { BackendSource } from '../kernels/load.js';
import type { Solution } from '../solvers/solver.js';
import { type Job, type NodeStates, type RowChanges, type Traffic, totalTraffic } from './job.js';
import { reduceRoom } from './reduce.js';
import { relative } from './stopping.js';
import type { Threads } from './threads.js';
import type { WorkerTimings } from './timings.js';

/** The whole network's state at a pause. Lengths are absolute. */
export interface NetworkReading {
  readonly spread: number;
  readonly meanLength: number;
  /** The largest ‖βᵢ − β*‖ / ‖β*‖. */
  readonly distance?: number;
  /** Node 0's β, as M × L. */
  readonly model: Float64Array;
  /** The solver's traffic and the rounds' wall time, so far. */
  readonly bytes: number;
  readonly seconds: number;
}

export interface NetworkReport {
  /** The last that the nodes have run. */
  readonly round: number;
  /** V × M × L */
  readonly betas: Float64Array;
  readonly timings: readonly WorkerTimings[];
  readonly traffic: Traffic;
  readonly reduceTraffic: Traffic;
}

/** Drives the workers as one network. It does no learning and relays no message. */
export class Coordinator {
  /** β*, as M × L, once `findReference` has run. */
  #reference?: Float64Array;
  /** The last round that the nodes have run. */
  round: number;
  readonly #threads: Threads;
  /** Used again and again, since a worker is slow to let go of shared memory. */
  #states?: NodeStates;
  #betas?: Float64Array;

  private constructor(
    threads: Threads,
    readonly job: Job,
  ) {
    this.#threads = threads;
    this.round = job.firstRound ?? 0;
  }

  /** Hands out the job, and returns when every node is ready for its first round. */
  static async start(threads: Threads, job: Job, backend: BackendSource): Promise<Coordinator> {
    const { hidden, output } = job.architecture;
    const width = roundUp(hidden.bias.length, PADDING);
    const outputs = output.scale.length;
    const largest = job.problem.cost ? (outputs * width) ** 2 : (width + outputs + 2) * width;
    const relayRoom = job.tree ? buffersNeeded(job.tree) * largest : 0;
    await threads.open(job, backend, Math.max(relayRoom, reduceRoom(largest, threads.count)));
    const [length] = await threads.all((station) => station.setUp());
    const mailboxes = shared(Float64Array, length);
    await threads.all((station) => station.connect(mailboxes));
    return new Coordinator(threads, job);
  }

  /** Of the network's rows, or of those given. */
  async findReference(c: number, rows?: Int32Array): Promise<Float64Array> {
    [this.#reference] = await this.#threads.all((station) => station.findReference(c, rows));
    return this.#reference;
  }

  /** Runs a tree solver's whole exchange. */
  async solve(): Promise<Solution & { rounds: number }> {
    const [solution] = await this.#threads.all((station) => station.solve());
    this.round = solution.rounds;
    return solution;
  }

  async advance(lastRound: number): Promise<void> {
    await this.#threads.all((station) => station.advance(lastRound));
    this.round = lastRound;
  }

  /** Runs up to `lastRound`, then takes a reading. */
  async check(lastRound: number): Promise<NetworkReading> {
    const readings = await this.#threads.all((station) => station.check(lastRound));
    this.round = lastRound;
    const error = Math.max(...readings.map((reading) => reading.error ?? 0));
    return {
      spread: Math.max(...readings.map((reading) => reading.spread)),
      meanLength: readings[0].meanLength,
      distance: this.#reference && relative(error, norm(this.#reference)),
      model: readings.find(({ model }) => model)?.model as Float64Array,
      bytes: (this.job.earlierBytes ?? 0) + totalTraffic(readings).bytes,
      seconds: readings[0].micros / 1e6,
    };
  }

  /** How far β̄, as of the last `check`, is estimated to be from β*. */
  async newtonStep(): Promise<number> {
    const [length] = await this.#threads.all((station) => station.newtonStep());
    return length;
  }

  /** Each model's summed loss on the test rows. See `Scorer.losses`. */
  async score(models: Float64Array, outputs: Float64Array[]): Promise<Float64Array> {
    const byWorker = await this.#threads.all((station) => station.score(models, outputs));
    const total = new Float64Array(byWorker[0][0].length);
    // Chunks were dealt in turn; adding them in that order keeps the bits.
    for (let turn = 0; turn < byWorker[0].length; turn++) {
      for (const chunks of byWorker) {
        chunks[turn]?.forEach((loss, model) => {
          total[model] += loss;
        });
      }
    }
    return total;
  }

  async edit(changes: RowChanges, restart: boolean): Promise<void> {
    await this.#threads.all((station) => station.edit(changes, restart));
  }

  /** Counts rounds, time and traffic from 0 again. */
  async beginRun(): Promise<void> {
    await this.#threads.all((station) => station.beginRun());
    this.round = 0;
  }

  /** All that the rounds so far have changed, in a form that does not depend on the placement. */
  async states(): Promise<NodeStates> {
    if (!this.#states) {
      const offsets = shared(Float64Array, this.job.problem.graph.nodes + 1);
      await this.#threads.all((station) => station.measureStates(offsets.subarray(1)));
      for (let node = 1; node < offsets.length; node++) offsets[node] += offsets[node - 1];
      this.#states = { offsets, values: shared(Float64Array, offsets[offsets.length - 1]) };
    }
    const states = this.#states;
    await this.#threads.all((station) => station.saveStates(states));
    return states;
  }

  async restore(states: NodeStates): Promise<void> {
    await this.#threads.all((station) => station.restoreStates(states));
  }

  /** Its `betas` hold good until the next call. */
  async report(): Promise<NetworkReport> {
    const { problem, architecture } = this.job;
    const length = architecture.output.scale.length * architecture.hidden.bias.length;
    this.#betas ??= shared(Float64Array, problem.graph.nodes * length);
    const betas = this.#betas;
    const reports = await this.#threads.all((station) => station.report(betas));
    return {
      round: reports[0].round,
      betas,
      timings: reports.map(({ timings }) => timings),
      traffic: totalTraffic(reports),
      reduceTraffic: reports[0].reduceTraffic,
    };
  }
}
