import type { Subscription } from '@nats-io/transport-node';
import type { Traffic } from '../cluster/traffic.js';
import { FrameReader, FrameWriter } from './frames.js';
import { Link } from './link.js';
import type { NatsStreams } from './nats-streams.js';
import { Window } from './window.js';

/** A host's links share these bounds on their windows. The server drops a client that is 64 MB behind. */
const WINDOW_BYTES = { least: 1 << 18, most: 8 << 20 };
/** Every host may query every other at each tick, so more hosts tick more slowly. */
const LEAST_TICK_MILLISECONDS = 50;
const TICK_MILLISECONDS_PER_HOST = 10;

export interface TransportOptions {
  readonly ids: readonly string[];
  readonly payloadLimit: number;
  onChange(): void;
  warn(message: string): void;
}

/** This host's links to the others. The server only passes their frames on, and stores none. */
export class Transport {
  readonly writers: readonly FrameWriter[];
  readonly readers: readonly FrameReader[];
  readonly #links = new Map<number, Link>();
  readonly #subscriptions: Subscription[] = [];
  readonly #timer: NodeJS.Timeout;

  constructor(streams: NatsStreams, { ids, payloadLimit, onChange, warn }: TransportOptions) {
    const { connection, index } = streams;
    const others = ids.length - 1;
    this.writers = ids.map((_, to) => new FrameWriter(streams.mailSubject(ids, index, to), payloadLimit));
    this.readers = ids.map((_, from) => new FrameReader(streams.mailSubject(ids, from, index)));
    for (const [host, writer] of this.writers.entries()) {
      if (host === index) continue;
      const window = new Window(WINDOW_BYTES.least / others, WINDOW_BYTES.most / others);
      const link = new Link(writer, this.readers[host], window, (frame) => {
        // `Membership` notices a connection that has closed.
        if (!connection.isClosed()) connection.publish(writer.subject, frame);
      });
      this.#links.set(host, link);
      const subscription = connection.subscribe(link.reader.subject, {
        callback(error, { data }) {
          // A refusal is also among the connection's events, and is reported from there.
          if (error) return;
          if (link.receive(data)) onChange();
          else warn('Ignored a message that no host of this run sent.');
        },
      });
      this.#subscriptions.push(subscription);
    }
    const tick = Math.max(LEAST_TICK_MILLISECONDS, TICK_MILLISECONDS_PER_HOST * ids.length);
    this.#timer = setInterval(() => {
      for (const link of this.#links.values()) link.tick(tick / 1e3);
    }, tick);
    this.resume();
  }

  get sent(): Traffic {
    const total = (key: keyof Traffic): number =>
      [...this.#links.values()].reduce((sum, { sent }) => sum + sent[key], 0);
    return { messages: total('messages'), bytes: total('bytes') };
  }

  get hasBacklog(): boolean {
    for (const link of this.#links.values()) if (link.hasBacklog) return true;
    return false;
  }

  /** Whether each of the others has all that was sent to it, or has left. */
  get isFlushed(): boolean {
    return [...this.#links.values()].every((link) => link.isFlushed);
  }

  send(to: number, message: Uint8Array): void {
    (this.#links.get(to) as Link).send(message);
  }

  /** Call this after a reconnection. */
  resume(): void {
    for (const link of this.#links.values()) link.resume();
  }

  /** Asks the others for their receipts now, and not at the next tick. */
  flush(): void {
    for (const link of this.#links.values()) link.query();
  }

  /** Stops waiting for the receipts of a host that has left. */
  release(host: number): void {
    this.#links.get(host)?.close();
  }

  /** Gives the others their last receipts, and stops listening. */
  close(): void {
    clearInterval(this.#timer);
    for (const link of this.#links.values()) link.confirm();
    for (const subscription of this.#subscriptions) subscription.unsubscribe();
  }
}
