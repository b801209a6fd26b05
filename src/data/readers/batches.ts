// Frames from cells that a format has already split, and may have given types.

import { setImmediate } from 'node:timers/promises';
import type { Frame } from '../frame.js';
import type { ColumnReader } from './column-reader.js';
import { Action } from './csv-scan.js';
import { frameThenError } from './partial-frame.js';
import type { TableReader } from './table-reader.js';

const BATCH_CELLS = 1 << 16;
const DAY_MILLISECONDS = 86_400_000;

export type StoredCell = string | number | bigint | boolean | Date | null;
export type Cells = ArrayLike<StoredCell> & Iterable<StoredCell>;

/** Some rows of a table. The first batch should have `batchRows` of them, since it settles the columns' kinds. */
export interface Batch {
  readonly lines: Int32Array;
  /** A column's cells, in one piece or several. It is asked for once at most, and not if the column is left out. */
  column(index: number): readonly Cells[];
}

export function batchRows({ surveyedRows, readers }: TableReader): number {
  return Math.max(surveyedRows, Math.floor(BATCH_CELLS / readers.length));
}

export function batchOfRows(rows: readonly (readonly StoredCell[])[], lines: readonly number[]): Batch {
  return { lines: Int32Array.from(lines), column: (index) => [rows.map((cells) => cells[index])] };
}

/** A cell as a CSV would have it. `hasDays` leaves the time out of a date at midnight. */
export function writtenCell(cell: StoredCell, hasDays = true): string {
  if (!(cell instanceof Date)) return String(cell ?? '');
  const [day, time = ''] = (cell.toJSON() ?? '').replace(/(\.000)?Z$/, '').split('T');
  return hasDays && isDay(cell) ? day : `${day} ${time}`;
}

const isDay = (date: Date): boolean => date.getTime() % DAY_MILLISECONDS === 0;

/** A frame for each batch. A frame's values are overwritten by the next. */
export async function* batchFrames(
  table: TableReader,
  batches: Iterable<Batch> | AsyncIterable<Batch>,
  signal?: AbortSignal,
): AsyncGenerator<Frame> {
  const { readers } = table;
  let values = new Float64Array();
  let hasDays: boolean[] | undefined;
  for await (const { lines, column } of batches) {
    // Each column is taken only as it is read, so that its cells are freed while they are young.
    const piecesAt = (index: number) => (readers[index].action === Action.Skip ? undefined : column(index));
    const surveyed = hasDays ? [] : readers.map((_, index) => piecesAt(index));
    const days = hasDays ?? survey(table, surveyed);
    hasDays = days;
    if (values.length < lines.length * readers.length)
      values = new Float64Array(lines.length * readers.length);
    values.fill(Number.NaN);
    // No row is whole until the last column has been read.
    let rows = 0;
    const read = (): void => {
      let first: Fault | undefined;
      for (const [index, reader] of readers.entries()) {
        const pieces = surveyed[index] ?? piecesAt(index);
        const place = {
          values,
          index,
          stride: readers.length,
          lines: first ? lines.subarray(0, first.row) : lines,
        };
        first = (pieces && readColumn(reader, pieces, days[index], place)) ?? first;
      }
      rows = first?.row ?? lines.length;
      if (first) throw first.error;
    };
    yield* frameThenError(read, () => table.frameOf(values, lines.subarray(0, rows)));
    // Batches may come without any waiting, which would keep Ctrl-C from being heard.
    await setImmediate();
    signal?.throwIfAborted();
  }
  table.finish();
}

/** Settles the kinds and the decimal mark. Returns whether each column's whole days are written without a time. */
function survey(table: TableReader, columns: readonly (readonly Cells[] | undefined)[]): boolean[] {
  const samples = columns.map((pieces = []) =>
    pieces.flatMap((cells) => [...cells]).slice(0, table.surveyedRows),
  );
  const numbers = samples.flatMap((sample, index) => {
    const found = table.readers[index].survey(sample.map((cell) => writtenCell(cell)));
    const written = new Set(sample.flatMap((cell) => (typeof cell === 'string' ? cell.trim() : [])));
    return found.filter((cell) => written.has(cell));
  });
  table.settleDecimal(numbers);
  return samples.map(
    (sample) => table.readsRowsAlone || sample.every((cell) => !(cell instanceof Date) || isDay(cell)),
  );
}

interface Fault {
  readonly row: number;
  readonly error: unknown;
}

/** Fills a column of `values`, for as many rows as there are `lines`. It stops at a bad cell, and returns it. */
function readColumn(
  reader: ColumnReader,
  pieces: readonly Cells[],
  hasDays: boolean,
  {
    values,
    index,
    stride,
    lines,
  }: { values: Float64Array; index: number; stride: number; lines: Int32Array },
): Fault | undefined {
  const codes = new Map<StoredCell, number>();
  let row = 0;
  try {
    for (const cells of pieces) {
      for (let i = 0; i < cells.length && row < lines.length; i++, row++) {
        const cell = cells[i];
        let value: number | undefined;
        if (typeof cell === 'number') value = reader.readStored(cell, lines[row]);
        else if (typeof cell === 'bigint' && reader.kind === 'number')
          value = reader.readStored(Number(cell), lines[row]);
        else {
          const isText = reader.kind === 'text';
          if (isText) value = codes.get(cell);
          if (value === undefined) {
            value = reader.read(writtenCell(cell, hasDays), lines[row]);
            if (isText) codes.set(cell, value);
          }
        }
        values[row * stride + index] = value;
      }
    }
  } catch (error) {
    return { row, error };
  }
  return undefined;
}
