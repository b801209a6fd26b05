// A workbook is a zip archive of XML parts. read-excel-file trusts the sizes in them, and takes a cell that has an
// error or no saved value for an empty one. So the parts are checked and marked here first.

import { InputError } from '../../errors.js';
import { byteSize, counted, quoted } from '../../text.js';

const MOST_XML_BYTES = 300e6;
/** This counts the empty cells above and to the left of a value too, since they take room. */
const MOST_CELLS = 30e6;
/** The format has no more rows than this. */
const MOST_ROWS = 2 ** 20;
export const SAVE_AS_TABLE = 'Save the table as CSV or Parquet';

/** Stands in a cell whose formula has never been worked out. */
export const UNSAVED = '#UNSAVED!';

const ROW_OR_CELL = /<(?:\w+:)?(row|c)(\s[^<>]*)>/g;
const REFERENCE = /\sr\s*=\s*["']([^"']*)/;
const ERROR_CELL = /(<(?:\w+:)?c\s[^<>]{0,100}\bt=)["']e["']/g;
const UNSAVED_CELL =
  /<((?:\w+:)?)c(\s[^<>]*)>\s*<\1f(?:\s[^<>]*)?(?:\/>|>[^<]*<\/\1f>)\s*(?:<\1v\s*\/>\s*|<\1v><\/\1v>\s*)?<\/\1c>/g;

/** The workbook again, with only its XML, which is no longer compressed. */
export async function checkedWorkbook(source: string, zipped: Uint8Array): Promise<Uint8Array> {
  const { unzipSync, zipSync } = await import('fflate');
  const isXml = ({ name }: { name: string }): boolean => /\.xml(\.rels)?$/.test(name);
  const sizes = new Map<string, number>();
  let bytes = 0;
  // This filter takes nothing, so that the directory is read before anything is unpacked.
  unzipSync(zipped, {
    filter(entry) {
      sizes.set(entry.name, entry.originalSize);
      if (isXml(entry)) bytes += Math.max(entry.originalSize, entry.size);
      return false;
    },
  });
  if (!sizes.has('xl/workbook.xml')) {
    throw new InputError(
      sizes.has('xl/workbook.bin') || sizes.has('content.xml')
        ? `${source} is an .xlsb or OpenDocument file. Save it as .xlsx or CSV.`
        : `${source} is a zip archive, and not an .xlsx workbook. Unzip it, and give the file inside.`,
    );
  }
  if (bytes > MOST_XML_BYTES) {
    throw new InputError(
      `${source} is too large: it unpacks to ${byteSize(bytes)}, and the limit for a workbook is ${byteSize(MOST_XML_BYTES)}. ${SAVE_AS_TABLE}.`,
    );
  }
  const parts = unzipSync(zipped, { filter: isXml });
  let room = MOST_CELLS;
  for (const [name, part] of Object.entries(parts)) {
    // Latin-1 gives back every byte as it was.
    const xml = Buffer.from(part.buffer, part.byteOffset, part.length).toString('latin1');
    if (!xml.includes('sheetData')) continue;
    room -= cellsIn(source, xml, room);
    parts[name] = Buffer.from(marked(xml), 'latin1');
  }
  return zipSync(parts, { level: 0 });
}

/** Counts the cells from A1 to a sheet's last row and column that have values, and refuses more than `room`. */
function cellsIn(source: string, xml: string, room: number): number {
  let [lastRow, rows, columns] = [0, 0, 0];
  for (const [, tag, attributes] of xml.matchAll(ROW_OR_CELL)) {
    const reference = REFERENCE.exec(attributes)?.[1];
    if (reference === undefined) continue;
    const [, letters, digits] = /^([A-Z]{0,3})(\d+)$/.exec(reference) ?? [];
    if (!(Number(digits) <= MOST_ROWS)) throw new Error(`${quoted(reference)} is not a place in a sheet`);
    lastRow = Math.max(lastRow, Number(digits));
    if (tag === 'row' || attributes.endsWith('/')) continue;
    let column = 0;
    for (let i = 0; i < letters.length; i++) column = 26 * column + letters.charCodeAt(i) - 64;
    rows = lastRow;
    columns = Math.max(columns, column);
    if (rows * columns > room) {
      throw new InputError(
        `${source} is too large: with its cell ${reference}, it spans more than the limit of ${counted(MOST_CELLS, 'cell')}. ` +
          'Delete any stray cells far from the table, or save the table as CSV or Parquet.',
      );
    }
  }
  if (lastRow > room)
    throw new InputError(`${source} is too large: its sheets have too many rows. ${SAVE_AS_TABLE}.`);
  return Math.max(lastRow, rows * columns);
}

/** Turns errors such as `#DIV/0!` into text, as they are in a CSV, and marks the formulas that have no value. */
function marked(xml: string): string {
  return xml.replace(ERROR_CELL, '$1"str"').replace(UNSAVED_CELL, (cell, prefix, attributes) =>
    // A formula may have worked out to empty text.
    /\st=["']str["']/.test(attributes)
      ? cell
      : `<${prefix}c r="${REFERENCE.exec(attributes)?.[1]}" t="str"><${prefix}v>${UNSAVED}</${prefix}v></${prefix}c>`,
  );
}
