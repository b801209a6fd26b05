import { createRequire } from 'node:module';
import { MessageChannel, type MessagePort } from 'node:worker_threads';
import { type Endpoint, type Remote, wrap } from 'comlink';
import type { Piscina } from 'piscina';
import { shared } from '../arrays.js';
import type { Scan, ScanRules, ScanSpace } from '../data/readers/csv-scan.js';
import type { Scanners } from '../data/readers/scan-queue.js';
import { InputError, messageOf, RunError } from '../errors.js';
import { requireAddressSpace } from '../kernels/address-space.js';
import { duration, namedNodes } from '../text.js';
import { isAsleep } from './counters.js';
import { CutOff, type HostPort } from './host-port.js';
import { nodesOf } from './placement.js';
import { DEFAULT_TIMEOUT_SECONDS, Watchdog } from './watchdog.js';
import type { WorkerService } from './worker-service.js';
import type { CallScope, Workers } from './workers.js';

/** The worker threads of one run. They start at once, and can warm up while the data loads. */
export class Threads implements Workers, Scanners {
  readonly #pool: Piscina;
  readonly #ports: MessagePort[] = [];
  readonly #services: Remote<WorkerService>[] = [];
  /** Calls to a dead thread never settle by themselves, so a failure rejects all that are waiting. */
  readonly #waiting = new Set<(error: unknown) => void>();
  readonly #watchdog: Watchdog;
  /** The workers that have yet to answer the last call. */
  readonly #busy = new Set<number>();
  #scope?: CallScope;
  #room: Float64Array = new Float64Array();
  #failure?: unknown;
  #isClosed = false;

  /** A worker may show no sign of life for `timeout` seconds. `hosts` is given if the run has several. */
  constructor(
    readonly count: number,
    timeout = DEFAULT_TIMEOUT_SECONDS,
    hosts?: { newHostPort(): HostPort; readonly failure: Promise<never> },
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
      const hostPort = hosts?.newHostPort();
      const { port1, port2 } = new MessageChannel();
      this.#ports.push(port1);
      this.#services.push(wrap<WorkerService>(port1 as unknown as Endpoint));
      this.#pool
        .run(
          { port: port2, heartbeat: this.#watchdog.heartbeatOf(worker), hostPort },
          { transferList: hostPort ? [port2, hostPort.port] : [port2] },
        )
        // Closing rejects this too, and naming a million nodes would then take time for nothing.
        .catch((error) => this.#isClosed || this.fail(this.#explain(error, worker)));
    }
  }

  all<T>(
    call: (service: Remote<WorkerService>, worker: number) => Promise<T>,
    scope?: CallScope,
  ): Promise<T[]> {
    if (this.#failure) return Promise.reject(this.#failure);
    this.#scope = scope ?? this.#scope;
    return new Promise((resolve, reject) => {
      this.#waiting.add(reject);
      const calls = this.#services.map((service, worker) => {
        this.#busy.add(worker);
        return call(service, worker)
          .catch((error) => Promise.reject(this.#explain(error, worker)))
          .finally(() => this.#busy.delete(worker));
      });
      Promise.all(calls)
        .then(resolve, async (error) => {
          if (!(error instanceof CutOff)) return this.fail(error);
          // The workers have more to do after this, so those that wait for the one that threw must stop too.
          this.#scope?.buffers.isCutOff.fill(1);
          await Promise.allSettled(calls);
          reject(error);
        })
        .finally(() => this.#waiting.delete(reject));
    });
  }

  /** A worker takes its runs of lines in turn, so several may be waiting. */
  scan(worker: number, space: ScanSpace, length: number, rules: ScanRules): Promise<Scan | undefined> {
    if (this.#failure) return Promise.reject(this.#failure);
    return new Promise((resolve, reject) => {
      this.#waiting.add(reject);
      this.#services[worker]
        .scan(space, length, rules)
        .then(resolve, (error) => this.fail(this.#explain(error, worker)))
        .finally(() => this.#waiting.delete(reject));
    });
  }

  pool(length: number): Float64Array {
    // Pages that a run never touches cost nothing.
    if (this.#room.length < length) this.#room = shared(Float64Array, length);
    return this.#room;
  }

  fail(error: unknown): void {
    this.#failure ??= error;
    for (const reject of this.#waiting) reject(this.#failure);
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    this.fail(new RunError('The workers have been closed.'));
    this.#watchdog.stop();
    await this.#pool.destroy();
    for (const port of this.#ports) port.close();
  }

  /** Workers that sleep are only waiting for the one that is stuck. */
  #reportStall(timeout: number): void {
    const { barrier, turns } = (this.#scope as CallScope).buffers;
    const busy = [...this.#busy];
    const stuck = busy.find((worker) => !isAsleep(barrier, worker) && !isAsleep(turns, worker)) ?? busy[0];
    this.fail(
      new RunError(
        `${this.#nameOf(stuck)} has not responded for ${duration(timeout)}. If one step can take so long, raise --timeout.`,
      ),
    );
  }

  #nameOf(worker: number): string {
    const nodes = this.#scope ? nodesOf(this.#scope.placement, worker) : [];
    return `Worker ${worker}${nodes.length > 0 ? `, with ${namedNodes(nodes)},` : ''}`;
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
