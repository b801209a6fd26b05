import { MessageChannel, type MessagePort, receiveMessageOnPort } from 'node:worker_threads';
import { shared } from '../arrays.js';
import { RunError } from '../errors.js';
import { beat } from '../heartbeat.js';
import { grouped } from '../text.js';
import { contentOf, labelled } from './labels.js';

const BEAT_MILLISECONDS = 50;

/** Thrown when the hosts can no longer all take part. A worker that throws it keeps the state of its last whole round. */
export class CutOff extends Error {
  override readonly name = 'CutOff';
}

export interface HostMessage {
  readonly to: number;
  readonly bytes: Uint8Array;
}

/** The messages to send, and the hosts from which to wait for one. */
export interface Exchange {
  readonly messages: readonly HostMessage[];
  readonly from: readonly number[];
}

/** One end of the channel between a worker and the thread that talks to the server. */
export interface HostPort {
  readonly port: MessagePort;
  /** This flag is set when a reply is in the port, so that a worker can block on it. */
  readonly hasReply: Int32Array;
}

export function newHostPort(): [HostPort, HostPort] {
  const { port1, port2 } = new MessageChannel();
  const hasReply = shared(Int32Array, 1);
  return [
    { port: port1, hasReply },
    { port: port2, hasReply },
  ];
}

export function serveExchanges(
  { port, hasReply }: HostPort,
  answer: (exchange: Exchange, reply: (messages?: Uint8Array[]) => void) => void,
): void {
  const reply = (messages?: Uint8Array[]): void => {
    port.postMessage(
      messages,
      messages?.map(({ buffer }) => buffer as ArrayBuffer),
    );
    Atomics.store(hasReply, 0, 1);
    Atomics.notify(hasReply, 0);
  };
  port.on('message', (exchange) => answer(exchange, reply));
}

export type OutgoingNumbers = readonly [host: number, numbers: Float64Array];
export type ExpectedNumbers = readonly [host: number, length: number];

/** Blocks a worker until its messages are sent and the expected ones have come. Returns nothing if the run is cut off. */
export function exchangeOn(
  { port, hasReply }: HostPort,
  outgoing: readonly OutgoingNumbers[],
  expected: readonly ExpectedNumbers[],
  label: string,
): Float64Array[] | undefined {
  const messages = outgoing.map(([to, numbers]) => ({ to, bytes: labelled(label, numbers) }));
  const exchange: Exchange = { messages, from: expected.map(([host]) => host) };
  Atomics.store(hasReply, 0, 0);
  port.postMessage(
    exchange,
    messages.map(({ bytes }) => bytes.buffer as ArrayBuffer),
  );
  while (Atomics.load(hasReply, 0) === 0) {
    Atomics.wait(hasReply, 0, 0, BEAT_MILLISECONDS);
    // Waiting for a slow host is not being stuck.
    beat();
  }
  const received: Uint8Array[] | undefined = receiveMessageOnPort(port)?.message;
  return received?.map((message, i) => {
    const [host, due] = expected[i];
    const { buffer, length } = contentOf(message, label, host);
    if (length === 8 * due) return new Float64Array(buffer, 0, due);
    throw new RunError(`host ${host} sent ${grouped(length)} bytes where ${grouped(8 * due)} were due.`);
  });
}
