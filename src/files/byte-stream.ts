import { createReadStream, existsSync, type Stats, statSync } from 'node:fs';
import { pipeline } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { InputError } from '../errors.js';
import { byteSize } from '../text.js';
import { codeOf, unreadable } from './failures.js';
import { STANDARD_INPUT } from './standard-input.js';
import { isGzip, unzipFault } from './unzipped.js';

const CHUNK_BYTES = 1 << 18;
const MOST_HELD_BYTES = 1e9;

export const sourceName = (path: string): string => (path === STANDARD_INPUT ? 'standard input' : path);

/** Splits `book.xlsx#March` into a file and a sheet, unless a file has that whole name. */
export function splitPath(path: string): { file: string; sheet?: string } {
  if (!path.includes('#') || existsSync(path)) return { file: path };
  // A folder, the file and the sheet may each have a # of their own.
  for (let at = path.lastIndexOf('#'); at > 0; at = path.lastIndexOf('#', at - 1)) {
    const file = path.slice(0, at);
    if (existsSync(file) && statSync(file).isFile()) return { file, sheet: path.slice(at + 1) };
  }
  return { file: path };
}

/** Looks up the file that a table's path names. */
export const statsOf = (path: string): Stats | undefined =>
  statSync(splitPath(path).file, { throwIfNoEntry: false });

/** It is 0 for a pipe. */
export const storedSize = (path: string): number =>
  path === STANDARD_INPUT ? 0 : (statsOf(path)?.size ?? 0);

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

  /** All that is left, for a format that is read from its end. `remedy` is for when that is too much. */
  async whole(source: string, remedy: string): Promise<Buffer> {
    const chunks: Buffer[] = [];
    let length = 0;
    for await (const chunk of this) {
      length += chunk.length;
      if (length > MOST_HELD_BYTES) {
        throw new InputError(
          `${source} is too large: it has to be held whole, and the limit is ${byteSize(MOST_HELD_BYTES)}. ${remedy}.`,
        );
      }
      chunks.push(chunk);
    }
    return Buffer.concat(chunks);
  }

  async close(): Promise<void> {
    await this.#chunks.return?.();
  }
}

/** A file's content, or standard input's, unzipped on the way if it is gzipped. */
export async function openBytes(path: string, signal?: AbortSignal): Promise<ByteStream> {
  const file =
    path === STANDARD_INPUT
      ? process.stdin
      : createReadStream(splitPath(path).file, { highWaterMark: CHUNK_BYTES });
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
