// A file's checksum is the CRC-32 of all its bytes, taken with the checksum's own digits as zeros. It sits in the
// metadata, where other readers pass over it.

import { crc32 } from 'node:zlib';

export const CHECKSUM_KEY = 'coppice_checksum';
const LABEL = 'coppice-crc32:';
const DIGITS = 8;
export const BLANK_CHECKSUM = LABEL + '0'.repeat(DIGITS);

/** Looks at both keys and values, so that damage to one cannot pass the file off as one with no checksum. */
export function hasChecksum(metadata: Record<string, string>): boolean {
  const isChecksum = (value: string): boolean =>
    value.length === BLANK_CHECKSUM.length && value.startsWith(LABEL);
  return CHECKSUM_KEY in metadata || Object.values(metadata).some(isChecksum);
}

/** Returns a copy of `header` with the right checksum in it, or nothing if it has no place for one. */
export function withChecksum(
  length: Buffer,
  header: Buffer,
  data: readonly Uint8Array[],
): Buffer | undefined {
  const field = `"${CHECKSUM_KEY}":"${LABEL}`;
  const start = header.lastIndexOf(field);
  if (start < 0) return undefined;
  const signed = Buffer.from(header);
  signed.write('0'.repeat(DIGITS), start + field.length);
  const sum = [length, signed, ...data].reduce((sofar: number, bytes) => crc32(bytes, sofar), 0);
  signed.write(sum.toString(16).padStart(DIGITS, '0'), start + field.length);
  return signed;
}
