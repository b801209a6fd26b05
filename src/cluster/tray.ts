import { roundUp, shared } from '../arrays.js';

/** Pages that are never written cost nothing. */
const TRAY_BYTES = 1 << 20;
const MOST_MESSAGES = 256;

export interface TrayMemory {
  /** The number of messages, and then the host, start and end of each. */
  readonly index: Int32Array;
  readonly bytes: Uint8Array;
}

export function newTrayMemory(): TrayMemory {
  return { index: shared(Int32Array, 1 + 3 * MOST_MESSAGES), bytes: shared(Uint8Array, TRAY_BYTES) };
}

/**
 * Shared memory in which two threads leave each other messages, which costs less than posting them. The threads take
 * turns, so it needs no lock.
 */
export class Tray {
  readonly #index: Int32Array;
  readonly #bytes: Uint8Array;

  constructor({ index, bytes }: TrayMemory) {
    this.#index = index;
    this.#bytes = bytes;
  }

  get count(): number {
    return this.#index[0];
  }

  clear(): void {
    this.#index[0] = 0;
  }

  /** Returns the room for one more message; or nothing, if it does not fit. */
  add(host: number, length: number): Uint8Array | undefined {
    const index = this.#index;
    const count = index[0];
    const start = count === 0 ? 0 : roundUp(index[3 * count], 8);
    if (count === MOST_MESSAGES || start + length > this.#bytes.length) return undefined;
    index[3 * count + 1] = host;
    index[3 * count + 2] = start;
    index[3 * count + 3] = start + length;
    return this.message(index[0]++);
  }

  host(place: number): number {
    return this.#index[3 * place + 1];
  }

  /** This is a view, which lasts until the tray is cleared. */
  message(place: number): Uint8Array {
    return this.#bytes.subarray(this.#index[3 * place + 2], this.#index[3 * place + 3]);
  }
}
