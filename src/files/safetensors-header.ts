import * as z from 'zod/mini';
import { InputError } from '../errors.js';
import { grouped, quoted } from '../text.js';

export const ARRAY_TYPES = { F64: Float64Array, I32: Int32Array, U8: Uint8Array };

/** Where one tensor lies in the data that follows the header. */
export interface Entry {
  name: string;
  dtype: keyof typeof ARRAY_TYPES;
  shape: number[];
  begin: number;
  end: number;
}

export interface Header {
  entries: Entry[];
  metadata: Record<string, string>;
}

export function damaged(path: string, cause: string): InputError {
  return new InputError(`${path} is not a valid safetensors file: ${cause}. Copy it or save it again.`);
}

/** The header's JSON, padded with spaces so that the data starts on an 8-byte boundary. */
export function formatHeader({ entries, metadata }: Header): Buffer {
  const tensors = entries.map(({ name, dtype, shape, begin, end }) => [
    name,
    { dtype, shape, data_offsets: [begin, end] },
  ]);
  const json = JSON.stringify({ __metadata__: metadata, ...Object.fromEntries(tensors) });
  return Buffer.from(json + ' '.repeat(-Buffer.byteLength(json) & 7));
}

/** Reads a header, and checks that its tensors cover the `dataBytes` after it exactly. */
export function parseHeader(path: string, bytes: Uint8Array, dataBytes: number): Header {
  const { __metadata__, ...tensors } = parseObject(path, bytes);
  const metadata = z.record(z.string(), z.string()).safeParse(__metadata__ ?? {}).data;
  if (!metadata) throw damaged(path, 'its metadata holds something other than strings');

  const entries = Object.entries(tensors)
    .map(([name, description]) => parseEntry(path, name, description))
    .sort((a, b) => a.begin - b.begin || a.end - b.end);
  let covered = 0;
  for (const { name, begin, end } of entries) {
    if (begin !== covered) throw damaged(path, `tensor ${quoted(name)} overlaps another or leaves a gap`);
    covered = end;
  }
  if (covered !== dataBytes) {
    const fault = dataBytes < covered ? 'cut short' : 'too long';
    throw damaged(path, `it is ${fault}, with ${grouped(dataBytes)} bytes of data for ${grouped(covered)}`);
  }
  return { entries, metadata };
}

function parseEntry(path: string, name: string, description: unknown): Entry {
  const size = z.int().check(z.nonnegative());
  const fields = z
    .object({ dtype: z.string(), shape: z.array(size), data_offsets: z.tuple([size, size]) })
    .safeParse(description).data;
  if (!fields) throw damaged(path, `tensor ${quoted(name)} lacks a proper dtype, shape or data_offsets`);

  const { dtype, shape } = fields;
  if (dtype !== 'F64' && dtype !== 'I32' && dtype !== 'U8') {
    throw new InputError(`${path} holds tensor ${quoted(name)} as ${quoted(dtype)}. Save it as F64 or I32.`);
  }
  const [begin, end] = fields.data_offsets;
  if (end - begin !== elementCount(shape) * ARRAY_TYPES[dtype].BYTES_PER_ELEMENT) {
    throw damaged(path, `the shape of tensor ${quoted(name)} does not match its size`);
  }
  return { name, dtype, shape, begin, end };
}

export function elementCount(shape: readonly number[]): number {
  return shape.reduce((count, size) => count * size, 1);
}

function parseObject(path: string, bytes: Uint8Array): Record<string, unknown> {
  if (String.fromCharCode(bytes[0]) !== '{') throw damaged(path, 'its header is not a JSON object');
  let text: string;
  let object: Record<string, unknown>;
  try {
    text = new TextDecoder('utf-8', { fatal: true }).decode(bytes);
    object = JSON.parse(text);
  } catch {
    throw damaged(path, 'its header is not valid JSON');
  }
  // The format forbids repeated keys, which JSON.parse drops in silence.
  if (keyCount(text) !== keyCount(JSON.stringify(object))) throw damaged(path, 'its header repeats a name');
  return object;
}

/** Outside its strings, JSON has one colon for each key. */
function keyCount(json: string): number {
  return json.replace(/\\./g, '').replace(/"[^"]*"|[^:"]+/g, '').length;
}
