// What IDX and .npy files have in common: a header with a shape and a type, then the elements.

import { shared } from '../../arrays.js';
import { InputError } from '../../errors.js';
import type { ByteStream } from '../../files/byte-stream.js';
import { grouped } from '../../text.js';
import { checkColumns, checkSize } from '../limits.js';
import type { Table } from '../table.js';

export interface ElementType {
  readonly bytes: number;
  read(data: DataView, offset: number): number;
}

export const UNSIGNED_BYTE: ElementType = { bytes: 1, read: (data, offset) => data.getUint8(offset) };

export interface ArrayHeader {
  /** The length of the header itself. */
  readonly bytes: number;
  readonly shape: number[];
  /** The first dimension. */
  readonly rows: number;
  /** The product of the other dimensions. */
  readonly columns: number;
  readonly type: ElementType;
  readonly byColumns?: boolean;
}

const ELEMENTS_AT_ONCE = 1 << 16;

export function checkedShape(path: string, shape: number[], type: ElementType): Omit<ArrayHeader, 'bytes'> {
  const [rows, ...others] = shape;
  const columns = others.reduce((count, size) => count * size, 1);
  if (columns === 0 || columns >= 2 ** 31 || !Number.isSafeInteger(rows * columns * type.bytes)) {
    throw damaged(path, `damaged: its header gives the impossible shape ${shapeText(shape)}`);
  }
  return { shape, rows, columns, type };
}

export function checkLength(path: string, { shape, rows, columns, type }: ArrayHeader, bytes: number): void {
  const expected = rows * columns * type.bytes;
  if (bytes === expected) return;
  const sizes = `its shape ${shapeText(shape)} takes ${grouped(expected)} bytes, but it holds ${grouped(bytes)}`;
  throw damaged(path, `${bytes < expected ? 'cut short' : 'too long'}: ${sizes}`);
}

/** Reads past the header to the end. Unsigned bytes stay bytes; other elements become float64. */
export async function readElements(path: string, stream: ByteStream, header: ArrayHeader): Promise<Table> {
  const { rows, columns, type, byColumns } = header;
  checkColumns(path, columns);
  checkSize(path, rows, rows * columns, type === UNSIGNED_BYTE ? 1 : 8);
  const values =
    type === UNSIGNED_BYTE ? shared(Uint8Array, rows * columns) : shared(Float64Array, rows * columns);
  await stream.take(header.bytes);
  let seen = 0;
  for (let i = 0; ; ) {
    const piece = await stream.take(ELEMENTS_AT_ONCE * type.bytes);
    if (piece.length === 0) break;
    seen += piece.length;
    const view = new DataView(piece.buffer, piece.byteOffset, piece.length);
    for (let at = 0; at + type.bytes <= piece.length && i < values.length; at += type.bytes, i++) {
      const place = byColumns ? (i % rows) * columns + Math.floor(i / rows) : i;
      values[place] = type.read(view, at);
      if (Math.abs(values[place]) === Infinity) {
        const cell = `row ${Math.floor(place / columns) + 1}, column ${(place % columns) + 1}`;
        throw new InputError(`${path}, ${cell} is infinite. Correct it, or make it NaN if it is missing.`);
      }
    }
  }
  checkLength(path, header, seen);
  return { rows, columns, values };
}

/** Writes a shape as `60,000 × 28 × 28`, cut short after a few dimensions. */
export function shapeText(shape: readonly number[]): string {
  return shape.slice(0, 5).map(grouped).join(' × ') + (shape.length > 5 ? ' × …' : '');
}

export function damaged(path: string, fault: string): InputError {
  return new InputError(`${path} is ${fault}. Delete it and fetch it again.`);
}
