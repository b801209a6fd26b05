// The IDX format: two zero bytes, the element type, the number of dimensions, each dimension's size in
// 32 bits, then the elements, all big-endian.

import { shared } from '../arrays.js';
import { InputError } from '../errors.js';
import { readUnzipped } from '../files/unzipped.js';
import { grouped } from '../text.js';
import type { Table } from './table.js';

interface ElementType {
  readonly bytes: number;
  read(data: DataView, offset: number): number;
}

/** A checked IDX file whose elements are still as stored, outside shared memory. */
export interface RawIdx {
  readonly shape: number[];
  /** The first dimension. */
  readonly rows: number;
  /** The product of the other dimensions. */
  readonly columns: number;
  readonly type: ElementType;
  readonly data: Buffer;
}

export const UNSIGNED_BYTE: ElementType = { bytes: 1, read: (data, offset) => data.getUint8(offset) };

const ELEMENT_TYPES: Record<number, ElementType | undefined> = {
  8: UNSIGNED_BYTE,
  9: { bytes: 1, read: (data, offset) => data.getInt8(offset) },
  11: { bytes: 2, read: (data, offset) => data.getInt16(offset) },
  12: { bytes: 4, read: (data, offset) => data.getInt32(offset) },
  13: { bytes: 4, read: (data, offset) => data.getFloat32(offset) },
  14: { bytes: 8, read: (data, offset) => data.getFloat64(offset) },
};

/** Reads an IDX file, gzipped or not. Unsigned bytes stay bytes; other elements become float64. */
export async function readIdx(path: string): Promise<Table & { shape: number[] }> {
  const idx = await readRawIdx(path);
  return { ...tableOf(idx), shape: idx.shape };
}

export async function readRawIdx(path: string): Promise<RawIdx> {
  const bytes = await readUnzipped(path);
  const damaged = (fault: string) => new InputError(`${path} is ${fault}. Delete it and fetch it again.`);

  if (bytes.length < 4) throw damaged('cut short: it has no IDX header');
  const type = ELEMENT_TYPES[bytes[2]];
  const dimensions = bytes[3];
  if (bytes.readUInt16BE(0) !== 0 || !type || dimensions === 0) {
    const start = bytes.toString('hex', 0, 4);
    throw new InputError(
      `${path} is not an IDX file: it starts with 0x${start}. Check that it is the right file.`,
    );
  }
  const headerBytes = 4 + 4 * dimensions;
  if (bytes.length < headerBytes) throw damaged('cut short: it ends inside its IDX header');

  const shape = Array.from({ length: dimensions }, (_, axis) => bytes.readUInt32BE(4 + 4 * axis));
  const rows = shape[0];
  const columns = shape.slice(1).reduce((count, size) => count * size, 1);
  const expected = rows * columns * type.bytes;
  if (columns === 0 || columns >= 2 ** 31 || !Number.isSafeInteger(expected)) {
    throw damaged(`damaged: its header gives the impossible shape ${shapeText(shape)}`);
  }
  const data = bytes.subarray(headerBytes);
  if (data.length !== expected) {
    throw damaged(
      `${data.length < expected ? 'cut short' : 'too long'}: its shape ${shapeText(shape)} takes ` +
        `${grouped(expected)} bytes, but it holds ${grouped(data.length)}`,
    );
  }
  return { shape, rows, columns, type, data };
}

export function tableOf({ rows, columns, type, data }: RawIdx): Table {
  if (type === UNSIGNED_BYTE) {
    const values = shared(Uint8Array, data.length);
    data.copy(values);
    return { rows, columns, values };
  }
  const values = shared(Float64Array, rows * columns);
  const view = new DataView(data.buffer, data.byteOffset, data.length);
  for (let i = 0; i < values.length; i++) values[i] = type.read(view, i * type.bytes);
  return { rows, columns, values };
}

/** `60,000 × 28 × 28`, cut short after a few dimensions. */
export function shapeText(shape: readonly number[]): string {
  return shape.slice(0, 5).map(grouped).join(' × ') + (shape.length > 5 ? ' × …' : '');
}
