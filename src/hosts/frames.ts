// A message from one host to another travels as frames, each small enough for the server:
//
//     checksum (4 bytes) · number (float64) · kind (1 byte) · payload
//
// The kind says whether more of the message follows, or that the frame is a signal about the other frames.

import { crc32 } from 'node:zlib';

const CHECKSUM = 4;
const HEADER = CHECKSUM + 8 + 1;
/** A host that many others write to has a frame from each under way, so they are kept small. */
const LARGEST_FRAME = 1 << 16;
const KINDS = ['last', 'more', 'query', 'receipt', 'loss', 'listening'] as const;

/**
 * A `query` counts the frames that have been sent, and the others count those that have been read. A `loss` answers a
 * query whose frames have not all come, and repeats its `attempt`.
 */
export interface Signal {
  readonly kind: Exclude<(typeof KINDS)[number], 'last' | 'more'>;
  readonly count: number;
  readonly attempt: number;
}

/** The checksum covers the subject, which names both hosts, so a frame is valid for only one pair in one run. */
function checksumOf(subject: string, frame: Uint8Array): number {
  return crc32(frame.subarray(CHECKSUM), crc32(subject));
}

function headerOf(subject: string, frame: Uint8Array): DataView | undefined {
  const view = new DataView(frame.buffer, frame.byteOffset, frame.length);
  return frame.length >= HEADER && view.getUint32(0, true) === checksumOf(subject, frame) ? view : undefined;
}

/** Returns nothing if the frame is part of a message, or is damaged. */
export function signalIn(subject: string, frame: Uint8Array): Signal | undefined {
  const kind = KINDS[frame[HEADER - 1]];
  if (kind === 'last' || kind === 'more' || frame.length !== HEADER + 8) return undefined;
  const view = headerOf(subject, frame);
  return view && { kind, count: view.getFloat64(CHECKSUM, true), attempt: view.getFloat64(HEADER, true) };
}

export class FrameWriter {
  written = 0;
  readonly #room: number;

  constructor(
    readonly subject: string,
    payloadLimit: number,
  ) {
    this.#room = Math.min(payloadLimit, LARGEST_FRAME) - HEADER;
  }

  split(message: Uint8Array): Buffer[] {
    const frames: Buffer[] = [];
    let start = 0;
    do {
      const payload = message.subarray(start, start + this.#room);
      start += this.#room;
      frames.push(this.#frame(this.written++, start < message.length ? 'more' : 'last', payload));
    } while (start < message.length);
    return frames;
  }

  signal({ kind, count, attempt }: Signal): Buffer {
    const payload = Buffer.allocUnsafe(8);
    payload.writeDoubleLE(attempt);
    return this.#frame(count, kind, payload);
  }

  #frame(number: number, kind: (typeof KINDS)[number], payload: Uint8Array): Buffer {
    const frame = Buffer.allocUnsafe(HEADER + payload.length);
    frame.writeDoubleLE(number, CHECKSUM);
    frame[HEADER - 1] = KINDS.indexOf(kind);
    frame.set(payload, HEADER);
    frame.writeUInt32LE(checksumOf(this.subject, frame));
    return frame;
  }
}

/** Puts frames back together. Those that are sent again may come twice, or out of order. */
export class FrameReader {
  /** Counts the frames taken so far. */
  read = 0;
  /** These are whole and in order. */
  readonly messages: Uint8Array[] = [];
  readonly #early = new Map<number, Uint8Array>();
  #payloads: Uint8Array[] = [];

  constructor(readonly subject: string) {}

  /** Returns false if the frame is damaged or from another sender. */
  take(frame: Uint8Array): boolean {
    const view = headerOf(this.subject, frame);
    if (!view) return false;
    const number = view.getFloat64(CHECKSUM, true);
    if (number >= this.read && !this.#early.has(number)) this.#early.set(number, frame);
    for (let next = this.#early.get(this.read); next; next = this.#early.get(this.read)) {
      this.#early.delete(this.read++);
      this.#payloads.push(next.subarray(HEADER));
      if (KINDS[next[HEADER - 1]] === 'last') this.#endMessage();
    }
    return true;
  }

  #endMessage(): void {
    const { buffer, byteOffset, length } =
      this.#payloads.length === 1 ? this.#payloads[0] : Buffer.concat(this.#payloads);
    this.messages.push(new Uint8Array(buffer, byteOffset, length));
    this.#payloads = [];
  }
}
