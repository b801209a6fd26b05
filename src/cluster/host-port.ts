import { MessageChannel, type MessagePort, receiveMessageOnPort } from 'node:worker_threads';
import { shared } from '../arrays.js';
import { RunError } from '../errors.js';
import { beat } from '../heartbeat.js';
import { grouped } from '../text.js';
import { contentOf, labelled, labelledLength } from './labels.js';
import { newTrayMemory, Tray, type TrayMemory } from './tray.js';

const BEAT_MILLISECONDS = 50;
/** Where the reply is. */
const [NOWHERE_YET, IN_TRAY, IN_PORT] = [0, 1, 2];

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

/**
 * One end of the channel between a worker and the thread that talks to the server. Messages go by the tray, and the
 * port then only wakes that thread. Those that do not fit are posted.
 */
export interface HostPort {
  readonly port: MessagePort;
  readonly tray: TrayMemory;
  /** A worker blocks on this cell, which says where the reply is. */
  readonly reply: Int32Array;
}

export function newHostPort(): [HostPort, HostPort] {
  const { port1, port2 } = new MessageChannel();
  const common = { tray: newTrayMemory(), reply: shared(Int32Array, 1) };
  return [
    { port: port1, ...common },
    { port: port2, ...common },
  ];
}

/** `answer` must be done with an exchange's messages before it replies. */
export function serveExchanges(
  { port, tray: memory, reply }: HostPort,
  answer: (exchange: Exchange, reply: (messages?: Uint8Array[]) => void) => void,
): void {
  const tray = new Tray(memory);
  function respond(messages?: Uint8Array[]): void {
    const fits = messages !== undefined && leaveReply(tray, messages);
    if (!fits) port.postMessage(messages, messages && buffersOf(messages));
    Atomics.store(reply, 0, fits ? IN_TRAY : IN_PORT);
    Atomics.notify(reply, 0);
  }
  // The client writes to its socket in a microtask. That comes first, since other hosts are waiting for it.
  const respondSoon = (messages?: Uint8Array[]): void => void Promise.resolve(messages).then(respond);
  port.on('message', (posted?: Exchange) => answer(posted ?? exchangeIn(tray), respondSoon));
}

export type OutgoingNumbers = readonly [host: number, numbers: Float64Array];
export type ExpectedNumbers = readonly [host: number, length: number];

/** Blocks a worker until its messages are sent and the expected ones have come. Returns nothing if the run is cut off. */
export function exchangeOn(
  { port, tray: memory, reply }: HostPort,
  outgoing: readonly OutgoingNumbers[],
  expected: readonly ExpectedNumbers[],
  label: string,
): Float64Array[] | undefined {
  const tray = new Tray(memory);
  Atomics.store(reply, 0, NOWHERE_YET);
  if (leaveExchange(tray, outgoing, expected, label)) port.postMessage(undefined);
  else {
    const messages = outgoing.map(([to, numbers]) => ({ to, bytes: labelled(label, numbers) }));
    const exchange: Exchange = { messages, from: expected.map(([host]) => host) };
    port.postMessage(exchange, buffersOf(messages.map(({ bytes }) => bytes)));
  }
  while (Atomics.load(reply, 0) === NOWHERE_YET) {
    Atomics.wait(reply, 0, NOWHERE_YET, BEAT_MILLISECONDS);
    // Waiting for a slow host is not being stuck.
    beat();
  }
  const posted: Uint8Array[] | undefined =
    reply[0] === IN_PORT ? receiveMessageOnPort(port)?.message : undefined;
  if (reply[0] === IN_PORT && !posted) return undefined;
  const received: Float64Array[] = [];
  for (let i = 0; i < expected.length; i++) {
    const host = expected[i][0];
    const due = expected[i][1];
    const content = contentOf(posted ? posted[i] : tray.message(i), label, host);
    if (content.length !== 8 * due)
      throw new RunError(
        `host ${host} sent ${grouped(content.length)} bytes where ${grouped(8 * due)} were due.`,
      );
    // The tray is used again, and the numbers of a posted frame may lie at any offset.
    received.push(
      new Float64Array((posted && content.byteOffset === 0 ? content : content.slice()).buffer, 0, due),
    );
  }
  return received;
}

/** An empty message stands for one that is awaited, since a real one has at least its label. */
function leaveExchange(
  tray: Tray,
  outgoing: readonly OutgoingNumbers[],
  expected: readonly ExpectedNumbers[],
  label: string,
): boolean {
  tray.clear();
  for (let i = 0; i < outgoing.length; i++) {
    const room = tray.add(outgoing[i][0], labelledLength(label, outgoing[i][1]));
    if (!room) return false;
    labelled(label, outgoing[i][1], room);
  }
  for (let i = 0; i < expected.length; i++) if (!tray.add(expected[i][0], 0)) return false;
  return true;
}

function exchangeIn(tray: Tray): Exchange {
  const messages: HostMessage[] = [];
  const from: number[] = [];
  for (let i = 0; i < tray.count; i++) {
    const bytes = tray.message(i);
    if (bytes.length > 0) messages.push({ to: tray.host(i), bytes });
    else from.push(tray.host(i));
  }
  return { messages, from };
}

function leaveReply(tray: Tray, messages: readonly Uint8Array[]): boolean {
  tray.clear();
  for (let i = 0; i < messages.length; i++) {
    const room = tray.add(i, messages[i].length);
    if (!room) return false;
    room.set(messages[i]);
  }
  return true;
}

/** Lists the buffers that can be transferred, as they hold one message and nothing else. */
function buffersOf(messages: readonly Uint8Array[]): ArrayBuffer[] {
  return messages.flatMap(({ buffer, length }) =>
    buffer.byteLength === length ? (buffer as ArrayBuffer) : [],
  );
}
