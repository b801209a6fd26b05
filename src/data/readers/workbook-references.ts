// The places of a sheet's rows and cells, such as 7 and C7.

/** The format has no more rows or columns than this. */
export const MOST_ROWS = 2 ** 20;
const MOST_COLUMNS = 2 ** 14;

export const ROW_OR_CELL = /<((?:\w+:)?(row|c))(?=[\s/>])([^<>]*)>/g;
export const REFERENCE = /\sr\s*=\s*["']([^"']*)/;
const UNREFERENCED = /<(?:\w+:)?(?:row|c)(?=[\s/>])(?![^<>]*\sr\s*=)/;

/** The number, from 1, of the column that a reference begins with. */
export function columnOf(reference: string): number {
  let column = 0;
  for (let i = 0; reference[i] >= 'A'; i++) column = 26 * column + reference.charCodeAt(i) - 64;
  return column;
}

function lettersOf(column: number): string {
  if (column === 0) return '';
  return lettersOf(Math.floor((column - 1) / 26)) + String.fromCharCode(65 + ((column - 1) % 26));
}

/** The format lets a row or a cell leave its place out if it follows the last, but read-excel-file needs them all. */
export function withReferences(xml: string): string {
  if (!UNREFERENCED.test(xml)) return xml;
  const rows: string[] = [];
  let pieces: string[] = [];
  let [row, column, copied] = [0, 0, 0];
  for (const { 1: name, 2: tag, 3: attributes, index } of xml.matchAll(ROW_OR_CELL)) {
    const given = REFERENCE.exec(attributes)?.[1];
    if (tag === 'row') {
      [row, column] = [Number(given ?? row + 1), 0];
      rows.push(pieces.join(''));
      pieces = [];
    } else column = given ? columnOf(given) : column + 1;
    if (!(row <= MOST_ROWS && column <= MOST_COLUMNS && rows.length <= MOST_ROWS))
      throw new Error('a sheet has more rows or columns than the format allows');
    if (given !== undefined) continue;
    const at = index + 1 + name.length;
    pieces.push(xml.slice(copied, at), ` r="${lettersOf(column)}${row}"`);
    copied = at;
  }
  return rows.concat(pieces, xml.slice(copied)).join('');
}
