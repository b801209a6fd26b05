import type { Remote } from 'comlink';
import { addScaled, norm, relative, roundUp, shared } from '../arrays.js';
import type { Examples } from '../data/table.js';
import { buffersNeeded } from '../graph/spanning-tree.js';
import { PADDING } from '../kernels/backend.js';
import type { BackendSource } from '../kernels/load.js';
import { unitsOf, type Whitening } from '../model/architecture.js';
import { ALONE, type Collective } from '../preprocessing/collective.js';
import { USUAL_DIGITS } from '../privacy/fixed-point.js';
import type { Sampling } from '../solvers/shared/calibration.js';
import type { Costs, ErrorBound } from '../solvers/shared/convergence-test.js';
import { tripLength } from '../solvers/shared/newton-trips.js';
import type { Solution } from '../solvers/solver.js';
import type { AloneFit } from './alone.js';
import type { Job, NodeStates, RowChanges } from './job.js';
import type { Optimality } from './network-cost.js';
import { reduceRoom } from './reduce.js';
import type { RowWorker } from './row-worker.js';
import { createSharedBuffers } from './shared-buffers.js';
import type { OwnedRows } from './test-losses.js';
import { type RunTraffic, totalTraffic } from './traffic.js';
import type { WorkerService } from './worker-service.js';
import type { CallScope, Workers } from './workers.js';

/** The whole network's state at a pause. `spread` and `meanLength` are not divided by anything. */
export interface NetworkReading extends Optimality {
  readonly spread: number;
  readonly meanLength: number;
  /** The largest ‖βᵢ − β*‖ / ‖β*‖. */
  readonly distance?: number;
  /** Node 0's β, as M × L. */
  readonly model: Float64Array;
  /** The solver's traffic and the rounds' wall time, so far. */
  readonly bytes: number;
  readonly seconds: number;
  readonly gradientEvaluations?: number;
  /** The rounds' seconds on the simulated network. */
  readonly simulated?: number;
}

/**
 * Drives one job's workers as one network. It does no learning and relays no message. On several hosts it answers
 * for the nodes of them all, so that every host decides alike.
 */
export class Coordinator {
  /** The last round that the nodes have run. */
  round: number;
  /** Whether the solver can take edits without starting again. */
  takesEdits = false;
  /** S, under a gradient method. */
  smoothness?: number;
  readonly #workers: Workers;
  readonly #scope: CallScope;
  readonly #part: number;
  #hosts: Collective;
  #referenceLength?: number;
  /** These buffers are reused, since a worker is slow to let go of shared memory. */
  #states?: NodeStates;
  #betas?: Float64Array;

  private constructor(
    workers: Workers,
    readonly job: Job,
    scope: CallScope,
    part: number,
    hosts: Collective,
  ) {
    this.round = job.firstRound;
    this.#workers = workers;
    this.#scope = scope;
    this.#part = part;
    this.#hosts = hosts;
  }

  /** Hands out the job, and returns when every node is ready for its first round. Part 0 replaces all earlier jobs. */
  static async start(
    workers: Workers,
    job: Job,
    backend: BackendSource,
    part = 0,
    hosts = ALONE,
  ): Promise<Coordinator> {
    const { architecture, placement, tree } = job;
    const width = roundUp(unitsOf(architecture), PADDING);
    const largest = ((job.isMatrixFree ? 0 : width) + architecture.output.scale.length + 2) * width;
    const shape = { size: unitsOf(architecture), outputs: architecture.output.scale.length };
    const message = job.problem.takesTrips && !job.problem.noise ? tripLength(shape) : largest;
    const sent = (numbers: number): number => (job.masking ? USUAL_DIGITS * (numbers + PADDING) : numbers);
    const room = Math.max(
      tree ? buffersNeeded(tree) * sent(message) : 0,
      reduceRoom(sent(largest), workers.count),
    );
    const scope = { placement, buffers: createSharedBuffers(backend, placement, workers.pool(room)) };
    const [length] = await workers.all(
      (service, worker) => service.openRows(job, scope.buffers, worker, part),
      scope,
    );
    const mailboxes = shared(Float64Array, length);
    const coordinator = new Coordinator(workers, job, scope, part, hosts);
    const [solver] = await coordinator.#all((worker) => worker.connect(mailboxes));
    return Object.assign(coordinator, solver);
  }

  /** Returns β* of the given rows, or of those with the given sums, from which later checks measure their distance. */
  async findReference(c: number, rows: Int32Array | readonly Float64Array[]): Promise<Float64Array> {
    const [reference] = await this.#all((worker) => worker.findReference(c, rows));
    this.#referenceLength = norm(reference);
    return reference;
  }

  /** Runs an exact solver's whole exchange, or its next trip, from round `first`. */
  async solve(c: number | 'auto', first: number): Promise<Solution> {
    const [{ round, ...solution }] = await this.#all((worker) => worker.solve(c, first));
    this.round = round;
    return solution;
  }

  async advance(lastRound: number): Promise<void> {
    await this.#all((worker) => worker.advance(lastRound));
    this.round = lastRound;
  }

