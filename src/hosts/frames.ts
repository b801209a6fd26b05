// A message from one host to another travels as frames, each small enough for the server:
//
//     checksum (4 bytes) · number (float64) · whether more of the message follows (1 byte) · payload

import { crc32 } from 'node:zlib';

const CHECKSUM = 4;
const HEADER = CHECKSUM + 8 + 1;
export const LARGEST_FRAME = 1 << 20;

/** The checksum covers the subject, which names both hosts, so a frame is valid for only one pair in one run. */
function checksumOf(subject: string, frame: Uint8Array): number {
  return crc32(frame.subarray(CHECKSUM), crc32(subject));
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
    const count = Math.max(1, Math.ceil(message.length / this.#room));
    return Array.from({ length: count }, (_, index) => {
      const payload = message.subarray(index * this.#room, (index + 1) * this.#room);
      const frame = Buffer.allocUnsafe(HEADER + payload.length);
      frame.writeDoubleLE(this.written++, CHECKSUM);
      frame[HEADER - 1] = Number(index < count - 1);
      frame.set(payload, HEADER);
      frame.writeUInt32LE(checksumOf(this.subject, frame));
      return frame;
    });
  }
}

/** Puts frames back together. JetStream delivers each at least once, so they may come twice, or out of order. */
export class FrameReader {
  /** Counts the frames taken so far. */
  read = 0;
  /** These are whole and in order, and each has a buffer of its own. */
  readonly messages: Uint8Array[] = [];
  readonly #early = new Map<number, Uint8Array>();
  #payloads: Uint8Array[] = [];

  constructor(readonly subject: string) {}

  /** Returns false if the frame is damaged or from another sender. */
  take(frame: Uint8Array): boolean {
    const view = new DataView(frame.buffer, frame.byteOffset, frame.length);
    if (frame.length < HEADER || view.getUint32(0, true) !== checksumOf(this.subject, frame)) return false;
    const number = view.getFloat64(CHECKSUM, true);
    if (number >= this.read && !this.#early.has(number)) this.#early.set(number, frame);
    for (let next = this.#early.get(this.read); next; next = this.#early.get(this.read)) {
      this.#early.delete(this.read++);
      this.#payloads.push(next.subarray(HEADER));
      if (next[HEADER - 1] === 0) this.#endMessage();
    }
    return true;
  }

  #endMessage(): void {
    const message = new Uint8Array(this.#payloads.reduce((sum, { length }) => sum + length, 0));
    let start = 0;
    for (const payload of this.#payloads) {
      message.set(payload, start);
      start += payload.length;
    }
    this.messages.push(message);
    this.#payloads = [];
  }
}
