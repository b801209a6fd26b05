import { createRequire } from 'node:module';
import { MessageChannel, Worker } from 'node:worker_threads';
import { type Endpoint, proxy, type Remote, transfer, wrap } from 'comlink';
import { sequence } from '../arrays.js';
import { CutOff, type HostPort, newHostPort } from '../cluster/host-port.js';
import { contentOf, labelled } from '../cluster/labels.js';
import type { Traffic } from '../cluster/traffic.js';
import { InputError, messageOf, RunError } from '../errors.js';
import { type Logger, once } from '../logger.js';
import type { Collective } from '../preprocessing/collective.js';
import { decode, encode } from './encoding.js';
import type { HostConnection } from './host-connection.js';
import type { HostSettings } from './host-settings.js';
import type { ServerAccess } from './server.js';

/**
 * The hosts of a run, as its main thread sees them. Every host makes the same calls in the same order, and so do
 * their workers between those calls, and each message's label is checked. A call throws `CutOff` once the run cannot go on.
 */
export class Hosts implements Collective {
  readonly index: number;
  readonly count: number;
  /** The hosts that take part, in order. */
  members: readonly number[];
  /** Rejects if the connection's thread dies. */
  readonly failure: Promise<never>;
  readonly #thread: Worker;
  readonly #connection: Remote<HostConnection>;
  readonly #others: readonly number[];
  /** A program's signal may outlive the run, and must not keep it in memory. */
  readonly #leaving = new AbortController();
  /** Settles once all have joined, and agreed on how to begin. */
  #agreement: Promise<unknown> = Promise.resolve();

  private constructor(readonly settings: HostSettings) {
    this.index = settings.index;
    this.count = settings.of;
    this.members = [...sequence(settings.of)];
    this.#others = [...sequence(settings.of)].filter((host) => host !== settings.index);
    const { port1, port2 } = new MessageChannel();
    const file = createRequire(import.meta.url).resolve('#connection');
    this.#thread = new Worker(file, { workerData: port2, transferList: [port2], execArgv: [] });
    this.#connection = wrap<HostConnection>(port1 as unknown as Endpoint);
    this.failure = new Promise((_, reject) => {
      this.#thread.on('error', (error) =>
        reject(new RunError(`The link to the server failed: ${messageOf(error)}`)),
      );
    });
  }

  /** Returns once this host has registered. It can read its files while the others join. */
  static async join(
    access: ServerAccess,
    settings: HostSettings,
    { logger, signal }: { logger?: Logger; signal?: AbortSignal },
  ): Promise<Hosts> {
    const hosts = new Hosts(settings);
    const connection = hosts.#connection;
    try {
      await hosts.#orFailure(
        connection.join(access, settings, proxy(once((message) => logger?.warn(message)))),
      );
    } catch (error) {
      await hosts.#thread.terminate();
      throw error instanceof Error && error.name === 'InputError'
        ? new InputError(error.message)
        : new RunError(messageOf(error));
    }
    if (signal?.aborted) connection.interrupt();
    signal?.addEventListener('abort', () => connection.interrupt(), { signal: hosts.#leaving.signal });
    return hosts;
  }

  /** Gathers a value from every host and runs `check` on them. Every later call waits for that to pass. */
  checkFirst<T>(own: T, check: (all: T[]) => void): void {
    this.#agreement = this.gather(own, 'first settings').then(check);
    this.#agreement.catch(() => {});
  }

  async gather<T>(own: T, label = 'values'): Promise<T[]> {
    return (await this.#exchange(label, own, this.#others, this.#others)).toSpliced(this.index, 0, own);
  }

  async fold<T>(add: (before?: T) => T, label = 'running total'): Promise<T> {
    const last = this.count - 1;
    const [before] = await this.#exchange<T | undefined>(
      label,
      undefined,
      [],
      this.index > 0 ? [this.index - 1] : [],
    );
    const sum = add(before);
    if (this.index < last) return (await this.#exchange(label, sum, [this.index + 1], [last]))[0];
    await this.#exchange(label, sum, this.#others, []);
    return sum;
  }

  /** Opens a port on which a worker can send and receive. */
  newHostPort(): HostPort {
    const [near, far] = newHostPort();
    this.#connection.serve(transfer(far, [far.port as unknown as Transferable]));
    return near;
  }

  sent(): Promise<Traffic> {
    return this.#orFailure(this.#connection.sent());
  }

  /** Explains why the run was cut off. Call it after catching a `CutOff`. */
  async cutOffError(): Promise<InputError | RunError> {
    const { message, isInputError } = await this.#orFailure(this.#connection.cutOffError());
    return isInputError ? new InputError(message) : new RunError(message);
  }

  async leave(cause: 'done' | 'failed'): Promise<void> {
    this.#leaving.abort();
    await this.#orFailure(this.#connection.leave(cause)).finally(() => this.#thread.terminate());
  }

  async #exchange<T>(label: string, value: T, to: readonly number[], from: readonly number[]): Promise<T[]> {
    await this.#agreement;
    const bytes = labelled(label, encode(value));
    const received = await this.#orFailure(
      this.#connection.exchange({ messages: to.map((host) => ({ to: host, bytes })), from }),
    );
    if (!received) throw new CutOff();
    return received.map((message, i) => decode(contentOf(message, label, from[i])) as T);
  }

  /** Calls to a dead thread never settle by themselves. */
  #orFailure<T>(call: Promise<T>): Promise<T> {
    return Promise.race([call, this.failure]);
  }
}
