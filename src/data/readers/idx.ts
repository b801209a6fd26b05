// The IDX format: two zero bytes, the element type, the number of dimensions, each dimension's size in
// 32 bits, then the elements, all big-endian.

import { shared } from '../../arrays.js';
import { InputError } from '../../errors.js';
import { readUnzipped } from '../../files/unzipped.js';
import type { Table } from '../table.js';
import {
  type ArrayHeader,
  checkedShape,
  checkLength,
  damaged,
  type ElementType,
  UNSIGNED_BYTE,
} from './array-file.js';

/** A checked IDX file whose elements are still as stored, outside shared memory. */
export interface RawIdx extends ArrayHeader {
  readonly data: Buffer;
}

const ELEMENT_TYPES: Record<number, ElementType | undefined> = {
  8: UNSIGNED_BYTE,
  9: { bytes: 1, read: (data, offset) => data.getInt8(offset) },
  11: { bytes: 2, read: (data, offset) => data.getInt16(offset) },
  12: { bytes: 4, read: (data, offset) => data.getInt32(offset) },
  13: { bytes: 4, read: (data, offset) => data.getFloat32(offset) },
  14: { bytes: 8, read: (data, offset) => data.getFloat64(offset) },
};

/** Reads a whole IDX file at once, which is quicker than a stream for the named data sets. */
export async function readRawIdx(path: string): Promise<RawIdx> {
  const bytes = await readUnzipped(path);
  const header = parseIdxHeader(path, bytes);
  const data = bytes.subarray(header.bytes);
  checkLength(path, header, data.length);
  return { ...header, data };
}

export function isIdx(start: Buffer): boolean {
  return start[0] === 0 && start[1] === 0;
}

export function parseIdxHeader(path: string, bytes: Buffer): ArrayHeader {
  if (bytes.length < 4) throw damaged(path, 'cut short: it has no IDX header');
  const type = ELEMENT_TYPES[bytes[2]];
  const dimensions = bytes[3];
  if (bytes.readUInt16BE(0) !== 0 || !type || dimensions === 0) {
    const start = bytes.toString('hex', 0, 4);
    throw new InputError(
      `${path} is not an IDX file: it starts with 0x${start}. Check that it is the right file.`,
    );
  }
  const headerBytes = 4 + 4 * dimensions;
  if (bytes.length < headerBytes) throw damaged(path, 'cut short: it ends inside its IDX header');

  const shape = Array.from({ length: dimensions }, (_, axis) => bytes.readUInt32BE(4 + 4 * axis));
  return { ...checkedShape(path, shape, type), bytes: headerBytes };
}

/** Copies a file of unsigned bytes into shared memory. */
export function tableOf({ rows, columns, data }: Pick<RawIdx, 'rows' | 'columns' | 'data'>): Table {
  const values = shared(Uint8Array, data.length);
  data.copy(values);
  return { rows, columns, values };
}
