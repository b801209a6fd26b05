// Whether a run's files fit in memory, found without holding them.

import type { Frame, ReadOptions } from '../data/frame.js';
import { isArrayFile } from '../data/readers/array-frame.js';
import { joinFrames } from '../data/readers/frame-joiner.js';
import { isParquetFile } from '../data/readers/signatures.js';
import { openBytes, statsOf, storedSize } from '../files/byte-stream.js';
import { STANDARD_INPUT } from '../files/standard-input.js';
import { cellsOf, framesIn } from './file-chunks.js';

/** A cell and its separator are seldom shorter than this, nor is a file zipped to less than this share. */
const LEAST_CELL_BYTES = 2;
const LEAST_ZIPPED_SHARE = 0.1;

/** Standard input and named pipes give their bytes once. */
export function isPipe(path: string): boolean {
  if (path === STANDARD_INPUT) return true;
  const stats = statsOf(path);
  return stats !== undefined && !stats.isFile() && !stats.isDirectory();
}

/** A guess on the high side, from the size of the file alone. Parquet can pack any number of cells into a few bytes. */
export function mostCellsIn(path: string): number {
  if (isParquetFile(path)) return Infinity;
  return storedSize(path) / LEAST_CELL_BYTES / (path.endsWith('.gz') ? LEAST_ZIPPED_SHARE : 1);
}

export interface Extent {
  /** The count stops once it is past the limit. */
  readonly cells: number;
  /** An IDX or .npy file is read whole or not at all. */
  readonly isArray?: boolean;
  /** The rows of a pipe, which cannot be read again, if they fit. */
  readonly frame?: Frame;
}

/** Counts a file's cells, up to `most`. Those of LIBSVM rows include the zeros if `areDense`. */
export async function extentOf(
  path: string,
  options: ReadOptions,
  most: number,
  areDense: boolean,
): Promise<Extent> {
  if (isParquetFile(path))
    return { cells: await (await import('../data/readers/parquet.js')).parquetCells(path) };
  const keeps = isPipe(path);
  const arrayCells = keeps ? undefined : await cellsOfArray(path, most, options.signal);
  if (arrayCells !== undefined) return { cells: arrayCells, isArray: true };
  const frames: Frame[] = [];
  let [rows, stored, cells] = [0, 0, 0];
  for await (const frame of framesIn(path, options)) {
    rows += frame.rows;
    stored += cellsOf(frame);
    cells = stored + (areDense ? rows * (frame.features?.columns ?? 0) : 0);
    if (cells > most) return { cells };
    if (keeps) frames.push(frame);
  }
  return { cells, frame: keeps ? joinFrames(frames) : undefined };
}

/** Counts every 8 bytes as a cell, since an array is held in about the room that its file takes. */
async function cellsOfArray(path: string, most: number, signal?: AbortSignal): Promise<number | undefined> {
  const bytes = await openBytes(path, signal);
  try {
    if (!isArrayFile(await bytes.peek(4))) return undefined;
    let cells = 0;
    for await (const chunk of bytes) {
      cells += chunk.length / 8;
      if (cells > most) break;
    }
    return cells;
  } finally {
    await bytes.close();
  }
}
