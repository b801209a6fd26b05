import { setTimeout } from 'node:timers/promises';
import { type ConsumerMessages, JetStreamApiError, type JsMsg } from '@nats-io/jetstream';
import type { HostMessage } from '../cluster/host-port.js';
import type { Traffic } from '../cluster/traffic.js';
import { FrameReader, FrameWriter } from './frames.js';
import type { NatsStreams } from './nats-streams.js';

/** This many frames may await the server's confirmation. More would delay this host's heartbeats on a slow link. */
const MOST_UNCONFIRMED = 16;
const RETRY_MILLISECONDS = 100;
/**
 * The inbox is purged of what has been read after this many bytes. A work queue, which frees each message, takes the
 * server far longer.
 */
const CLEARING_BYTES = 32 << 20;
const OVERHEAD_BYTES = 1024;

export interface TransportOptions {
  readonly ids: readonly string[];
  readonly payloadLimit: number;
  onChange(): void;
  warn(message: string): void;
}

interface Outgoing {
  readonly subject: string;
  readonly frame: Uint8Array;
}

/** Carries messages between this host and each other one: whole, in order and once. */
export class Transport {
  readonly sent: Traffic = { messages: 0, bytes: 0 };
  readonly writers: readonly FrameWriter[];
  readonly readers: readonly FrameReader[];
  readonly #streams: NatsStreams;
  readonly #options: TransportOptions;
  readonly #queued: Outgoing[] = [];
  readonly #unconfirmed = new Set<Outgoing>();
  #listening: Promise<ConsumerMessages>;
  #unclearedBytes = 0;

  constructor(streams: NatsStreams, options: TransportOptions) {
    const { ids, payloadLimit } = options;
    const { index } = streams;
    this.#streams = streams;
    this.#options = options;
    this.writers = ids.map((_, to) => new FrameWriter(streams.mailSubject(ids, index, to), payloadLimit));
    this.readers = ids.map((_, from) => new FrameReader(streams.mailSubject(ids, from, index)));
    this.#listening = this.#listen();
  }

  get hasBacklog(): boolean {
    return this.#queued.length > 0;
  }

  /** Whether the server has all that was sent. */
  get isFlushed(): boolean {
    return this.#unconfirmed.size === 0;
  }

  send({ to, bytes }: HostMessage): void {
    const writer = this.writers[to];
    for (const frame of writer.split(bytes)) {
      this.#queued.push({ subject: writer.subject, frame });
      this.sent.messages++;
      this.sent.bytes += frame.length;
    }
    this.#sendQueued();
  }

  /** Sends and listens again after a reconnection, since frames in transit in either direction may have been lost. */
  resume(): void {
    for (const outgoing of this.#unconfirmed) this.#publish(outgoing);
    this.#listening.then((earlier) => earlier.stop());
    this.#listening = this.#listen();
  }

  #sendQueued(): void {
    for (const outgoing of this.#queued.splice(0, MOST_UNCONFIRMED - this.#unconfirmed.size)) {
      this.#unconfirmed.add(outgoing);
      this.#publish(outgoing);
    }
  }

  /** Retries until the server has the frame. `Membership` decides when to give up. */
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
    this.#sendQueued();
    this.#options.onChange();
  }

  /** Reads from the start of the inbox, since a server that crashed may number its last messages anew. */
  async #listen(): Promise<ConsumerMessages> {
    const { client, inbox, inboxSubject } = this.#streams;
    for (; ; await setTimeout(RETRY_MILLISECONDS)) {
      try {
        const ordered = await client.consumers.getPushConsumer(inbox, { filter_subjects: inboxSubject });
        return await ordered.consume({ callback: (message) => this.#receive(message) });
      } catch {
        // A server that has just restarted takes a moment to offer JetStream.
      }
    }
  }

  #receive({ subject, data, seq }: JsMsg): void {
    const reader = this.readers.find((own) => own.subject === subject);
    if (reader?.take(data)) this.#options.onChange();
    else this.#options.warn('Ignored a message that no host of this run sent.');
    this.#unclearedBytes += data.length + OVERHEAD_BYTES;
    if (this.#unclearedBytes < CLEARING_BYTES) return;
    this.#unclearedBytes = 0;
    // If this purge fails, the next one clears these messages too.
    this.#streams.manager.streams.purge(this.#streams.inbox, { seq }).catch(() => {});
  }
}
