// NumPy's format: \x93NUMPY, a version, the header's length, then a Python dictionary as text.

import { InputError } from '../../errors.js';
import type { ByteStream } from '../../files/byte-stream.js';
import { quoted } from '../../text.js';
import { type ArrayHeader, checkedShape, type ElementType, UNSIGNED_BYTE } from './array-file.js';

const LONGEST_HEADER = 1 << 16;

const READERS: Record<string, ((data: DataView, offset: number, little: boolean) => number) | undefined> = {
  i1: (data, offset) => data.getInt8(offset),
  i2: (data, offset, little) => data.getInt16(offset, little),
  u2: (data, offset, little) => data.getUint16(offset, little),
  i4: (data, offset, little) => data.getInt32(offset, little),
  u4: (data, offset, little) => data.getUint32(offset, little),
  i8: (data, offset, little) => Number(data.getBigInt64(offset, little)),
  u8: (data, offset, little) => Number(data.getBigUint64(offset, little)),
  f4: (data, offset, little) => data.getFloat32(offset, little),
  f8: (data, offset, little) => data.getFloat64(offset, little),
};

export function isNpy(start: Buffer): boolean {
  return start.toString('latin1', 0, 2) === '\x93N';
}

export async function parseNpyHeader(path: string, stream: ByteStream): Promise<ArrayHeader> {
  const start = await stream.peek(LONGEST_HEADER);
  const [lengthBytes, textStart] = start[6] === 1 ? [2, 10] : [4, 12];
  const bytes = start.length < textStart ? Infinity : textStart + start.readUIntLE(8, lengthBytes);
  const text = bytes <= start.length ? start.toString('latin1', textStart, bytes) : '';
  const dimensions = /'shape':\s*\(([\d, L]*)\)/.exec(text)?.[1];
  if (dimensions === undefined)
    throw new InputError(`${path} is damaged: its .npy header cannot be read. Save it again.`);

  const shape = (dimensions.match(/\d+/g) ?? []).map(Number);
  const byColumns = /'fortran_order':\s*True/.test(text);
  if (shape.length === 0)
    throw new InputError(`${path} holds a single number. Save an array with a row for each example.`);
  if (byColumns && shape.length > 2) {
    throw new InputError(`${path} holds images in Fortran order. Save np.ascontiguousarray of them.`);
  }
  return { ...checkedShape(path, shape, elementType(path, text)), bytes, byColumns };
}

function elementType(path: string, header: string): ElementType {
  const [, order, code = 'records'] = /'descr':\s*'([<>|=])(\w+)/.exec(header) ?? [];
  if (code === 'u1' || code === 'b1') return UNSIGNED_BYTE;
  const read = Object.hasOwn(READERS, code) && READERS[code];
  if (read) return { bytes: Number(code[1]), read: (data, offset) => read(data, offset, order !== '>') };
  if (/^[USO]/.test(code)) {
    throw new InputError(
      `${path} holds ${code[0] === 'O' ? 'Python objects' : 'strings'}, and only numbers are read from .npy. Save the table as CSV.`,
    );
  }
  throw new InputError(`${path} has the NumPy type ${quoted(code)}. Save it with .astype(float), or as CSV.`);
}
