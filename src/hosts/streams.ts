import {
  type JetStreamClient,
  type JetStreamManager,
  jetstreamManager,
  RetentionPolicy,
  StorageType,
} from '@nats-io/jetstream';
import type { NatsConnection } from '@nats-io/transport-node';
import { LARGEST_FRAME } from './frames.js';

const LARGEST_ENTRY = 16_384;

/** A run's two streams, on the server's disk: the roll of its hosts, and the mail that they have yet to take. */
export class Streams {
  readonly roll: string;
  readonly mail: string;
  readonly client: JetStreamClient;

  private constructor(
    readonly manager: JetStreamManager,
    readonly name: string,
  ) {
    this.roll = `coppice-roll-${name}`;
    this.mail = `coppice-mail-${name}`;
    this.client = manager.jetstream();
  }

  static async of(connection: NatsConnection, name: string, timeoutSeconds: number): Promise<Streams> {
    return new Streams(
      await jetstreamManager(connection, { timeout: Math.ceil(1e3 * timeoutSeconds) }),
      name,
    );
  }

  entrySubject(host: number | '*'): string {
    return `coppice.${this.name}.roll.${host}`;
  }

  /** Hosts go by ids that are new for each run, so what an earlier run left behind reaches nobody. */
  mailSubject(to: string, from: string): string {
    return `coppice.${this.name}.mail.${to}.${from}`;
  }

  /** Any host may, and again. */
  async create(): Promise<void> {
    const { streams } = this.manager;
    const storage = StorageType.File;
    await streams.add({
      ...{ name: this.roll, subjects: [this.entrySubject('*')], storage },
      ...{ max_msgs_per_subject: 1, max_msg_size: LARGEST_ENTRY },
    });
    await streams.add({
      ...{ name: this.mail, subjects: [this.mailSubject('*', '*')], storage },
      ...{ retention: RetentionPolicy.Workqueue, max_msg_size: LARGEST_FRAME },
    });
  }

  /** Another host may be doing the same. */
  async remove(): Promise<void> {
    await Promise.allSettled([this.mail, this.roll].map((name) => this.manager.streams.delete(name)));
  }
}
