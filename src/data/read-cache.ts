/**
 * Lets several runs on the same sources share what was read. A key is whatever else the value depends on, and is
 * compared as JSON. Nothing that is kept here may be written to.
 */
export class ReadCache {
  readonly #all = new Map<string, Promise<unknown>>();
  #latest?: { readonly key: string; readonly value: Promise<unknown> };

  keep<T>(key: unknown, read: () => Promise<T>): Promise<T> {
    const text = JSON.stringify(key);
    if (!this.#all.has(text)) this.#all.set(text, read());
    return this.#all.get(text) as Promise<T>;
  }

  /** Keeps a value only until another is asked for. It suits rows as dealt, which differ with each seed. */
  keepLatest<T>(key: unknown, make: () => Promise<T>): Promise<T> {
    const text = JSON.stringify(key);
    if (this.#latest?.key !== text) this.#latest = { key: text, value: make() };
    return this.#latest.value as Promise<T>;
  }
}
