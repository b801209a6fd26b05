// What one cell of a table holds. Cells come here trimmed.

const MISSING = /^(|na|n\/a|#n\/a|nan|null|\?|\\n)$/i;
/** Among numbers these can mean nothing else. Among words they may be categories. */
const MISSING_NUMBER = /^(none|[-–—.])$/i;

const MONTH = '(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\\.?';
const DAY = '\\d{1,2}(?:st|nd|rd|th)?';
const TIME = '\\d{1,2}:\\d\\d(?::\\d\\d(?:[.,]\\d+)?)?\\s?(?:[ap]m)?\\s?(?:z|utc|gmt|[+-]\\d\\d:?\\d\\d)?';
const DAYS = [
  '\\d{1,4}([-/.])\\d{1,2}\\1\\d{1,4}',
  `${DAY}[-/. ]+${MONTH}[-/, ]+\\d{2,4}`,
  `${MONTH} ${DAY},? \\d{4}`,
  `${MONTH}[- ]\\d{4}`,
  '(?:19|20)\\d\\d[-/](?:0\\d|1[0-2])',
];
const DATE = new RegExp(`^(?:(?:[a-z]{3,9},? )?(?:${DAYS.join('|')})(?:,?[ t]${TIME})?|${TIME})$`, 'i');
/** Matches a date written as 20240131, as a spreadsheet's count of days, or as Unix time. */
const NUMERIC_DATE = /^((19|20)\d\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])|[2-5]\d{4}(\.\d+)?|1\d{9}(\d{3})?)$/;

/** This is R's word for a missing value, but it may also mean North America, Namibia or sodium. */
export const NA = 'NA';

export type Decimal = 'point' | 'comma';

const numberPattern = (mark: string, grouping: string): RegExp =>
  new RegExp(
    `^[+-]?(?:(?:[1-9]\\d{0,2}(?:[${grouping}'’\\s]\\d{3})+|\\d+)(?:[${mark}]\\d*)?|[${mark}]\\d+)(?:e[+-]?\\d+)?$`,
    'i',
  );
const NUMBERS: Record<Decimal, RegExp> = { point: numberPattern('.', ','), comma: numberPattern(',', '.') };

/** The usual cell, which needs no cleaning, and whose point cannot be parting thousands. */
const POINTED = /^-?\d{1,99}\.(?!\d{3}$)\d+$/;

export const isMissing = (cell: string): boolean => MISSING.test(cell);
export const isMissingNumber = (cell: string): boolean => MISSING_NUMBER.test(cell);

/** A number is a date only under a name that says so. */
export function isDate(cell: string, column: string): boolean {
  return (
    DATE.test(cell) ||
    (NUMERIC_DATE.test(cell) && /(^|[^a-z])(date|datetime|timestamp)($|[^a-z])/i.test(column))
  );
}

/** Reads what spreadsheets write: grouped digits, a currency, a percentage, brackets for a loss. Anything else is NaN. */
export function readNumber(cell: string, decimal: Decimal): number {
  if (POINTED.test(cell)) return decimal === 'point' ? Number(cell) : Number.NaN;
  const bare = cell
    .replace('−', '-')
    .replace(/^\((.*)\)$/, '-$1')
    .replace(/^([+-]?)[$€£¥]\s?|\s?[$€£¥%]$/, '$1');
  if (!NUMBERS[decimal].test(bare)) return Number.NaN;
  const plain =
    decimal === 'point' ? bare.replace(/[,'’\s]/g, '') : bare.replace(/[.'’\s]/g, '').replace(',', '.');
  const value = Number(plain) / (cell.endsWith('%') ? 100 : 1);
  return Number.isFinite(value) ? value : Number.NaN;
}

export function isNumber(cell: string): boolean {
  return (
    POINTED.test(cell) || !Number.isNaN(readNumber(cell, 'point')) || !Number.isNaN(readNumber(cell, 'comma'))
  );
}

/** The decimal mark that this cell proves, if it reads as a number only one way. */
export function decimalShownBy(cell: string): Decimal | undefined {
  if (POINTED.test(cell)) return 'point';
  const point = !Number.isNaN(readNumber(cell, 'point'));
  const comma = !Number.isNaN(readNumber(cell, 'comma'));
  return point === comma ? undefined : point ? 'point' : 'comma';
}

/** The user's own ways to write a gap. Words match in any case, and numbers by value. */
export class MissingCodes {
  readonly #words: ReadonlySet<string>;
  readonly numbers: readonly number[];
  /** Every number that one of the words could be, with either decimal mark. */
  readonly possibleNumbers: readonly number[];

  constructor({ missing = [], decimal = 'point' }: { missing?: readonly string[]; decimal?: Decimal }) {
    const words = missing.map((word) => word.trim().toLowerCase());
    this.#words = new Set(words);
    this.numbers = words
      .map((word) => readNumber(word, decimalShownBy(word) ?? decimal))
      .filter((value) => !Number.isNaN(value));
    this.possibleNumbers = words
      .flatMap((word) => [readNumber(word, 'point'), readNumber(word, 'comma')])
      .filter((value) => !Number.isNaN(value));
  }

  hasWord(cell: string): boolean {
    return this.#words.size > 0 && this.#words.has(cell.toLowerCase());
  }

  hasNumber(value: number): boolean {
    return this.numbers.includes(value);
  }

  /** Tests a cell of a column that is not known to hold numbers. */
  has(cell: string): boolean {
    return (
      this.hasWord(cell) ||
      (this.numbers.length > 0 &&
        /\d/.test(cell) &&
        this.hasNumber(readNumber(cell, decimalShownBy(cell) ?? 'point')))
    );
  }
}

/** Returns a key that the spellings of a category share: its `sortKey`, whatever its width, spacing or final stop. */
export function categoryKey(text: string): string {
  if (POINTED.test(text)) return sortKey(text);
  return sortKey(
    text
      .replace(/[\uff00-\uffef]+/g, (wide) => wide.normalize('NFKC'))
      .replace(/\s+/g, ' ')
      .replace(/(?<!\d) | (?!\d)/g, '')
      .replace(/(?<=[^.])[.。]$/, ''),
  );
}

/**
 * Gives one key to `Yes` and `yes`, and to `1` and `+1.0`. Single letters keep their case, since `a` and `A` are often
 * two classes.
 */
export function sortKey(text: string): string {
  const value =
    /\d/.test(text) && !/^0\d/.test(text) ? readNumber(text, decimalShownBy(text) ?? 'point') : Number.NaN;
  // Long runs of digits are codes, which float64 would run together.
  if (Math.abs(value) < 2 ** 53) return String(value);
  const plain = text.normalize().replace(/\s+/g, ' ');
  return plain.length > 1 ? plain.toLowerCase() : plain;
}

function rankOf(key: string): number {
  const value = Number(key);
  return Number.isNaN(value) ? Infinity : value;
}

/** Sorts numbers by value, and after them words by their letters. */
export function compareKeys(a: string, b: string): number {
  const x = rankOf(a);
  const y = rankOf(b);
  return x === y ? Number(a > b) - Number(a < b) : x - y;
}
