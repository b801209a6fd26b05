import { InputError } from '../../errors.js';
import { counted, listed, quoted } from '../../text.js';
import { madeUpName, nameFinder, type ReadOptions } from '../frame.js';
import { checkColumns } from '../limits.js';
import { isDate, isMissing, isNumber, MissingCodes } from './cells.js';
import { RecordSplitter } from './csv-records.js';

/** These are in order of preference, since a file that splits evenly by ; and by , has decimal commas. */
const SEPARATORS = ['\t', ';', '|', ','];
export const SAMPLE_ROWS = 200;
const MOST_TITLE_ROWS = 30;

export interface Layout {
  readonly names: readonly string[];
  /** The header's cells, as they stand in the file. */
  readonly header?: readonly string[];
  /** How many of the first records are titles or the header. */
  readonly skipped: number;
  /** The fewest cells that a row may have. */
  readonly least: number;
}

/** Finds the separator, the title rows and the header from the first lines of a file. */
export function findLayout(
  source: string,
  head: string,
  options: ReadOptions,
): Layout & { readonly separator: string } {
  const sample = head
    .split('\n', 10 * SAMPLE_ROWS)
    .filter((line) => line.trim())
    .slice(0, SAMPLE_ROWS);
  const splits = [...SEPARATORS, ' '].map((separator) => splitBy(separator, `${sample.join('\n')}\n`));
  const marked = splits.slice(0, -1).reduce((best, split) => (split.evenness > best.evenness ? split : best));
  const blanks = splits[SEPARATORS.length];
  // Blanks also part the words of a cell, so they count only where they part numbers.
  const byBlanks =
    marked.evenness < 0.5
      ? blanks.evenness > marked.evenness && blanks.rows.at(-1)?.some(isNumber)
      : marked.separator === '\t' &&
        blanks.evenness >= marked.evenness &&
        marked.rows.at(-1)?.some(holdsNumbers);
  const { separator, rows, width } = byBlanks ? blanks : marked;
  return { separator, ...layoutOf(source, rows, width, options) };
}

/** Finds the title rows and the header among a table's first rows, whose cells are trimmed. */
export function layoutOf(
  source: string,
  rows: readonly string[][],
  width: number,
  options: ReadOptions,
): Layout {
  if (rows.length === 0) return { names: [], skipped: 0, least: 0 };
  checkColumns(source, width);
  if (options.publicNames) return publicLayout(source, rows, width, options);

  const top = topOfTable(rows, width);
  const header = rows[top];
  if (!(options.header ?? isHeader(source, header, rows.slice(top + 1), options))) {
    let skipped = top;
    while (skipped > 0 && isSparseData(rows[skipped - 1], width)) skipped--;
    // For a model, an empty last cell may be a gap, unless it is beyond the columns of training.
    const isPadded =
      width > (options.trained?.names?.length ?? (options.onlyNamed ? width : 0)) &&
      rows.every((cells) => filledLength(cells) < width);
    const length = width - Number(isPadded);
    return {
      names: Array.from({ length }, (_, index) => madeUpName(index)),
      skipped,
      least: length,
    };
  }
  const body = rows.slice(top + 1);
  const heads = header.length < width && hasRowNames(source, header, body) ? ['', ...header] : header;
  // A separator after each row adds no column.
  const isPadded = body.every((cells) => filledLength(cells) <= heads.length);
  const names = namesIn(source, heads, isPadded ? heads.length : width);
  return { names, header, skipped: top + 1, least: filledLength(heads) };
}

/**
 * A row that was taken for the header would be sent to other hosts, and one taken for a title would be lost. So the header
 * must have every public name, since a class may well be spelt like its column.
 */
function publicLayout(
  source: string,
  rows: readonly string[][],
  width: number,
  { header: hasHeader, publicNames = [] }: ReadOptions,
): Layout {
  if (hasHeader === false)
    return {
      names: Array.from({ length: width }, (_, index) => madeUpName(index)),
      skipped: 0,
      least: width,
    };
  const words = publicNames.filter((name) => !isNumber(name));
  const lacks = rows.slice(0, MOST_TITLE_ROWS).map((cells) => {
    const find = nameFinder(filled(cells).length > 1 ? cells.map(withoutCommentMark) : []);
    return words.filter((name) => find(name) < 0);
  });
  const top = lacks.reduce((best, absent, row) => (absent.length < lacks[best].length ? row : best), 0);
  if (lacks[top].length > 0)
    throw new InputError(
      `${source}: a masked run does not guess its header, and no row at the top has all the names in --target and --schema. Look for ${listed([...new Set(lacks[top])])}, or add --no-header.`,
    );
  if (words.length === 0 && !hasHeader)
    throw new InputError(`${source}: a masked run does not guess its header. Add --header or --no-header.`);
  const header = rows[top];
  const heads =
    header.length < width && hasRowNames(source, header, rows.slice(top + 1)) ? ['', ...header] : header;
  return { names: namesIn(source, heads), header, skipped: top + 1, least: filledLength(heads) };
}

