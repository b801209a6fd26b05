import { InputError } from '../../errors.js';
import { counted } from '../../text.js';
import type { Frame, ReadOptions } from '../frame.js';
import { isNumber } from './cells.js';
import type { ColumnReader, SourceContext } from './column-reader.js';
import { findLayout, type Layout, repeats } from './csv-layout.js';
import { RecordSplitter, type Records, refuseBadQuote } from './csv-records.js';
import type { Scan, ScanRules, ScanSpace } from './csv-scan.js';
import { textOf } from './lines.js';
import { frameThenError } from './partial-frame.js';
import { type Scanners, scannedRuns } from './scan-queue.js';
import { TableReader } from './table-reader.js';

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
  const { names, header, separator } = layout;
  const table = new TableReader(source, { names, separator, named: header !== undefined }, options);
  const { readers, context } = table;
  const splitter = new RecordSplitter(separator);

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
    return frameThenError(read, () => table.frameOf(values, Int32Array.from(kept)));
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
    return frameThenError(read, () => table.frameOf(values, lines.subarray(0, row)));
  };

  const first = splitter.split(head);
  const surveyed = first.rows.slice(layout.skipped, layout.skipped + table.surveyedRows);
  const sample = surveyed.filter((cells) => !repeats(header, cells));
  table.settleDecimal(
    readers.flatMap((reader, column) => reader.survey(sample.map((cells) => cells[column] ?? ''))),
  );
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
  table.finish();
}

/** The rules follow what the readers have learnt so far. */
function scanRules(
  { separator, header }: Layout & { readonly separator: string },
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
