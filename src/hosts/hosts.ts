import { createRequire } from 'node:module';
import { deserialize, serialize } from 'node:v8';
import { MessageChannel, Worker } from 'node:worker_threads';
import { type Endpoint, proxy, type Remote, transfer, wrap } from 'comlink';
import { sequence } from '../arrays.js';
import { CutOff, type HostPort, newHostPort } from '../cluster/host-port.js';
import type { Traffic } from '../cluster/traffic.js';
import { InputError, messageOf, RunError } from '../errors.js';
import type { Logger } from '../logger.js';
import { once } from '../logger.js';
import type { Collective } from '../preprocessing/collective.js';
import type { Liaison } from './liaison.js';
import type { Seat } from './seat.js';
import type { Access } from './server.js';

/**
 * The hosts of a run, as its main thread sees them. Every host makes the same calls in the same order, and so do
 * their workers between those calls, so letters need no labels. A call throws `CutOff` once the run cannot go on.
 */
export class Hosts implements Collective {
  readonly index: number;
  readonly count: number;
  /** Rejects if the liaison's thread dies. */
  readonly failure: Promise<never>;
  readonly #thread: Worker;
  readonly #liaison: Remote<Liaison>;
  readonly #others: readonly number[];
  /** Settles once all have joined, and agreed on how to begin. */
  #greeting: Promise<unknown> = Promise.resolve();

  private constructor(readonly seat: Seat) {
    this.index = seat.index;
    this.count = seat.of;
    this.#others = [...sequence(seat.of)].filter((host) => host !== seat.index);
    const { port1, port2 } = new MessageChannel();
    const file = createRequire(import.meta.url).resolve('#liaison');
    this.#thread = new Worker(file, { workerData: port2, transferList: [port2], execArgv: [] });
    this.#liaison = wrap<Liaison>(port1 as unknown as Endpoint);
    this.failure = new Promise((_, reject) => {
      this.#thread.on('error', (error) =>
        reject(new RunError(`The link to the server failed: ${messageOf(error)}`)),
      );
    });
  }

  /** Returns once this host is on the roll. It can read its files while the others come. */
  static async join(
    access: Access,
    seat: Seat,
    { logger, signal }: { logger?: Logger; signal?: AbortSignal },
  ): Promise<Hosts> {
    const hosts = new Hosts(seat);
    const liaison = hosts.#liaison;
    try {
      await hosts.#answer(liaison.join(access, seat, proxy(once((message) => logger?.warn(message)))));
    } catch (error) {
      await hosts.#thread.terminate();
      throw error instanceof Error && error.name === 'InputError'
        ? new InputError(error.message)
        : new RunError(messageOf(error));
    }
    if (signal?.aborted) liaison.interrupt();
    signal?.addEventListener('abort', () => liaison.interrupt());
    return hosts;
  }

  /** Has `check` see every host's `terms`, before any later call goes ahead. */
  greet<T>(terms: T, check: (all: T[]) => void): void {
    this.#greeting = this.gather(terms).then(check);
    this.#greeting.catch(() => {});
  }

  async gather<T>(own: T): Promise<T[]> {
    return (await this.#swap(own, this.#others, this.#others)).toSpliced(this.index, 0, own);
  }

  async fold<T>(add: (before?: T) => T): Promise<T> {
    const last = this.count - 1;
    const [before] = await this.#swap<T | undefined>(undefined, [], this.index > 0 ? [this.index - 1] : []);
    const sum = add(before);
    if (this.index < last) return (await this.#swap(sum, [this.index + 1], [last]))[0];
    await this.#swap(sum, this.#others, []);
    return sum;
  }

  /** For a worker to send and receive on. */
  newHostPort(): HostPort {
    const [near, far] = newHostPort();
    this.#liaison.serve(transfer(far, [far.port as unknown as Transferable]));
    return near;
  }

  sent(): Promise<Traffic> {
    return this.#answer(this.#liaison.sent());
  }

  /** After a `CutOff`. */
  async whyCut(): Promise<InputError | RunError> {
    const { message, isMistake } = await this.#answer(this.#liaison.whyCut());
    return isMistake ? new InputError(message) : new RunError(message);
  }

  async leave(cause: 'done' | 'failed'): Promise<void> {
    await this.#answer(this.#liaison.leave(cause)).finally(() => this.#thread.terminate());
  }

  async #swap<T>(value: T, to: readonly number[], from: readonly number[]): Promise<T[]> {
    await this.#greeting;
    const bytes = serialize(value);
    const received = await this.#answer(
      this.#liaison.swap({ letters: to.map((host) => ({ to: host, bytes })), from }),
    );
    if (!received) throw new CutOff();
    return received.map((letter) => deserialize(letter));
  }

  /** Calls to a dead thread never settle by themselves. */
  #answer<T>(call: Promise<T>): Promise<T> {
    return Promise.race([call, this.failure]);
  }
}
