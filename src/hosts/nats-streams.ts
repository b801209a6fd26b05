import { setTimeout } from 'node:timers/promises';
import {
  JetStreamApiError,
  type JetStreamClient,
  type JetStreamManager,
  jetstreamManager,
  StorageType,
} from '@nats-io/jetstream';
import type { NatsConnection } from '@nats-io/transport-node';
import type { HostSettings } from './host-settings.js';
import { addStream, createOnCluster, type StreamSettings } from './stream-creation.js';

/** Node fires a longer timer at once. */
const LONGEST_TIMER_MILLISECONDS = 2 ** 31 - 1;

/** The server never answers a request to a stream that goes meanwhile, so the others' last ones get this long. */
const REMOVAL_PAUSE_MILLISECONDS = 30;

const LARGEST_ENTRY = 16_384;
/** This is room for the entries of 64 hosts. Some accounts take no stream that does not state its size. */
export const MEMBERS_BYTES = 1_100_000;
/** Three copies outlast any one server of a cluster. */
const REPLICAS = 3;
/** JetStream's code for a message that it could not store. */
const STORE_FAILED = 10_077;

/** A run's subjects on the server, and the JetStream stream that lists its members. */
export class NatsStreams {
  readonly members: string;
  readonly client: JetStreamClient;
  readonly #timeout: number;
  #creation?: Promise<void>;

  private constructor(
    readonly connection: NatsConnection,
    readonly manager: JetStreamManager,
    readonly name: string,
    readonly index: number,
    timeout: number,
  ) {
    this.#timeout = timeout;
    this.members = `coppice-roll-${name}`;
    this.client = manager.jetstream();
  }

  static async of(connection: NatsConnection, { name, index, timeout }: HostSettings): Promise<NatsStreams> {
    const milliseconds = Math.min(Math.ceil(1e3 * timeout), LONGEST_TIMER_MILLISECONDS);
    // A cluster that is electing a leader would not answer the check.
    const manager = await jetstreamManager(connection, { timeout: milliseconds, checkAPI: false });
    return new NatsStreams(connection, manager, name, index, timeout);
  }

  entrySubject(host: number | '*'): string {
    return `coppice.${this.name}.roll.${host}`;
  }

  /** `ids` are new for each run, so what an earlier run left behind counts for nothing. */
  mailSubject(ids: readonly string[], from: number, to: number): string {
    return `coppice.${this.name}.mail.${to}.${ids[to]}.${ids[from]}`;
  }

  /** Uses subjects like those of this host's mail, so that the server refuses them now if it ever will. */
  async tryMail(hosts: number): Promise<void> {
    const ids = Array.from({ length: hosts }, () => 'trial');
    this.connection.subscribe(this.mailSubject(ids, this.index, this.index), { callback() {} }).unsubscribe();
    for (const to of ids.keys()) this.connection.publish(this.mailSubject(ids, this.index, to));
    await this.connection.flush();
  }

  /** Creates the members' stream, unless it exists. */
  create(): Promise<void> {
    if (!this.connection.info?.cluster) return addStream(this.manager, this.#config(1));
    this.#creation ??= createOnCluster(this.connection, this.#config(REPLICAS), this.#timeout).finally(() => {
      this.#creation = undefined;
    });
    return this.#creation;
  }

  /**
   * A members' stream that is made just as an earlier one is removed can lose its files, and would then refuse every
   * run of this name.
   */
  async removeMembersIfBroken(error: unknown): Promise<void> {
    if (error instanceof JetStreamApiError && error.code === STORE_FAILED)
      await this.manager.streams.delete(this.members).catch(() => {});
  }

  /** Removes the run's streams, with any inbox from a release that stored mail. Another host may be doing the same. */
  async remove(): Promise<void> {
    const { streams } = this.manager;
    const isOurs = new RegExp(`^coppice-(roll|inbox\\d+)-${this.name}$`);
    const names: string[] = [];
    await setTimeout(REMOVAL_PAUSE_MILLISECONDS);
    for await (const name of streams.names()) if (isOurs.test(name)) names.push(name);
    await Promise.allSettled(names.map((name) => streams.delete(name)));
  }

  #config(replicas: number): StreamSettings {
    return {
      ...{ name: this.members, subjects: [this.entrySubject('*')], allow_direct: true },
      ...{ storage: StorageType.File, num_replicas: replicas },
      ...{ max_msgs_per_subject: 1, max_msg_size: LARGEST_ENTRY, max_bytes: MEMBERS_BYTES },
    };
  }
}
