import { createReadStream, statSync } from 'node:fs';
import { pipeline } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { InputError } from '../errors.js';
import { codeOf, unreadable } from './failures.js';
import { STANDARD_INPUT } from './standard-input.js';
import { isGzip, unzipFault } from './unzipped.js';

const CHUNK_BYTES = 1 << 18;

export const sourceName = (path: string): string => (path === STANDARD_INPUT ? 'standard input' : path);

/** It is 0 for a pipe. */
export const storedSize = (path: string): number =>
  path === STANDARD_INPUT ? 0 : (statSync(path, { throwIfNoEntry: false })?.size ?? 0);

/** Bytes that are read once, in order, with a look ahead. That suits pipes as well as files. */
export class ByteStream implements AsyncIterable<Buffer> {
  readonly #chunks: AsyncIterator<Buffer>;
  #ahead = Buffer.alloc(0);

  constructor(
    chunks: AsyncIterable<Buffer>,
    readonly isUnzipped = false,
  ) {
    this.#chunks = chunks[Symbol.asyncIterator]();
  }

  /** At least the next `length` bytes, unless the stream ends first. They are left to be read. */
  async peek(length: number): Promise<Buffer> {
    while (this.#ahead.length < length) {
      const { done, value } = await this.#chunks.next();
      if (done) break;
      this.#ahead = Buffer.concat([this.#ahead, value]);
    }
    return this.#ahead;
  }

  /** The next `length` bytes, or as many as there are. */
  async take(length: number): Promise<Buffer> {
    const ahead = await this.peek(length);
    this.#ahead = this.#ahead.subarray(length);
    return ahead.subarray(0, length);
  }

  async *[Symbol.asyncIterator](): AsyncIterator<Buffer> {
    try {
      yield await this.take(this.#ahead.length);
      for (let next = await this.#chunks.next(); !next.done; next = await this.#chunks.next())
        yield next.value;
    } finally {
      await this.close();
    }
  }

  async close(): Promise<void> {
    await this.#chunks.return?.();
  }
}

/** A file's content, or standard input's, unzipped on the way if it is gzipped. */
export async function openBytes(path: string, signal?: AbortSignal): Promise<ByteStream> {
  const file =
    path === STANDARD_INPUT ? process.stdin : createReadStream(path, { highWaterMark: CHUNK_BYTES });
  const abort = (): unknown => file.destroy(signal?.reason);
  async function* explained(chunks: AsyncIterable<Buffer>): AsyncIterable<Buffer> {
    signal?.addEventListener('abort', abort);
    try {
      for await (const chunk of chunks) {
        signal?.throwIfAborted();
        yield chunk;
      }
    } catch (error) {
      signal?.throwIfAborted();
      if (error instanceof InputError) throw error;
      if (codeOf(error).startsWith('Z_')) throw new InputError(`${sourceName(path)} ${unzipFault(error)}.`);
      throw unreadable(sourceName(path), error);
    } finally {
      signal?.removeEventListener('abort', abort);
    }
  }

  const stored = new ByteStream(explained(file));
  if (!isGzip(await stored.peek(2))) return stored;
  // A failure reaches the reader through the last stream.
  return new ByteStream(
    explained(pipeline(stored, createGunzip({ chunkSize: CHUNK_BYTES }), () => {})),
    true,
  );
}
