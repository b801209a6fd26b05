import { readFileSync } from 'node:fs';
import { promisify } from 'node:util';
import { gunzip } from 'node:zlib';
import { InputError, messageOf } from '../errors.js';
import { byteSize } from '../text.js';
import { codeOf, unreadable } from './failures.js';

const MAX_BYTES = 2 ** 31;
const MIN_CHUNK_BYTES = 1 << 16;
const MAX_CHUNK_BYTES = 1 << 28;

/**
 * A file's content, unzipped if it is gzipped. The read blocks, for a few milliseconds on MNIST, so that
 * the far longer unzip is under way on another thread by the time this returns.
 */
export async function readUnzipped(path: string): Promise<Buffer> {
  let bytes: Buffer;
  try {
    bytes = readFileSync(path);
  } catch (error) {
    throw unreadable(path, error);
  }
  if (!isGzip(bytes)) return bytes;
  try {
    return await promisify(gunzip)(bytes, { chunkSize: chunkSizeFor(bytes), maxOutputLength: MAX_BYTES });
  } catch (error) {
    throw new InputError(`${path} ${unzipFault(error)}.`, { cause: error });
  }
}

/**
 * zlib waits for the main thread after each full chunk and copies the chunks together at the end. One
 * chunk with a byte to spare avoids both. The size in the gzip trailer is only a hint: it may be damaged.
 */
function chunkSizeFor(zipped: Buffer): number {
  const statedSize = zipped.length < 4 ? 0 : zipped.readUInt32LE(zipped.length - 4);
  return Math.min(MAX_CHUNK_BYTES, Math.max(MIN_CHUNK_BYTES, statedSize + 1));
}

export function isGzip(bytes: Uint8Array): boolean {
  return bytes[0] === 0x1f && bytes[1] === 0x8b;
}

export function unzipFault(error: unknown): string {
  switch (codeOf(error)) {
    case 'ERR_BUFFER_TOO_LARGE':
      return `unzips to more than the ${byteSize(MAX_BYTES)} that can be read. Split it into smaller files`;
    case 'Z_BUF_ERROR':
      return 'is cut short: its gzip data ends early. Delete it and fetch it again';
    default:
      return `is damaged: it cannot be unzipped (${messageOf(error)}). Delete it and fetch it again`;
  }
}
