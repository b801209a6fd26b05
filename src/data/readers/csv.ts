import { InputError } from '../../errors.js';
import { counted } from '../../text.js';
import type { Dialect, Frame, ReadOptions } from '../frame.js';
import { type Decimal, decimalShownBy, isNumber, MissingCodes } from './cells.js';
import { type ColumnReader, columnReaders, type SourceContext } from './column-reader.js';
import { findLayout, type Layout } from './csv-layout.js';
import { RecordSplitter, type Records, refuseBadQuote } from './csv-records.js';
import type { Scan, ScanRules, ScanSpace } from './csv-scan.js';
import { textOf } from './lines.js';
import { frameThenError } from './partial-frame.js';
import { type Scanners, scannedRuns } from './scan-queue.js';

/** Cells from which the columns' kinds and the decimal mark are chosen. */
const SURVEYED_CELLS = 50_000;
const LEAST_SURVEYED_ROWS = 20;

/**
 * A table of separated values, as a frame for each run of lines. Codes of text mean the same in all. A frame's arrays
 * may be overwritten by the next.
 */
export async function* csvFrames(
  source: string,
  head: string,
  rest: AsyncIterable<Buffer>,
  options: ReadOptions,
  scanners?: Scanners,
): AsyncGenerator<Frame> {
  const layout = findLayout(source, head, options);
  const { names, header } = layout;
  const context: SourceContext = {
    missing: new MissingCodes(options),
    placeOf: (line) => `${source}, line ${line}`,
  };
  // Without a header, the last column is the target unless another is named.
  const labels = header || options.labels?.length ? options.labels : names.slice(-1);
  const known = header || names.length === 0 ? names : options.namesFor?.(source, names.length);
  const readers = columnReaders(known ?? names, context, { ...options, labels }, known !== undefined);
  const splitter = new RecordSplitter(layout.separator);

  const frameOf = (values: Float64Array, lines: Int32Array): Frame => ({
    source,
    fields: readers.map(({ field }) => field),
    named: header !== undefined,
    rows: lines.length,
    columns: names.length,
    values: values.subarray(0, lines.length * names.length),
    lines,
    dialect,
  });
  const framesOf = ({ rows, lines, badQuote }: Records, first: number): Iterable<Frame> => {
    refuseBadQuote(source, badQuote);
    const values = new Float64Array(rows.length * names.length);
    const kept: number[] = [];
    const read = (): void => {
      for (let row = first, at = 0; row < rows.length; row++) {
        const cells = rows[row];
        if (repeats(header, cells)) continue;
        if (cells.length !== names.length) fitToLayout(cells, layout, context.placeOf(lines[row]));
        for (let column = 0; column < readers.length; column++)
          values[at++] = readers[column].read(cells[column], lines[row]);
        kept.push(lines[row]);
      }
    };
    return frameThenError(read, () => frameOf(values, Int32Array.from(kept)));
  };
  const scannedFrames = ({ values, lines, listed }: ScanSpace, scan: Scan): Iterable<Frame> => {
    const firstLine = splitter.passOver(scan.lineCount);
    for (let row = 0; row < scan.rows; row++) lines[row] += firstLine;
    let row = 0;
    const read = (): void => {
      let known: number[] = [];
      for (let i = 0; i < scan.listedCount; i++) {
        const cell = listed[i];
        const entry = values[cell] | 0;
        if (known[entry] === undefined) {
          row = Math.floor(cell / readers.length);
          const reader = readers[cell % readers.length];
          const { kind } = reader;
          const value = reader.read(scan.texts[entry], lines[row]);
          if (reader.kind !== kind) known = [];
          known[entry] = value;
        }
        values[cell] = known[entry];
      }
      row = scan.rows;
    };
    return frameThenError(read, () => frameOf(values, lines.subarray(0, row)));
  };

  const first = splitter.split(head);
  const surveyed = first.rows.slice(
    layout.skipped,
    layout.skipped + LEAST_SURVEYED_ROWS + SURVEYED_CELLS / names.length,
  );
  const sample = surveyed.filter((cells) => !repeats(header, cells));
  const numbers = readers.flatMap((reader, column) =>
    reader.survey(sample.map((cells) => cells[column] ?? '')),
  );
  const { separator } = layout;
  const { missing, trained } = options;
  // A file with another separator comes from elsewhere, and may well have another decimal mark.
  const decimal =
    options.decimal ??
    decimalShownIn(numbers) ??
    (trained?.separator === separator ? trained.decimal : undefined);
  const dialect: Dialect = { missing, separator, decimal, header: header !== undefined, names };
  // Semicolons come from the places where 1.234 is a whole number; elsewhere only a comma raises a doubt.
  context.decimal =
    decimal ?? (separator === ';' || numbers.some((cell) => cell.includes(',')) ? undefined : 'point');
  yield* framesOf(first, layout.skipped);
  // Runs of blanks are left to the splitter.
  if (separator === ' ') for await (const run of rest) yield* framesOf(splitter.split(textOf(run)), 0);
  else {
    for await (const { space, length, scan } of scannedRuns(
      rest,
      scanRules(layout, readers, context),
      scanners,
    )) {
      // A run that begins inside a quoted cell was scanned in vain.
      if (scan && splitter.openQuote === undefined) yield* scannedFrames(space, scan);
      else yield* framesOf(splitter.split(textOf(space.bytes.subarray(0, length))), 0);
    }
  }
  refuseBadQuote(source, splitter.openQuote);
  for (const reader of readers) reader.finish();
}

/** The rules follow what the readers have learnt so far. */
function scanRules(
  { separator, header }: Layout,
  readers: readonly ColumnReader[],
  context: SourceContext,
): () => ScanRules {
  const repeatable = header?.every(isNumber) ? undefined : header;
  const isUnderWord = Uint8Array.from(readers, (_, column) =>
    Number(!repeatable || (column < repeatable.length && !isNumber(repeatable[column]))),
  );
  return () => {
    const mark = context.decimal && (context.decimal === 'point' ? '.' : ',');
    return {
      separator: separator.charCodeAt(0),
      mark: mark && mark !== separator ? mark.charCodeAt(0) : -1,
      actions: Uint8Array.from(readers, ({ action }) => action),
      codes: context.missing.possibleNumbers,
      header: repeatable,
      isUnderWord,
    };
  };
}

function decimalShownIn(numbers: readonly string[]): Decimal | undefined {
  const votes = { point: 0, comma: 0, neither: 0 };
  for (const cell of numbers) {
    votes[decimalShownBy(cell) ?? 'neither']++;
    if (2 * Math.max(votes.point, votes.comma) > numbers.length) break;
  }
  if (votes.point + votes.comma === 0) return undefined;
  return votes.comma > votes.point ? 'comma' : 'point';
}

/** Files that were joined end to end have their header more than once. */
function repeats(header: readonly string[] | undefined, cells: readonly string[]): boolean {
  if (!header?.every((name, column) => name === cells[column]?.trim())) return false;
  return !header.every(isNumber);
}

/** Empty cells may be left off after the last named column, or added there. */
function fitToLayout(cells: string[], { names, least }: Layout, place: string): void {
  if (cells.length < least || cells.slice(names.length).some((cell) => cell.trim() !== '')) {
    const fix =
      cells.length < least
        ? 'Complete or remove the line'
        : 'Put quotes round any cell that holds the separator';
    throw new InputError(
      `${place} has ${counted(cells.length, 'cell')}, and the table ${counted(least, 'column')}. ${fix}.`,
    );
  }
  while (cells.length < names.length) cells.push('');
}
