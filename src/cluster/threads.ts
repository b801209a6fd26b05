import { createRequire } from 'node:module';
import { MessageChannel, type MessagePort } from 'node:worker_threads';
import { type Endpoint, type Remote, wrap } from 'comlink';
import type { Piscina } from 'piscina';
import type { WorkerService } from '../../workers/worker.js';
import { InputError, messageOf, RunError } from '../errors.js';
import { nodeRanges } from '../text.js';
import type { AgentJob, AgentStation } from './agent-station.js';
import type { Commons } from './commons.js';
import type { Job } from './job.js';
import { nodesOf, type Placement } from './placement.js';
import type { Station } from './station.js';

/** The worker threads of one run. They start at once, and can warm up while the data loads. */
export class Threads {
  readonly #pool: Piscina;
  readonly #ports: MessagePort[] = [];
  readonly #services: Remote<WorkerService>[] = [];
  /** Calls to a dead thread never settle by themselves, so a failure rejects all that are waiting. */
  readonly #waiting = new Set<(error: unknown) => void>();
  #failure?: unknown;
  #placement?: Placement;

  constructor(readonly count: number) {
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
    for (let worker = 0; worker < count; worker++) {
      const { port1, port2 } = new MessageChannel();
      this.#ports.push(port1);
      this.#services.push(wrap<WorkerService>(port1 as unknown as Endpoint));
      this.#pool
        .run(port2, { transferList: [port2] })
        .catch((error) => this.fail(this.#explain(error, worker)));
    }
  }

  async open(job: Job, commons: Commons): Promise<void> {
    this.#placement = job.placement;
    await this.#onAll((service, worker) => service.open(job, commons, worker));
  }

  /** Makes the same call on every worker's station. */
  all<T>(call: (station: Remote<Station>) => Promise<T>): Promise<T[]> {
    return this.#onAll((service) => call(service.station as unknown as Remote<Station>));
  }

  async openAgents(job: AgentJob, commons: Commons): Promise<void> {
    this.#placement = job.placement;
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
    await this.#pool.destroy();
    for (const port of this.#ports) port.close();
  }

  #onAll<T>(call: (service: Remote<WorkerService>, worker: number) => Promise<T>): Promise<T[]> {
    if (this.#failure) return Promise.reject(this.#failure);
    return new Promise((resolve, reject) => {
      this.#waiting.add(reject);
      const calls = this.#services.map((service, worker) =>
        call(service, worker).catch((error) => Promise.reject(this.#explain(error, worker))),
      );
      Promise.all(calls)
        .then(resolve, (error) => this.fail(error))
        .finally(() => this.#waiting.delete(reject));
    });
  }

  /** Errors cross threads as a name and a message. Some already say where they arose. */
  #explain(error: unknown, worker: number): Error {
    const name = error instanceof Error ? error.name : '';
    if (name === 'InputError') return new InputError(messageOf(error));
    if (name === 'NodeError') return new RunError(messageOf(error));
    const nodes = this.#placement && nodesOf(this.#placement, worker);
    const held = nodes ? `, with ${nodes.length > 1 ? 'nodes' : 'node'} ${nodeRanges(nodes)},` : '';
    return new RunError(`Worker ${worker}${held} failed: ${messageOf(error)}`, { cause: error });
  }
}
