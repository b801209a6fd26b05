import { totalmem } from 'node:os';
import { InputError } from '../errors.js';
import { byteSize, counted, grouped } from '../text.js';

const MOST_ROWS = 100_000_000;
/** This limits a dense table, and also the inputs that it is encoded into. */
const MOST_COLUMNS = 20_000;
export const MOST_SPARSE_COLUMNS = 10_000_000;
/** This limits the categories of one column, and also the classes. */
export const MOST_CATEGORIES = 1000;
const MOST_CELLS = 2 ** 31 - 1;
/** At worst a table is held as read, in the room that it outgrew, and as encoded. */
const COPIES = 3;

let memory: number | undefined;

export function availableMemory(): number {
  memory ??= Math.min(totalmem(), process.constrainedMemory() || Infinity);
  return memory;
}

export function checkColumns(source: string, columns: number, remedy = 'Use fewer'): void {
  if (columns <= MOST_COLUMNS) return;
  throw new InputError(
    `${source} has ${counted(columns, 'column')}, and the limit is ${grouped(MOST_COLUMNS)}. ${remedy}.`,
  );
}

/** The most rows of numbers that `checkSize` allows. */
export function mostRows(columns: number): number {
  return Math.floor(Math.min(MOST_ROWS, mostCells(availableMemory()) / columns));
}

/** The most cells that can be read into so many bytes. */
export function mostCells(bytes: number): number {
  return Math.min(MOST_CELLS, bytes / (8 * COPIES));
}

/** May be called as the rows come, so that a file that is too large is refused before it is all read. */
export function checkSize(source: string, rows: number, cells: number, bytesPerCell = 8): void {
  const refuse = (cause: string): never => {
    throw new InputError(`${source} is too large: ${cause}. Use fewer rows or columns.`);
  };
  if (rows > MOST_ROWS) refuse(`the limit is ${counted(MOST_ROWS, 'row')}`);
  if (cells > MOST_CELLS) refuse(`the limit is ${counted(MOST_CELLS, 'cell')}`);
  const bytes = COPIES * cells * bytesPerCell;
  if (bytes > availableMemory()) {
    refuse(
      `${counted(rows, 'row')} of it need ${byteSize(bytes)}, and this machine has ${byteSize(availableMemory())}`,
    );
  }
}
