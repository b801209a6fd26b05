import type { NatsConnection } from '@nats-io/transport-node';
import { answerOn, type HostPort, type Swap } from '../cluster/host-port.js';
import type { Traffic } from '../cluster/traffic.js';
import { InputError, messageOf, RunError } from '../errors.js';
import { type Departure, describeDeparture } from './departure.js';
import { Post } from './post.js';
import { Roll } from './roll.js';
import type { Seat } from './seat.js';
import { type Access, reach } from './server.js';
import { Streams } from './streams.js';

/** For a host that is stopping anyway, and may have no server to tell. */
const FAREWELL_MILLISECONDS = 2000;

/** Why the run cannot go on. */
export interface Cut {
  readonly message: string;
  readonly isMistake: boolean;
}

/** A host's dealings with the server. They have a thread of their own, so that a busy host still shows signs of life. */
export class Liaison {
  #connection?: NatsConnection;
  #roll?: Roll;
  #post?: Post;
  #index = 0;
  #ending?: { readonly departure: Departure; readonly cut: Cut };
  /** Each is tried whenever anything changes, until it returns true. */
  readonly #waiting = new Set<() => boolean>();

  async join(access: Access, seat: Seat, warn: (message: string) => void): Promise<void> {
    const { connection, address } = await reach(access);
    this.#connection = connection;
    this.#index = seat.index;
    try {
      const streams = await Streams.of(connection, seat);
      const roll = new Roll(streams, seat, {
        frames: () =>
          this.#post && {
            sent: this.#post.writers.map(({ written }) => written),
            read: this.#post.readers.map(({ read }) => read),
          },
        onGathered: (ids) => {
          const payloadLimit = connection.info?.max_payload as number;
          this.#post = new Post(streams, { ids, payloadLimit, warn, onChange: () => this.#wake() });
          this.#wake();
        },
        onEnd: (reason) => this.#end(reason),
      });
      await roll.join();
      this.#roll = roll;
    } catch (error) {
      if (error instanceof InputError) throw error;
      throw new RunError(
        `The NATS server at ${address} will not keep this run's streams: ${messageOf(error)}.`,
      );
    }
    this.#followConnection(connection, warn);
  }

  /** Sends the letters, and waits for the next from each of those hosts. Nothing comes back once the run is cut off. */
  swap(swap: Swap): Promise<Uint8Array[] | undefined> {
    return new Promise((resolve) => this.#swap(swap, resolve));
  }

  serve(line: HostPort): void {
    answerOn(line, (swap, reply) => this.#swap(swap, reply));
  }

  async whyCut(): Promise<Cut> {
    await this.#until(() => this.#ending !== undefined);
    return this.#ending?.cut as Cut;
  }

  sent(): Traffic {
    return this.#post?.sent ?? { messages: 0, bytes: 0 };
  }

  interrupt(): void {
    this.#end({ cause: 'interrupted', host: this.#index });
  }

  async leave(cause: 'done' | 'failed'): Promise<void> {
    // The others may still need this host's last letters.
    await this.#until(() => this.#ending !== undefined || (this.#post?.isFlushed ?? true));
    await Promise.race([
      this.#roll?.leave(this.#ending?.departure ?? { cause, host: this.#index }).catch(() => {}),
      new Promise((resolve) => setTimeout(resolve, FAREWELL_MILLISECONDS)),
    ]);
    await this.#connection?.close();
  }

  #swap({ letters, from }: Swap, reply: (letters?: Uint8Array[]) => void): void {
    let unsent = letters;
    this.#keepTrying(() => {
      const post = this.#post;
      if (this.#ending) reply();
      else {
        if (!post) return false;
        for (const letter of unsent) post.send(letter);
        unsent = [];
        if (post.hasBacklog || from.some((host) => post.readers[host].letters.length === 0)) return false;
        reply(from.map((host) => post.readers[host].letters.shift() as Uint8Array));
      }
      return true;
    });
  }

  async #followConnection(connection: NatsConnection, warn: (message: string) => void): Promise<void> {
    for await (const { type } of connection.status()) {
      if (type === 'disconnect') warn('Lost the connection to the server, and trying again.');
      if (type === 'reconnect') this.#post?.resume();
    }
  }

  #end(reason: Departure | InputError): void {
    this.#ending ??=
      reason instanceof InputError
        ? {
            departure: { cause: 'failed', host: this.#index },
            cut: { message: reason.message, isMistake: true },
          }
        : { departure: reason, cut: { message: describeDeparture(reason), isMistake: false } };
    this.#wake();
  }

  #until(holds: () => boolean): Promise<void> {
    return new Promise((resolve) =>
      this.#keepTrying(() => {
        if (holds()) resolve();
        return holds();
      }),
    );
  }

  #keepTrying(attempt: () => boolean): void {
    if (!attempt()) this.#waiting.add(attempt);
  }

  #wake(): void {
    for (const attempt of this.#waiting) if (attempt()) this.#waiting.delete(attempt);
  }
}
