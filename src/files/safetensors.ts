// The safetensors format: a 64-bit header length, a JSON header, then the values, all little-endian.

import { type FileHandle, open } from 'node:fs/promises';
import { InputError } from '../errors.js';
import { quoted } from '../text.js';
import { writeAtomically } from './atomic-write.js';
import { unreadable } from './failures.js';
import { BLANK_CHECKSUM, CHECKSUM_KEY, hasChecksum, withChecksum } from './safetensors-checksum.js';
import {
  ARRAY_TYPES,
  damaged,
  type Entry,
  elementCount,
  formatHeader,
  parseHeader,
} from './safetensors-header.js';

export interface Tensor {
  shape: number[];
  values: Float64Array | Int32Array | Uint8Array;
}

export interface Contents {
  tensors: Record<string, Tensor>;
  metadata: Record<string, string>;
}

const LENGTH_BYTES = 8;
const MAX_HEADER_BYTES = 100_000_000;
/** One system call moves less than 2 GiB. */
const PIECE_BYTES = 1 << 30;

export async function writeSafetensors(
  path: string,
  tensors: Record<string, Tensor>,
  metadata: Record<string, string>,
): Promise<void> {
  const entries = layOut(tensors);
  const header = formatHeader({ entries, metadata: { ...metadata, [CHECKSUM_KEY]: BLANK_CHECKSUM } });
  const length = Buffer.alloc(LENGTH_BYTES);
  length.writeBigUInt64LE(BigInt(header.length));
  const data = entries.flatMap(({ name }) => pieces(tensors[name].values));
  await writeAtomically(path, [length, withChecksum(length, header, data) as Buffer, ...data]);
}

/** Puts the widest elements first, so that each tensor is aligned for readers that map the file. */
function layOut(tensors: Record<string, Tensor>): Entry[] {
  let end = 0;
  return Object.entries(tensors)
    .sort(([, a], [, b]) => b.values.BYTES_PER_ELEMENT - a.values.BYTES_PER_ELEMENT)
    .map(([name, { shape, values }]) => {
      if (elementCount(shape) !== values.length) {
        throw new RangeError(`Tensor ${quoted(name)} has shape [${shape}] but ${values.length} values.`);
      }
      const begin = end;
      end += values.byteLength;
      return {
        name,
        dtype: values instanceof Float64Array ? 'F64' : values instanceof Int32Array ? 'I32' : 'U8',
        shape,
        begin,
        end,
      };
    });
}

export async function readSafetensors(path: string): Promise<Contents> {
  let file: FileHandle | undefined;
  try {
    file = await open(path);
    return await readContents(path, file);
  } catch (error) {
    throw error instanceof InputError ? error : unreadable(path, error);
  } finally {
    await file?.close();
  }
}

async function readContents(path: string, file: FileHandle): Promise<Contents> {
  async function readNext<T extends ArrayBufferView>(target: T): Promise<T> {
    for (const piece of pieces(target)) {
      const { bytesRead } = await file.read(piece, 0, piece.length);
      if (bytesRead < piece.length) throw damaged(path, 'it is cut short');
    }
    return target;
  }

  const length = await readNext(Buffer.alloc(LENGTH_BYTES));
  const headerBytes = Number(length.readBigUInt64LE());
  if (headerBytes > MAX_HEADER_BYTES) throw damaged(path, 'it does not start with a header length');
  const header = await readNext(Buffer.alloc(headerBytes));
  const { size } = await file.stat();
  const { entries, metadata } = parseHeader(path, header, size - LENGTH_BYTES - headerBytes);

  const tensors: [string, Tensor][] = [];
  for (const { name, dtype, shape } of entries) {
    tensors.push([name, { shape, values: await readNext(new ARRAY_TYPES[dtype](elementCount(shape))) }]);
  }
  const data = tensors.flatMap(([, { values }]) => pieces(values));
  if (hasChecksum(metadata) && !withChecksum(length, header, data)?.equals(header))
    throw new InputError(`${path} is damaged: it does not match its checksum. Restore it, or train again.`);
  delete metadata[CHECKSUM_KEY];
  return { tensors: Object.fromEntries(tensors), metadata };
}

/** Splits the bytes of `values` into views that one system call can move. */
export function pieces({ buffer, byteOffset, byteLength }: ArrayBufferView): Uint8Array[] {
  const views: Uint8Array[] = [];
  for (let done = 0; done < byteLength; done += PIECE_BYTES) {
    views.push(new Uint8Array(buffer, byteOffset + done, Math.min(PIECE_BYTES, byteLength - done)));
  }
  return views;
}
