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
import { GatherLog } from './gather-log.js';
import { type Beginning, beginningOf, type Greeting } from './greeting.js';
import type { HostConnection } from './host-connection.js';
import type { HostSettings } from './host-settings.js';
import type { Identity } from './identity.js';
import type { ServerAccess } from './server.js';
import { requireUnchanged, Transcript } from './transcript.js';

type Settings = Record<string, unknown>;

/** The settings that must agree before anything else is said. */
export interface Terms {
  /** Only hosts that have files to read have the second. */
  readonly own: { readonly always: Settings; readonly ofFiles?: Settings };
  requireSame(all: readonly Settings[], hosts: readonly number[]): void;
}

/**
 * The hosts of a run, as its main thread sees them. Every host makes the same calls in the same order, and so do
 * their workers between those calls, and each message's label is checked. A call throws `CutOff` once the run cannot go on.
 */
export class Hosts implements Collective {
  readonly index: number;
  readonly count: number;
  /** The hosts that take part, in order. */
  members: readonly number[];
  /** What the members decided when they last met. */
  beginning!: Beginning;
  /** Rejects if the connection's thread dies. */
  readonly failure: Promise<never>;
  readonly gathers = new GatherLog();
  readonly #thread: Worker;
  readonly #connection: Remote<HostConnection>;
  #own!: { readonly greeting: Greeting; readonly terms: Terms };
  /** In a run that goes on after losses, unless this host came from a checkpoint. */
  #transcript?: Transcript;
  #isPlanning = false;
  /** A program's signal may outlive the run, and must not keep it in memory. */
  readonly #leaving = new AbortController();
  /** Settles once all have joined, and agreed on how to begin. */
  #agreement: Promise<unknown> = Promise.resolve();

  private constructor(
    readonly settings: HostSettings,
    readonly identity?: Identity,
  ) {
    this.index = settings.index;
    this.count = settings.of;
    this.members = [...sequence(settings.of)];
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
    { logger, signal, identity }: { logger?: Logger; signal?: AbortSignal; identity?: Identity },
  ): Promise<Hosts> {
    const hosts = new Hosts(settings, identity);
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

  /** Meets the others, and decides with them how to begin. Every later call waits for that. */
  greet(greeting: Greeting, terms: Terms): Promise<Beginning> {
    this.#own = { greeting, terms };
    this.#isPlanning = true;
    const meeting = this.#meet();
    this.#agreement = meeting;
    meeting.catch(() => {});
    return meeting;
  }

  /** Call this when the hosts have agreed on all that follows from their files. */
  async endPlanning(): Promise<Beginning> {
    await this.#agreement;
    this.#isPlanning = false;
    return this.beginning;
  }

  /** From here on, the run can outlast a loss. `step` is for hosts that come later. */
  beginRun(step: Greeting['step']): void {
    const hasTranscript = this.#transcript !== undefined;
    this.#own = {
      ...this.#own,
      greeting: { stage: 'running', run: this.beginning.run, hasTranscript, step },
    };
    this.#connection.beginRun();
  }

  /**
   * After a `CutOff`, looks for the hosts that are there now. Returns false if this host does not go on. A running host
   * greets them itself, and any other must call `greet` again.
   */
  async regroup(): Promise<boolean> {
    if (!(await this.#orFailure(this.#connection.regroup()))) return false;
    if (this.#own.greeting.stage !== 'running') return true;
    try {
      await this.#meet();
      return true;
    } catch (error) {
      if (error instanceof CutOff) return this.regroup();
      throw error;
    }
  }

  /** Every member's value, in order. */
  async gather<T>(own: T, label = 'values'): Promise<T[]> {
    await this.#agreement;
    if (!this.#isPlanning || !this.#transcript) return this.#gather(own, label);
    const all = await this.#transcript.answer(() => this.#gather(own, label));
    requireUnchanged(own, all[this.index], this.index);
    return all;
  }

  async fold<T>(add: (before?: T) => T, label = 'running total'): Promise<T> {
    await this.#agreement;
    const call = (): Promise<T> => this.#fold(add, label);
    return this.#isPlanning && this.#transcript ? this.#transcript.answer(call) : call();
  }

  /** The keys are new each time, so they are no part of the transcript. */
  async gatherKeys(key: Uint8Array): Promise<{ keys: Uint8Array[]; place: number }> {
    await this.#agreement;
    const all = await this.#gather({ key, signature: this.identity?.sign(key) }, 'public keys');
    for (const [place, other] of all.entries())
      this.identity?.verify(this.members[place], other.key, other.signature);
    return { keys: all.map((other) => other.key), place: this.#place };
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

  async #meet(): Promise<Beginning> {
    const members = await this.#orFailure(this.#connection.members());
    if (!members) throw new CutOff();
    this.members = members;
    const { greeting, terms } = this.#own;
    const all = await this.#gather({ greeting, ...terms.own }, 'greeting');
    const greetings = all.map((host) => host.greeting);
    // A run that is under way sets the terms, and a host that differs is refused alone.
    const first = greetings.findIndex(({ stage }) => stage === 'running');
    const compared = first < 0 ? [...all.keys()] : [first, this.#place];
    for (const key of ['always', 'ofFiles'] as const) {
      const places = compared.filter((place) => all[place][key]);
      terms.requireSame(
        places.map((place) => all[place][key] ?? {}),
        places.map((place) => members[place]),
      );
    }
    const { name, continues = false, isMasked } = this.settings;
    const beginning = beginningOf(greetings, { name, index: this.index, members, continues, isMasked });

    if (greeting.stage !== 'running')
      this.#transcript = continues && beginning.from === 'files' ? new Transcript() : undefined;
    if (first >= 0 && greetings.some(({ stage }) => stage === 'new')) {
      const giver = greetings.findIndex(({ hasTranscript }) => hasTranscript);
      const given = await this.#gather(
        giver === this.#place ? this.#transcript?.answers : undefined,
        'transcript',
      );
      if (greeting.stage === 'new') this.#transcript = new Transcript(given[giver]);
    }
    this.beginning = beginning;
    return beginning;
  }

  /** This host's place among the members, by which an exchange names it. */
  get #place(): number {
    return this.members.indexOf(this.index);
  }

  get #others(): number[] {
    return [...this.members.keys()].toSpliced(this.#place, 1);
  }

  #gather<T>(own: T, label: string): Promise<T[]> {
    return this.gathers.time(label, own, async (sent) =>
      (await this.#exchange(label, sent, this.#others, this.#others)).toSpliced(this.#place, 0, sent),
    );
  }

  async #fold<T>(add: (before?: T) => T, label: string): Promise<T> {
    const [place, last] = [this.#place, this.members.length - 1];
    const [before] = await this.#exchange<T | undefined>(label, undefined, [], place > 0 ? [place - 1] : []);
    const sum = add(before);
    if (place < last) return (await this.#exchange(label, sum, [place + 1], [last]))[0];
    await this.#exchange(label, sum, this.#others, []);
    return sum;
  }

  async #exchange<T>(label: string, value: T, to: readonly number[], from: readonly number[]): Promise<T[]> {
    const bytes = labelled(label, encode(value));
    const received = await this.#orFailure(
      this.#connection.exchange({ messages: to.map((host) => ({ to: host, bytes })), from }),
    );
    if (!received) throw new CutOff();
    return received.map((message, i) => decode(contentOf(message, label, this.members[from[i]])) as T);
  }

  /** Calls to a dead thread never settle by themselves. */
  #orFailure<T>(call: Promise<T>): Promise<T> {
    return Promise.race([call, this.failure]);
  }
}
