import { closeSync, openSync, readSync } from 'node:fs';
import { InputError } from '../errors.js';
import { byteSize } from '../text.js';
import { unreadable } from './failures.js';

/** This is enough for the result.json of a million nodes. */
const MOST_BYTES = 64_000_000;
const PIECE_BYTES = 1 << 16;

/** A file of options, keys or code, read whole. Its size is counted as it is read, since a pipe or device has none. */
export function readSmallFile(path: string): Buffer {
  const pieces: Buffer[] = [];
  let file: number | undefined;
  try {
    file = openSync(path, 'r');
    const piece = Buffer.allocUnsafe(PIECE_BYTES);
    for (let size = 0; size <= MOST_BYTES; ) {
      const count = readSync(file, piece);
      if (count === 0) return Buffer.concat(pieces);
      pieces.push(Buffer.from(piece.subarray(0, count)));
      size += count;
    }
  } catch (error) {
    throw unreadable(path, error);
  } finally {
    if (file !== undefined) closeSync(file);
  }
  throw new InputError(`${path} is over ${byteSize(MOST_BYTES)}, the limit for such a file. Check the path.`);
}