  /** Runs up to `lastRound`, then takes a reading. */
  async check(lastRound: number, withCost = false): Promise<NetworkReading> {
    const own = await this.#all((worker) => worker.check(lastRound, withCost));
    this.round = lastRound;
    const readings = (await this.#hosts.gather(own, `readings of round ${lastRound}`)).flat();
    const largest = (key: 'spread' | 'error'): number =>
      Math.max(...readings.map((reading) => reading[key] ?? 0));
    return {
      spread: largest('spread'),
      meanLength: readings[0].meanLength,
      distance:
        this.#referenceLength === undefined ? undefined : relative(largest('error'), this.#referenceLength),
      ...readings[0].optimality,
      model: readings.find(({ model }) => model)?.model as Float64Array,
      bytes: readings.reduce((sum, { bytes }) => sum + bytes, 0),
      seconds: own[0].micros / 1e6,
      ...(this.job.links.timing && {
        simulated: readings.reduce((sum, { simulated = 0 }) => sum + simulated, 0),
      }),
      ...(own[0].gradientEvaluations !== undefined && {
        gradientEvaluations: readings.reduce((sum, reading) => sum + (reading.gradientEvaluations ?? 0), 0),
      }),
    };
  }

  /** Of the nodes' mean at the last check. */
  async optimality(): Promise<Optimality> {
    return (await this.#all((worker) => worker.optimality()))[0];
  }

  /** Whether any of this host's nodes has seen the total of a masked sum. */
  async hasSeenTotal(): Promise<boolean> {
    return (await this.#all((worker) => worker.hasSeenTotal())).includes(true);
  }

  async whitening(): Promise<Whitening | undefined> {
    return (await this.#all((worker) => worker.whitening()))[0];
  }

  async calibrate(weights: Float64Array, sampling: Sampling): Promise<number | undefined> {
    return (await this.#all((worker) => worker.calibrate(weights, sampling)))[0];
  }

  // The next three are explained in `ConvergenceTest`. They are about the last check, and all workers answer alike.

  async costs(): Promise<Costs> {
    return (await this.#all((worker) => worker.costs()))[0];
  }

  async estimateError(): Promise<number> {
    return (await this.#all((worker) => worker.estimateError()))[0];
  }

  async boundError(limit: number): Promise<ErrorBound> {
    return (await this.#all((worker) => worker.boundError(limit)))[0];
  }

  /** On the job's test rows, unless others are given. */
  async score(models: Float64Array, outputs: Float64Array[], test?: Examples): Promise<Float64Array> {
    const byWorker = await this.#all((worker) => worker.score(models, outputs, test));
    const total = new Float64Array(byWorker[0][0].length);
    // Chunks were dealt in turn; adding them in that order keeps the bits.
    for (let turn = 0; turn < byWorker[0].length; turn++)
      for (const chunks of byWorker) if (turn < chunks.length) addScaled(total, 1, chunks[turn]);
    return total;
  }

  /** The model that each of this host's nodes would have by itself. No message is sent. */
  async trainAlone(c: number): Promise<AloneFit[]> {
    return (await this.#all((worker) => worker.trainAlone(c))).flat();
  }

  async predictByOwner(rows: OwnedRows, outputs: Float64Array): Promise<void> {
    await this.#all((worker) => worker.predictByOwner(rows, outputs));
  }

  async edit(changes: RowChanges, restart: boolean): Promise<void> {
    await this.#all((worker) => worker.edit(changes, restart));
  }

  /** All that the rounds so far have changed, in a form that does not depend on the placement. */
  async states(): Promise<NodeStates> {
    if (!this.#states) {
      const offsets = shared(Float64Array, this.job.problem.graph.nodes + 1);
      await this.#all((worker) => worker.measureStates(offsets.subarray(1)));
      for (let node = 1; node < offsets.length; node++) offsets[node] += offsets[node - 1];
      this.#states = { offsets, values: shared(Float64Array, offsets[offsets.length - 1]) };
    }
    const states = this.#states;
    await this.#all((worker) => worker.saveStates(states));
    return states;
  }

  async restore(states: NodeStates): Promise<void> {
    await this.#all((worker) => worker.restoreStates(states));
  }

  async traffic(): Promise<RunTraffic> {
    return totalTraffic(
      (await this.#hosts.gather(await this.#all((worker) => worker.traffic()), 'traffic')).flat(),
    );
  }

  /** Every node's β, as V × M × L, with NaN for other hosts' if only its `own` are wanted. It holds good until the next call. */
  async betas(whose: 'all' | 'own'): Promise<Float64Array> {
    const { problem, architecture, placement } = this.job;
    const length = architecture.output.scale.length * unitsOf(architecture);
    this.#betas ??= shared(Float64Array, problem.graph.nodes * length);
    const betas = this.#betas;
    [this.round] = await this.#all((worker) => worker.showWeights(betas));
    if (!placement.hosting) return betas;

    const { index, starts } = placement.hosting;
    const own = betas.slice(starts[index] * length, starts[index + 1] * length);
    if (whose === 'own' || this.#hosts === ALONE) betas.fill(Number.NaN).set(own, starts[index] * length);
    else
      for (const [host, part] of (await this.#hosts.gather(own, 'weights')).entries())
        betas.set(part, starts[host] * length);
    return betas;
  }

  /** Makes the coordinator answer for this host's nodes alone, once the run is cut off from the others. */
  leaveHosts(): void {
    this.#hosts = ALONE;
  }

  #all<T>(call: (worker: Remote<RowWorker>) => Promise<T>): Promise<T[]> {
    const partOf = (service: Remote<WorkerService>): Remote<RowWorker> =>
      (service.parts as unknown as Remote<RowWorker>[])[this.#part];
    return this.#workers.all((service) => call(partOf(service)), this.#scope);
  }
}
