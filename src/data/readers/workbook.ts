// One sheet of an .xlsx workbook, which is laid out as its CSV would be.

import type { CellValue, Sheet } from 'read-excel-file/universal';
import { briefMessageOf, InputError } from '../../errors.js';
import type { ByteStream } from '../../files/byte-stream.js';
import { listed, quoted } from '../../text.js';
import { type Frame, findColumn, type ReadOptions } from '../frame.js';
import { type Batch, batchFrames, batchOfRows, batchRows, type StoredCell, writtenCell } from './batches.js';
import { layoutOf, repeats, SAMPLE_ROWS } from './csv-layout.js';
import { TableReader } from './table-reader.js';
import { SAVE_AS_TABLE, xmlParts } from './workbook-archive.js';
import { sheetsOf, UNSAVED } from './workbook-sheets.js';

/** A spreadsheet keeps a time of day as a moment of this day. */
const DAY_ZERO = /^1899-12-30T(.{8})/;

export async function* workbookFrames(
  source: string,
  bytes: ByteStream,
  options: ReadOptions,
): AsyncGenerator<Frame> {
  const sheets = await readWorkbook(source, await bytes.whole(source, SAVE_AS_TABLE), options);
  const { data } = chosenSheet(source, sheets, options.sheet);
  // These are the numbers of the rows that are not empty, as the sheet shows them.
  const lines = data.flatMap((cells, row) => (cells.some((cell) => cell !== null) ? row + 1 : []));
  const width = data.reduce((most, { length }) => Math.max(most, length), 0);
  for (const line of lines) while (data[line - 1].length < width) data[line - 1].push(null);
  const cellsAt = (line: number): StoredCell[] => data[line - 1].map(storedCell);
  const textsAt = (line: number): string[] => cellsAt(line).map((cell) => writtenCell(cell));
  const sample = lines.slice(0, SAMPLE_ROWS).map(textsAt);
  const { names, header, skipped } = layoutOf(source, sample, width, options);
  const table = new TableReader(source, { names, named: header !== undefined, unit: 'row' }, options);

  const check = (line: number): void => {
    data[line - 1].forEach((cell, column) => {
      const reader = table.readers[column];
      if (!reader && cell !== null) {
        throw new InputError(
          `${source}, row ${line}, column ${column + 1} has a value beside the table. Name its column, or delete it.`,
        );
      }
      if (cell === UNSAVED && reader.kind !== 'unread') {
        throw new InputError(
          `${reader.placeOf(line)}: its formula has no saved value. Open the workbook in a spreadsheet program and save it.`,
        );
      }
    });
  };
  if (header) check(lines[skipped - 1]);
  const body = lines
    .slice(skipped)
    .filter((line) => writtenCell(data[line - 1][0]) !== header?.[0] || !repeats(header, textsAt(line)));
  function* batches(size: number): Iterable<Batch> {
    for (let top = 0; top < body.length; top += size) {
      const own = body.slice(top, top + size);
      own.forEach(check);
      yield batchOfRows(own.map(cellsAt), own);
    }
  }
  yield* batchFrames(table, batches(batchRows(table)), options.signal);
}

async function readWorkbook(
  source: string,
  zipped: Buffer,
  { signal, memory }: ReadOptions,
): Promise<Sheet[]> {
  try {
    return await sheetsOf(source, await xmlParts(source, zipped, memory), signal);
  } catch (error) {
    signal?.throwIfAborted();
    if (error instanceof InputError) throw error;
    throw new InputError(
      `${source} is a damaged workbook or zip archive (${briefMessageOf(error)}). Fetch it again, or save it again.`,
      { cause: error },
    );
  }
}

function chosenSheet(source: string, sheets: readonly Sheet[], wanted?: string): Sheet {
  const namesOf = (some: readonly Sheet[]): string[] => some.map(({ sheet }) => sheet);
  const filled = sheets.filter(({ data }) => data.length > 0);
  if (wanted === undefined) {
    if (filled.length === 1) return filled[0];
    throw new InputError(
      filled.length === 0
        ? `${source} has no rows of data.`
        : `${source} has the sheets ${listed(namesOf(filled))}. Choose one with --sheet, or put #name after the path.`,
    );
  }
  const sheet = sheets[findColumn(namesOf(sheets), String(wanted))];
  if (filled.includes(sheet)) return sheet;
  throw new InputError(
    `${source} has ${sheet ? 'nothing in its' : 'no'} sheet ${quoted(sheet?.sheet ?? String(wanted))}. ` +
      `Its sheets are ${listed(namesOf(sheets))}. Choose one with --sheet, or put #name after this file's path.`,
  );
}

function storedCell(cell: CellValue | null): StoredCell {
  if (typeof cell === 'boolean') return cell ? 'TRUE' : 'FALSE';
  if (!(cell instanceof Date)) return cell;
  // Times are stored as fractions of a day, so noon may come back a millisecond early.
  const date = new Date(1000 * Math.round(cell.getTime() / 1000));
  return DAY_ZERO.exec(date.toJSON())?.[1] ?? date;
}
