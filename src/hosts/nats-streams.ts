import {
  JetStreamApiError,
  type JetStreamClient,
  type JetStreamManager,
  jetstreamManager,
  StorageType,
} from '@nats-io/jetstream';
import type { NatsConnection } from '@nats-io/transport-node';
import { LARGEST_FRAME } from './frames.js';
import type { HostSettings } from './host-settings.js';

/** Node fires a longer timer at once. */
const LONGEST_TIMER_MILLISECONDS = 2 ** 31 - 1;

const LARGEST_ENTRY = 16_384;
/** JetStream's code for a message that it could not store. */
const STORE_FAILED = 10_077;

/** A run's JetStream streams, on the server's disk: one that lists its members, and an inbox for each host. */
export class NatsStreams {
  readonly members: string;
  readonly inbox: string;
  readonly client: JetStreamClient;

  private constructor(
    readonly manager: JetStreamManager,
    readonly name: string,
    readonly index: number,
  ) {
    this.members = `coppice-roll-${name}`;
    this.inbox = `coppice-inbox${index}-${name}`;
    this.client = manager.jetstream();
  }

  static async of(connection: NatsConnection, { name, index, timeout }: HostSettings): Promise<NatsStreams> {
    const milliseconds = Math.min(Math.ceil(1e3 * timeout), LONGEST_TIMER_MILLISECONDS);
    return new NatsStreams(await jetstreamManager(connection, { timeout: milliseconds }), name, index);
  }

  entrySubject(host: number | '*'): string {
    return `coppice.${this.name}.roll.${host}`;
  }

  /** `ids` are new for each run, so what an earlier run left behind counts for nothing. */
  mailSubject(ids: readonly string[], from: number, to: number): string {
    return `coppice.${this.name}.mail.${to}.${ids[to]}.${ids[from]}`;
  }

  get inboxSubject(): string {
    return `coppice.${this.name}.mail.${this.index}.>`;
  }

  /** Creates the members' stream and this host's inbox, unless they exist. */
  async create(): Promise<void> {
    const { streams } = this.manager;
    const storage = StorageType.File;
    await streams.add({
      name: this.inbox,
      subjects: [this.inboxSubject],
      storage,
      max_msg_size: LARGEST_FRAME,
    });
    await streams.add({
      ...{ name: this.members, subjects: [this.entrySubject('*')], storage },
      ...{ max_msgs_per_subject: 1, max_msg_size: LARGEST_ENTRY, allow_direct: true },
    });
  }

  /**
   * A members' stream that is made just as an earlier one is removed can lose its files, and would then refuse every
   * run of this name.
   */
  async removeMembersIfBroken(error: unknown): Promise<void> {
    if (error instanceof JetStreamApiError && error.code === STORE_FAILED)
      await this.manager.streams.delete(this.members).catch(() => {});
  }

  /** Removes the streams of all hosts. Another host may be doing the same, so failures are ignored. */
  async remove(): Promise<void> {
    const { streams } = this.manager;
    const isOurs = new RegExp(`^coppice-(roll|inbox\\d+)-${this.name}$`);
    const names: string[] = [];
    for await (const name of streams.names()) if (isOurs.test(name)) names.push(name);
    await Promise.allSettled(names.map((name) => streams.delete(name)));
  }
}
