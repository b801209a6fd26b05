// read-excel-file fills in every empty cell up to the furthest value, runs out of stack on a long sheet, and takes an
// error or a formula with no saved value for an empty cell. So each sheet is measured, cut and marked for it first.

import { setImmediate } from 'node:timers/promises';
import type { Sheet } from 'read-excel-file/universal';
import { InputError } from '../../errors.js';
import { counted, quoted } from '../../text.js';
import { columnOf, MOST_ROWS, REFERENCE, ROW_OR_CELL, withReferences } from './workbook-references.js';

/** This counts the empty cells above and to the left of a value too, since they take room. */
const MOST_CELLS = 30e6;
/** A piece of a sheet ends once it has this many rows or bytes. */
const PIECE_ROWS = 50_000;
const PIECE_BYTES = 1e6;

/** Stands in a cell whose formula has never been worked out. */
export const UNSAVED = '#UNSAVED!';
/** Stands in an extra row at the end of a piece, so that the empty rows above it are kept. */
const CONTINUED = '#CONTINUED!';

const SHEET_DATA = /<(?:\w+:)?sheetData\s*>/;
const ROW_NUMBER = /(<(?:\w+:)?row(?=\s)[^<>]{0,300}?\sr=["'])(\d+)/g;
const ERROR_CELL = /(<(?:\w+:)?c\s[^<>]{0,100}\bt=)["']e["']/g;
const UNSAVED_CELL =
  /<((?:\w+:)?)c(\s[^<>]*)>\s*<\1f(?:\s[^<>]*)?(?:\/>|>[^<]*<\/\1f>)\s*(?:<\1v\s*\/>\s*|<\1v><\/\1v>\s*)?<\/\1c>/g;

/** Where a piece of a sheet's XML starts, and how many rows lie above it. */
interface Cut {
  readonly at: number;
  readonly above: number;
}

/** The sheets of a workbook. Their rows may differ in length. */
export async function sheetsOf(
  source: string,
  parts: Record<string, Uint8Array>,
  signal?: AbortSignal,
): Promise<Sheet[]> {
  const { zipSync } = await import('fflate');
  const { default: readSheets } = await import('read-excel-file/universal');
  const texts = new Map<string, string>();
  for (const [name, part] of Object.entries(parts)) {
    // Latin-1 gives back every byte as it was.
    const xml = Buffer.from(part.buffer, part.byteOffset, part.length).toString('latin1');
    if (!SHEET_DATA.test(xml)) continue;
    texts.set(name, withReferences(xml));
    delete parts[name];
  }
  // The other parts, such as the shared strings, are read again with each piece.
  const pieceBytes = Object.values(parts).reduce((sum, { length }) => sum + 2 * length, PIECE_BYTES);
  let room = MOST_CELLS;
  const worksheets = [...texts].map(([name, xml]) => {
    const { cells, cuts } = measured(source, xml, room, pieceBytes);
    room -= cells;
    return { name, xml, cuts };
  });
  const sheets: Sheet[] = [];
  for (let piece = 0; piece === 0 || worksheets.some(({ cuts }) => piece < cuts.length); piece++) {
    for (const { name, xml, cuts } of worksheets)
      parts[name] = Buffer.from(marked(pieceOf(xml, cuts, piece)), 'latin1');
    // A sheet that is only a chart has no data at all.
    for (const [i, { sheet, data = [] }] of (await readSheets(zipSync(parts, { level: 0 }))).entries()) {
      if (data.at(-1)?.[0] === CONTINUED) data.pop();
      sheets[i] = { sheet, data: sheets[i]?.data.concat(data) ?? data };
    }
    await setImmediate();
    signal?.throwIfAborted();
  }
  return sheets;
}

/** Cuts a sheet, and counts the cells from A1 to its last row and column that have values. It refuses more than `room`. */
function measured(
  source: string,
  xml: string,
  room: number,
  pieceBytes: number,
): { cells: number; cuts: Cut[] } {
  const cuts: Cut[] = [{ at: 0, above: 0 }];
  let row = cuts[0];
  let [lastRow, cells, columns] = [0, 0, 0];
  for (const { 2: tag, 3: attributes, index } of xml.matchAll(ROW_OR_CELL)) {
    const reference = REFERENCE.exec(attributes)?.[1];
    if (reference === undefined) continue;
    const [, letters, digits] = /^([A-Z]{0,3})(\d+)$/.exec(reference) ?? [];
    if (!(Number(digits) <= MOST_ROWS)) throw new Error(`${quoted(reference)} is not a place in a sheet`);
    lastRow = Math.max(lastRow, Number(digits));
    if (tag === 'row') row = { at: index, above: lastRow - 1 };
    else if (!attributes.endsWith('/')) {
      columns = Math.max(columns, columnOf(letters));
      const { at, above } = cuts[cuts.length - 1];
      if (row.above - above >= PIECE_ROWS || row.at - at >= pieceBytes) cuts.push(row);
      cells = lastRow * columns;
    }
    if (Math.max(cells, lastRow) > room) {
      throw new InputError(
        `${source} is too large: with its cell ${reference}, it spans more than the limit of ${counted(MOST_CELLS, 'cell')}. ` +
          'Delete any stray cells far from the table, or save the table as CSV or Parquet.',
      );
    }
  }
  return { cells: Math.max(cells, lastRow), cuts };
}

/** A sheet of its own that has one piece's rows, counted from 1. It is empty if the pieces have run out. */
function pieceOf(xml: string, cuts: readonly Cut[], piece: number): string {
  const { 0: tag, index } = SHEET_DATA.exec(xml) as RegExpExecArray;
  const [start, end] = [index + tag.length, xml.lastIndexOf(tag.replace('<', '</'))];
  if (end < start) throw new Error('a sheet has no end');
  const [{ at, above } = { at: end, above: 0 }, next] = cuts.slice(piece);
  const rows = xml.slice(Math.max(start, at), next?.at ?? end);
  const last = next
    ? `<row r="${next.above + 1}"><c r="A${next.above + 1}" t="str"><v>${CONTINUED}</v></c></row>`
    : '';
  const renumbered = (rows + last).replace(ROW_NUMBER, (_, before, number) => before + (number - above));
  return xml.slice(0, start) + renumbered + xml.slice(end);
}

/** Turns errors such as `#DIV/0!` into text, as they are in a CSV, and marks the formulas that have no value. */
function marked(xml: string): string {
  return xml.replace(ERROR_CELL, '$1"str"').replace(UNSAVED_CELL, (cell, _, attributes) =>
    // A formula may have worked out to empty text.
    /\st=["']str["']/.test(attributes)
      ? cell
      : `<c r="${REFERENCE.exec(attributes)?.[1]}" t="str"><v>${UNSAVED}</v></c>`,
  );
}