const withoutCommentMark = (cell: string, index: number): string =>
  index === 0 ? cell.replace(/^#\s+(?=\S)/, '') : cell;

/** Says whether a cell holds several numbers with blanks between them. */
function holdsNumbers(cell: string): boolean {
  const words = cell.split(/ +/);
  return !isNumber(cell) && words.length > 1 && words.every((word) => isNumber(word) || isMissing(word));
}

/** How many cells there are, up to the last that is not empty. */
const filledLength = (cells: readonly string[]): number => cells.findLastIndex((cell) => cell !== '') + 1;

/** R writes no name over its row names, so that its header is one cell short. */
function hasRowNames(source: string, header: readonly string[], body: readonly string[][]): boolean {
  const named = filledLength(header);
  if (2 * body.filter((cells) => filledLength(cells) > named).length <= body.length) return false;
  const firsts = new Set(body.map(([cell]) => cell));
  const areNames =
    firsts.size === body.length &&
    ([...firsts].every((cell) => /^\d+$/.test(cell)) || ![...firsts].every(isNumber));
  if (areNames && body.every((cells) => filledLength(cells) <= named + 1)) return true;
  throw new InputError(
    `${source}: the header has ${counted(named, 'name')} over more columns, so they could belong to the first or the last. Name every column.`,
  );
}

function splitBy(
  separator: string,
  text: string,
): { separator: string; rows: string[][]; width: number; evenness: number } {
  const rows = new RecordSplitter(separator)
    .split(text)
    .rows.map((cells) => cells.map((cell) => cell.trim()));
  // NumPy writes its header as a comment.
  for (const cells of rows) if (separator === ' ' && cells[0] === '#') cells.shift();
  const tally = new Map<number, number>();
  for (const { length } of rows) tally.set(length, (tally.get(length) ?? 0) + 1);
  const [width, count] = [...tally].reduce((a, b) => ((b[1] - a[1] || b[0] - a[0]) > 0 ? b : a), [1, 0]);
  return { separator, rows, width, evenness: width > 1 ? count / rows.length : 0 };
}

const filled = (cells: readonly string[]): string[] => cells.filter((cell) => cell !== '');

/** Finds the first row below the titles: the fullest one above the first full row of data, or else that row itself. */
function topOfTable(rows: readonly string[][], width: number): number {
  const usual = Math.max(...rows.slice(-SAMPLE_ROWS / 2).map((cells) => filled(cells).length));
  const isFull = (cells: string[]): boolean =>
    2 * filled(cells).length > Math.min(width, usual) && cells.length >= width - 1;
  let top = -1;
  for (const [row, cells] of rows.slice(0, MOST_TITLE_ROWS).entries()) {
    if (!isFull(cells)) continue;
    if (cells.some(isNumber) && cells.length >= width) return top < 0 ? row : top;
    if (top < 0 || filled(cells).length > filled(rows[top]).length) top = row;
  }
  return Math.max(0, top);
}

function isSparseData(cells: readonly string[], width: number): boolean {
  return cells.length === width && filled(cells).every((cell) => isNumber(cell) || isMissing(cell));
}

function isHeader(
  source: string,
  first: readonly string[],
  body: readonly string[][],
  options: ReadOptions,
): boolean {
  const codes = new MissingCodes(options);
  const isGap = (cell: string): boolean => isMissing(cell) || codes.hasWord(cell);
  const isWord = (cell: string): boolean => !isGap(cell) && !isNumber(cell) && !isDate(cell, '');
  const find = nameFinder(first);
  const wanted = [options.labels, options.numbers, options.text].flatMap((names) => names ?? []);
  const found = wanted.filter((name) => find(name) >= 0);
  const hadHeader = options.trained?.header;
  if (found.some(isWord) || (hadHeader && options.numbers && 2 * new Set(found).size > first.length))
    return true;
  // pandas numbers the columns that it has no names for.
  const isCounting = first.length > 2 && first.slice(0, -1).every((cell, index) => cell === String(index));
  if (isCounting && hadHeader !== false) return true;

  const below = first.map((_, column) =>
    body.map((cells) => cells[column] ?? '').filter((cell) => !isGap(cell)),
  );
  const overNumbers = first.filter(
    (cell, column) => !isGap(cell) && 2 * below[column].filter(isNumber).length > below[column].length,
  );
  if (overNumbers.length === 0)
    return (
      hadHeader !== false &&
      filled(first).every(isWord) &&
      !first.some((cell, column) => below[column].includes(cell))
    );
  const words = overNumbers.filter(isWord);
  if (words.length === 0 || 2 * words.length > overNumbers.length) return words.length > 0;
  if (hadHeader === false) return false;
  throw new InputError(
    `${source}: the first row has ${quoted(words[0])} among ${counted(overNumbers.length - words.length, 'number')}. ` +
      'Add --header if it names the columns; if not, correct that cell.',
  );
}

/** Files that were joined end to end have their header more than once. */
export function repeats(header: readonly string[] | undefined, cells: readonly string[]): boolean {
  if (!header?.every((name, column) => name === cells[column]?.trim())) return false;
  return !header.every(isNumber);
}

/** The names of `width` columns, which must differ. */
export function namesIn(source: string, header: readonly string[], width = header.length): string[] {
  const names = header.map(withoutCommentMark);
  while (names.length < width) names.push('');
  const seen = new Set<string>();
  for (const name of filled(names)) {
    if (seen.has(name)) throw new InputError(`${source} has two columns named ${quoted(name)}. Rename one.`);
    seen.add(name);
  }
  // As pandas names them.
  return names.map((name, index) => name || `Unnamed: ${index}`);
}
