import { createRequire } from 'node:module';
import { MessageChannel, type MessagePort } from 'node:worker_threads';
import { type Endpoint, type Remote, wrap } from 'comlink';
import type { Piscina } from 'piscina';
import type { WorkerService } from '../../workers/worker.js';
import { InputError, messageOf, RunError } from '../errors.js';
import { requireAddressSpace } from '../kernels/address-space.js';
import type { BackendSource } from '../kernels/load.js';
import { duration, namedNodes } from '../text.js';
import type { AgentJob, AgentStation } from './agent-station.js';
import { type Commons, createCommons } from './commons.js';
import { isAsleep } from './counters.js';
import type { Job } from './job.js';
import { CutOff, type LineEnd } from './line.js';
import { nodesOf, type Placement } from './placement.js';
import type { Station } from './station.js';
import { DEFAULT_TIMEOUT_SECONDS, Watchdog } from './watchdog.js';

/** The worker threads of one run. They start at once, and can warm up while the data loads. */
export class Threads {
  readonly #pool: Piscina;
  readonly #ports: MessagePort[] = [];
  readonly #services: Remote<WorkerService>[] = [];
  /** Calls to a dead thread never settle by themselves, so a failure rejects all that are waiting. */
  readonly #waiting = new Set<(error: unknown) => void>();
  readonly #watchdog: Watchdog;
  /** The workers that have yet to answer the last call. */
  readonly #busy = new Set<number>();
  #commons?: Commons;
  #failure?: unknown;
  #placement?: Placement;

  /** `timeout` is the seconds for which a worker may show no sign of life. `hosts` are those of a run that has others. */
  constructor(
    readonly count: number,
    timeout = DEFAULT_TIMEOUT_SECONDS,
    hosts?: { newLine(): LineEnd; readonly failure: Promise<never> },
  ) {
    requireAddressSpace(count);
    this.#watchdog = new Watchdog(
      count,
      timeout,
      () => this.#busy.size > 0,
      () => this.#reportStall(timeout),
    );
    // Loaded only now, when the data is already on its way.
    const require = createRequire(import.meta.url);
    const Pool: typeof Piscina = require('piscina');
    this.#pool = new Pool({
      filename: require.resolve('#worker'),
      minThreads: count,
      maxThreads: count,
      maxQueue: 0,
      atomics: 'disabled',
      recordTiming: false,
      // Flags such as --eval or --input-type describe the host program, and would stop a worker starting.
      execArgv: [],
    });
    this.#pool.on('error', (error) => this.fail(new RunError(`A worker failed: ${messageOf(error)}`)));
    hosts?.failure.catch((error) => this.fail(error));
    for (let worker = 0; worker < count; worker++) {
      const line = hosts?.newLine();
      const { port1, port2 } = new MessageChannel();
      this.#ports.push(port1);
      this.#services.push(wrap<WorkerService>(port1 as unknown as Endpoint));
      this.#pool
        .run(
          { port: port2, pulse: this.#watchdog.pulseOf(worker), line },
          { transferList: line ? [port2, line.port] : [port2] },
        )
        .catch((error) => this.fail(this.#explain(error, worker)));
    }
  }

  async open(job: Job, backend: BackendSource, poolLength: number): Promise<void> {
    const commons = this.#share(job.placement, backend, poolLength);
    await this.#onAll((service, worker) => service.open(job, commons, worker));
  }

  /** Makes the same call on every worker's station. */
  all<T>(call: (station: Remote<Station>) => Promise<T>): Promise<T[]> {
    return this.#onAll((service) => call(service.station as unknown as Remote<Station>));
  }

  async openAgents(job: AgentJob, backend: BackendSource): Promise<void> {
    const commons = this.#share(job.placement, backend, 0);
    await this.#onAll((service, worker) => service.openAgents(job, commons, worker));
  }

  /** As `all`, after `openAgents`. */
  agents<T>(call: (station: Remote<AgentStation>) => Promise<T>): Promise<T[]> {
    return this.#onAll((service) => call(service.station as unknown as Remote<AgentStation>));
  }

  /** Rejects every call, now and later, with the first error given. */
  fail(error: unknown): void {
    this.#failure ??= error;
    for (const reject of this.#waiting) reject(this.#failure);
  }

  /** Ends the threads wherever they are, a barrier included. */
  async close(): Promise<void> {
    this.#watchdog.stop();
    await this.#pool.destroy();
    for (const port of this.#ports) port.close();
  }

  #share(placement: Placement, backend: BackendSource, poolLength: number): Commons {
    this.#placement = placement;
    this.#commons = createCommons(backend, placement, poolLength, this.#commons);
    return this.#commons;
  }

  /** Workers that sleep are only waiting for the one that is stuck. */
  #reportStall(timeout: number): void {
    const { barrier, turns } = this.#commons as Commons;
    const busy = [...this.#busy];
    const stuck = busy.find((worker) => !isAsleep(barrier, worker) && !isAsleep(turns, worker)) ?? busy[0];
    this.fail(
      new RunError(
        `${this.#nameOf(stuck)} has not responded for ${duration(timeout)}. If one step can take so long, raise --timeout.`,
      ),
    );
  }

  #nameOf(worker: number): string {
    const nodes = this.#placement ? nodesOf(this.#placement, worker) : [];
    return `Worker ${worker}${nodes.length > 0 ? `, with ${namedNodes(nodes)},` : ''}`;
  }

  #onAll<T>(call: (service: Remote<WorkerService>, worker: number) => Promise<T>): Promise<T[]> {
    if (this.#failure) return Promise.reject(this.#failure);
    return new Promise((resolve, reject) => {
      this.#waiting.add(reject);
      const calls = this.#services.map((service, worker) => {
        this.#busy.add(worker);
        return call(service, worker)
          .catch((error) => Promise.reject(this.#explain(error, worker)))
          .finally(() => this.#busy.delete(worker));
      });
      Promise.all(calls)
        .then(resolve, (error) => (error instanceof CutOff ? reject(error) : this.fail(error)))
        .finally(() => this.#waiting.delete(reject));
    });
  }

  /** Errors cross threads as a name and a message. Some already say where they arose. */
  #explain(error: unknown, worker: number): Error {
    const name = error instanceof Error ? error.name : '';
    if (name === 'CutOff') return new CutOff();
    if (name === 'InputError') return new InputError(messageOf(error));
    if (name === 'NodeError') return new RunError(messageOf(error));
    return new RunError(`${this.#nameOf(worker)} failed: ${messageOf(error)}`, { cause: error });
  }
}
