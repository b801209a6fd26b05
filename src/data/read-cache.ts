import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';

/** A collection takes longer than a small run, so it waits until arrays have grown by this many bytes. */
const MOST_GARBAGE = 32e6;

/**
 * Lets several runs on the same sources share what was read. A key is whatever else the value depends on, and is
 * compared as JSON. Nothing that is kept here may be written to.
 */
export class ReadCache {
  readonly #all = new Map<string, Promise<unknown>>();
  #latest?: { readonly key: string; readonly value: Promise<unknown> };
  #leastBytes = Infinity;

  keep<T>(key: unknown, read: () => Promise<T>): Promise<T> {
    const text = JSON.stringify(key);
    if (!this.#all.has(text)) this.#all.set(text, read());
    return this.#all.get(text) as Promise<T>;
  }

  /** Keeps a value only until another is asked for. It suits rows as dealt, which differ with each seed. */
  keepLatest<T>(key: unknown, make: () => Promise<T>): Promise<T> {
    const text = JSON.stringify(key);
    if (this.#latest?.key !== text) {
      if (this.#latest) this.#dropLatest();
      this.#latest = { key: text, value: make() };
    }
    return this.#latest.value as Promise<T>;
  }

  /** V8 does not count shared memory, and so would let the rows of one seed after another pile up. */
  #dropLatest(): void {
    this.#latest = undefined;
    const { arrayBuffers } = process.memoryUsage();
    this.#leastBytes = Math.min(this.#leastBytes, arrayBuffers);
    if (arrayBuffers < this.#leastBytes + MOST_GARBAGE) return;
    setFlagsFromString('--expose-gc');
    runInNewContext('gc')();
  }
}
