import { MessageChannel, type MessagePort, receiveMessageOnPort } from 'node:worker_threads';
import { shared } from '../arrays.js';
import { RunError } from '../errors.js';
import { beat } from '../heartbeat.js';
import { grouped } from '../text.js';

const BEAT_MILLISECONDS = 50;

/** The hosts can no longer all take part. Workers that throw it are left as their last whole round left them. */
export class CutOff extends Error {
  override readonly name = 'CutOff';
}

export interface Letter {
  readonly to: number;
  readonly bytes: Uint8Array;
}

/** Letters to send, and the hosts from which one is due. */
export interface Swap {
  readonly letters: readonly Letter[];
  readonly from: readonly number[];
}

/** One end of the line between a worker and the thread that talks to the server. */
export interface HostPort {
  readonly port: MessagePort;
  /** Set when a reply is in the port. */
  readonly bell: Int32Array;
}

export function newHostPort(): [HostPort, HostPort] {
  const { port1, port2 } = new MessageChannel();
  const bell = shared(Int32Array, 1);
  return [
    { port: port1, bell },
    { port: port2, bell },
  ];
}

export function answerOn(
  { port, bell }: HostPort,
  answer: (swap: Swap, reply: (letters?: Uint8Array[]) => void) => void,
): void {
  const reply = (letters?: Uint8Array[]): void => {
    port.postMessage(
      letters,
      letters?.map(({ buffer }) => buffer as ArrayBuffer),
    );
    Atomics.store(bell, 0, 1);
    Atomics.notify(bell, 0);
  };
  port.on('message', (swap) => answer(swap, reply));
}

/** Numbers for another host, which are given away; or how many are due from one. */
export type Sending = readonly [host: number, numbers: Float64Array];
export type Awaiting = readonly [host: number, length: number];

/** Blocks a worker until its letters are on their way and those that are due have come. Nothing, if the run is cut off. */
export function swapOn(
  { port, bell }: HostPort,
  sending: readonly Sending[],
  awaiting: readonly Awaiting[],
): Float64Array[] | undefined {
  const letters = sending.map(([to, { buffer }]) => ({ to, bytes: new Uint8Array(buffer) }));
  const swap: Swap = { letters, from: awaiting.map(([host]) => host) };
  Atomics.store(bell, 0, 0);
  port.postMessage(swap, [...new Set(letters.map(({ bytes }) => bytes.buffer as ArrayBuffer))]);
  while (Atomics.load(bell, 0) === 0) {
    Atomics.wait(bell, 0, 0, BEAT_MILLISECONDS);
    // Waiting for a slow host is not being stuck.
    beat();
  }
  const received: Uint8Array[] | undefined = receiveMessageOnPort(port)?.message;
  return received?.map(({ buffer, length }, i) => {
    const [host, due] = awaiting[i];
    if (length === 8 * due) return new Float64Array(buffer);
    throw new RunError(`host ${host} sent ${grouped(length)} bytes where ${grouped(8 * due)} were due.`);
  });
}
