// How to tell the formats whose readers are loaded only when they are needed.

import { closeSync, openSync, readSync } from 'node:fs';
import { storedSize } from '../../files/byte-stream.js';

/** After the mark comes a Thrift field, which keeps a CSV whose first column is `PAR1` from matching. */
const PARQUET = 'PAR1\x15';
const ZIP = 'PK\x03\x04';
export const SIGNATURE_BYTES = PARQUET.length;

export const isParquet = (start: Buffer): boolean => start.toString('latin1', 0, PARQUET.length) === PARQUET;
export const isZip = (start: Buffer): boolean => start.toString('latin1', 0, ZIP.length) === ZIP;

/** Whether a path is a stored Parquet file that is not gzipped, so that any part of it can be read directly. */
export function isParquetFile(path: string): boolean {
  // Looking into a pipe would use up its bytes.
  if (storedSize(path) === 0) return false;
  const start = Buffer.alloc(PARQUET.length);
  let descriptor: number | undefined;
  try {
    descriptor = openSync(path, 'r');
    readSync(descriptor, start, 0, start.length, 0);
  } catch {
    // The reader will say why the file cannot be read.
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
  return isParquet(start);
}

/** The first line that is neither empty nor one of ARFF's comments. */
export function firstStatement(text: string): string | undefined {
  return /^[ \t]*([^%\s].*)/m.exec(text)?.[1];
}

export function isArff(head: string): boolean {
  return /^@(relation|attribute)(\s|$)/i.test(firstStatement(head) ?? '');
}
