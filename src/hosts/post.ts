import { setTimeout } from 'node:timers/promises';
import { AckPolicy, type ConsumerMessages, JetStreamApiError, type JsMsg } from '@nats-io/jetstream';
import { createInbox, nanos } from '@nats-io/transport-node';
import type { Traffic } from '../cluster/job.js';
import type { Letter } from '../cluster/line.js';
import { FrameReader, FrameWriter } from './frames.js';
import type { Streams } from './streams.js';

/** Frames that may await the server's word, or this host's. The server drops a client that is 64 MiB behind. */
const MOST_UNCONFIRMED = 16;
const RETRY_MILLISECONDS = 100;

export interface PostOptions {
  /** Of every host. */
  readonly ids: readonly string[];
  readonly index: number;
  readonly payloadLimit: number;
  readonly timeout: number;
  /** Called when a frame has come or gone. */
  onChange(): void;
  warn(message: string): void;
}

interface Outgoing {
  readonly subject: string;
  readonly frame: Uint8Array;
}

/** Carries letters between this host and each other one: whole, in order and once. */
export class Post {
  readonly sent: Traffic = { messages: 0, bytes: 0 };
  readonly writers: readonly FrameWriter[];
  readonly readers: readonly FrameReader[];
  readonly #streams: Streams;
  readonly #options: PostOptions;
  readonly #queued: Outgoing[] = [];
  readonly #unconfirmed = new Set<Outgoing>();
  #listening: Promise<ConsumerMessages>;

  constructor(streams: Streams, options: PostOptions) {
    const { ids, index, payloadLimit } = options;
    this.#streams = streams;
    this.#options = options;
    this.writers = ids.map((id) => new FrameWriter(streams.mailSubject(id, ids[index]), payloadLimit));
    this.readers = ids.map((id) => new FrameReader(streams.mailSubject(ids[index], id)));
    this.#listening = this.#listen();
  }

  get hasBacklog(): boolean {
    return this.#queued.length > 0;
  }

  /** Whether the server has all that was sent. */
  get isFlushed(): boolean {
    return this.#unconfirmed.size === 0;
  }

  send({ to, bytes }: Letter): void {
    const writer = this.writers[to];
    for (const frame of writer.split(bytes)) {
      this.#queued.push({ subject: writer.subject, frame });
      this.sent.messages++;
      this.sent.bytes += frame.length;
    }
    this.#pump();
  }

  /** After a reconnection: whatever was on its way, in either direction, may be lost. */
  resume(): void {
    for (const outgoing of this.#unconfirmed) this.#publish(outgoing);
    this.#listening.then((earlier) => earlier.stop());
    this.#listening = this.#listen();
  }

  #pump(): void {
    for (const outgoing of this.#queued.splice(0, MOST_UNCONFIRMED - this.#unconfirmed.size)) {
      this.#unconfirmed.add(outgoing);
      this.#publish(outgoing);
    }
  }

  /** It tries until the server has the frame. The roll decides when to give up. */
  async #publish(outgoing: Outgoing): Promise<void> {
    while (this.#unconfirmed.has(outgoing)) {
      try {
        await this.#streams.client.publish(outgoing.subject, outgoing.frame);
        this.#unconfirmed.delete(outgoing);
      } catch (error) {
        if (error instanceof JetStreamApiError)
          this.#options.warn(`The server refuses mail: ${error.message}.`);
        await setTimeout(RETRY_MILLISECONDS);
      }
    }
    this.#pump();
    this.#options.onChange();
  }

  /** A new consumer is sent at once all that is not acknowledged, which an old one would first wait for. */
  async #listen(): Promise<ConsumerMessages> {
    const { manager, client, mail } = this.#streams;
    const { ids, index, timeout } = this.#options;
    const name = ids[index];
    for (; ; await setTimeout(RETRY_MILLISECONDS)) {
      try {
        await manager.consumers.delete(mail, name).catch(() => {});
        await manager.consumers.add(mail, {
          durable_name: name,
          filter_subject: this.#streams.mailSubject(name, '*'),
          deliver_subject: createInbox(),
          ack_policy: AckPolicy.Explicit,
          ack_wait: nanos(Math.ceil(500 * timeout)),
          max_ack_pending: 2 * MOST_UNCONFIRMED,
        });
        const consumer = await client.consumers.getPushConsumer(mail, name);
        return await consumer.consume({ callback: (message) => this.#receive(message) });
      } catch {
        // A server that has just restarted takes a moment to offer JetStream.
      }
    }
  }

  #receive(message: JsMsg): void {
    const reader = this.readers.find(({ subject }) => subject === message.subject);
    if (reader?.take(message.data)) this.#options.onChange();
    else this.#options.warn('Ignored a message that no host of this run sent.');
    message.ack();
  }
}
