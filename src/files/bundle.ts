// Plain data in a safetensors file: its typed arrays are the tensors, and the rest is JSON in the metadata.

import { sharedCopy } from '../arrays.js';
import { InputError } from '../errors.js';
import { checkFormat, type Format, formatMetadata } from './format.js';
import { type Contents, pieces, readSafetensors, type Tensor, writeSafetensors } from './safetensors.js';

/** Returns the digest of the content. */
export async function writeBundle(path: string, format: Format, value: unknown): Promise<string> {
  const tensors: Contents['tensors'] = {};
  let count = 0;
  const json = JSON.stringify(value, function (this: Record<string, unknown>, key: string, plain: unknown) {
    const own = this[key];
    if (typeof own === 'number' && !Number.isFinite(own)) return { $number: String(own) };
    if (!ArrayBuffer.isView(own)) return plain;
    const values = own as Tensor['values'];
    tensors[count] = { shape: [values.length], values };
    return { $tensor: count++ };
  });
  const sha256 = await digestOf(json, tensors);
  await writeSafetensors(path, tensors, { ...formatMetadata(format), json, sha256 });
  return sha256;
}

/** The arrays of the value that it returns are in shared memory. */
export async function readBundle<T>(
  path: string,
  format: Format,
): Promise<{ value: T; digest: string; version: number }> {
  const { tensors, metadata } = await readSafetensors(path);
  checkFormat(path, format, metadata);
  const digest = await digestOf(metadata.json ?? '', tensors);
  if (digest !== metadata.sha256)
    throw new InputError(`${path} is damaged: it does not match its checksum. Restore it, or train again.`);
  const value = JSON.parse(metadata.json, (_key, own) => {
    // A user's label may have either name, but its value is then an object.
    if (typeof own?.$number === 'string') return Number(own.$number);
    return typeof own?.$tensor === 'number' ? sharedCopy(tensors[own.$tensor].values) : own;
  });
  return { value, digest, version: Number(metadata.format_version) };
}

async function digestOf(json: string, tensors: Contents['tensors']): Promise<string> {
  // An import at the top would slow the start of every command.
  const hash = (await import('node:crypto')).createHash('sha256').update(json);
  for (const { values } of Object.values(tensors)) for (const piece of pieces(values)) hash.update(piece);
  return hash.digest('hex');
}
