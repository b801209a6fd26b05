import { setImmediate } from 'node:timers/promises';
import type { NatsConnection } from '@nats-io/transport-node';
import { type Exchange, type HostPort, serveExchanges } from '../cluster/host-port.js';
import type { Traffic } from '../cluster/traffic.js';
import { InputError } from '../errors.js';
import { describeExit, type ExitReason } from './exit-reason.js';
import type { HostSettings } from './host-settings.js';
import { ABSENT } from './member-entries.js';
import { Membership } from './membership.js';
import { NatsStreams } from './nats-streams.js';
import { joinError, permissionError } from './refusals.js';
import { connectToServer, type ServerAccess } from './server.js';
import { Transport } from './transport.js';

/** A host that is leaving waits only this long to say so, since the server may be gone. */
const LEAVE_MILLISECONDS = 2000;

/** A host's connection to the server. It runs on a thread of its own, so that a busy host still sends heartbeats. */
export class HostConnection {
  #nats?: NatsConnection;
  #membership?: Membership;
  #transport?: Transport;
  #index = 0;
  /** The hosts in the view. An exchange names each by its place in this list. */
  #members: readonly number[] = [];
  /** In earlier views. */
  #sentEarlier: Traffic = { messages: 0, bytes: 0 };
  #ending?: ExitReason | InputError;
  /** Each is tried whenever anything changes, until it returns true. */
  readonly #waiting = new Set<() => boolean>();

  async join(access: ServerAccess, settings: HostSettings, warn: (message: string) => void): Promise<void> {
    const { connection, address } = await connectToServer(access, settings.timeout);
    this.#nats = connection;
    this.#index = settings.index;
    this.#followConnection(connection, warn, (error) => permissionError(error, address, settings.name));
    try {
      const streams = await NatsStreams.of(connection, settings);
      await streams.tryMail(settings.of);
      // A refusal is among the connection's events, and a host that has not yet joined stops no other.
      await setImmediate();
      if (this.#ending instanceof InputError) throw this.#ending;
      const membership = new Membership(streams, settings, {
        frames: () =>
          this.#transport && {
            sent: this.#transport.writers.map(({ written }) => written),
            read: this.#transport.readers.map(({ read }) => read),
          },
        onAllJoined: (ids, absences) => {
          const payloadLimit = connection.info?.max_payload as number;
          this.#transport = new Transport(streams, { ids, payloadLimit, warn, onChange: () => this.#wake() });
          this.#members = [...ids.keys()].filter((host) => ids[host] !== ABSENT);
          for (const reason of absences) warn(describeExit(reason));
          this.#wake();
        },
        onLeft: (host) => {
          this.#transport?.release(host);
          this.#wake();
        },
        onEnd: (reason) => this.#end(reason),
      });
      await membership.join();
      this.#membership = membership;
    } catch (error) {
      throw joinError(error, address, settings.name);
    }
  }

  /** Sends the messages, and waits for the next one from each host in `from`. Returns nothing once the run is cut off. */
  exchange(exchange: Exchange): Promise<Uint8Array[] | undefined> {
    return new Promise((resolve) => this.#exchange(exchange, resolve));
  }

  /** Waits for the view, and returns its hosts; or nothing, if the run is cut off. */
  async members(): Promise<readonly number[] | undefined> {
    await this.#until(() => this.#ending !== undefined || this.#transport !== undefined);
    return this.#ending ? undefined : this.#members;
  }

  beginRun(): void {
    this.#membership?.beginRun();
  }

  /** After a cut-off, looks for another view. Returns false if this host does not go on. No exchange may be waiting. */
  regroup(): boolean {
    if (!this.#ending || !this.#membership?.outlasts(this.#ending)) return false;
    this.#sentEarlier = this.sent();
    this.#transport?.close();
    this.#transport = this.#ending = undefined;
    this.#membership.regroup();
    return true;
  }

  serve(port: HostPort): void {
    serveExchanges(port, (exchange, reply) => this.#exchange(exchange, reply));
  }

  async cutOffError(): Promise<{ message: string; isInputError: boolean }> {
    await this.#until(() => this.#ending !== undefined);
    const ending = this.#ending as ExitReason | InputError;
    const isInputError = ending instanceof InputError;
    return { message: isInputError ? ending.message : describeExit(ending), isInputError };
  }

  sent(): Traffic {
    const { messages = 0, bytes = 0 } = this.#transport?.sent ?? {};
    return { messages: this.#sentEarlier.messages + messages, bytes: this.#sentEarlier.bytes + bytes };
  }

  interrupt(): void {
    this.#end({ cause: 'interrupted', host: this.#index });
  }

  async leave(cause: 'done' | 'failed'): Promise<void> {
    // The others may still need this host's last messages.
    this.#transport?.flush();
    await this.#until(() => this.#ending !== undefined || (this.#transport?.isFlushed ?? true));
    this.#transport?.close();
    const host = this.#index;
    // What this host would have outlasted is not why it leaves.
    const ending = this.#ending && this.#membership?.outlasts(this.#ending) ? undefined : this.#ending;
    const reason = ending instanceof InputError ? { cause: 'failed' as const, host } : ending;
    await Promise.race([
      this.#membership?.leave(reason ?? { cause, host }).catch(() => {}),
      new Promise((resolve) => setTimeout(resolve, LEAVE_MILLISECONDS)),
    ]);
    await this.#nats?.close();
  }

  #exchange({ messages, from }: Exchange, reply: (messages?: Uint8Array[]) => void): void {
    let isSent = false;
    this.#keepTrying(() => {
      const transport = this.#transport;
      if (this.#ending) reply();
      else {
        if (!transport) return false;
        if (!isSent) for (const { to, bytes } of messages) transport.send(this.#members[to], bytes);
        isSent = true;
        const received = transport.hasBacklog ? undefined : this.#takeFrom(transport, from);
        if (!received) return false;
        reply(received);
      }
      return true;
    });
  }

  /** Takes the next message from each of these hosts, once all have one. */
  #takeFrom({ readers }: Transport, from: readonly number[]): Uint8Array[] | undefined {
    for (const place of from) if (readers[this.#members[place]].messages.length === 0) return undefined;
    const received: Uint8Array[] = [];
    for (const place of from) received.push(readers[this.#members[place]].messages.shift() as Uint8Array);
    return received;
  }

  async #followConnection(
    connection: NatsConnection,
    warn: (message: string) => void,
    explain: (error: Error) => InputError | undefined,
  ): Promise<void> {
    for await (const status of connection.status()) {
      if (status.type === 'disconnect') warn('Lost the connection to the server, and trying again.');
      if (status.type === 'reconnect') this.#transport?.resume();
      const refusal = status.type === 'error' && explain(status.error);
      if (refusal) this.#end(refusal);
    }
  }

  #end(reason: ExitReason | InputError): void {
    const isFinal = (own?: ExitReason | InputError): boolean =>
      own !== undefined && !this.#membership?.outlasts(own);
    if (!this.#ending || (isFinal(reason) && !isFinal(this.#ending))) this.#ending = reason;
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
