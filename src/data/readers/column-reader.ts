import { InputError } from '../../errors.js';
import { quoted } from '../../text.js';
import { type Field, findColumn, type ReadOptions } from '../frame.js';
import { MOST_CATEGORIES } from '../limits.js';
import {
  type Decimal,
  decimalShownBy,
  isDate,
  isMissing,
  isMissingNumber,
  isNumber,
  type MissingCodes,
  NA,
  readNumber,
} from './cells.js';
import { Action } from './csv-scan.js';

/** A column with more distinct texts than this names its rows, and they are not worth keeping. */
const MOST_TEXTS = 20 * MOST_CATEGORIES;
const DIGIT_NINE = 57;

export type DeclaredKind = 'text' | 'date' | undefined;

/** What the columns of one source have in common. */
export interface SourceContext {
  /** This is unknown until some cell shows it. */
  decimal?: Decimal;
  readonly missing: MissingCodes;
  /** Names a place for a message, such as `a.csv, line 7`. */
  placeOf(line: number): string;
}

/** Turns one column's cells into numbers, and learns what kind of column it is. */
export class ColumnReader {
  #kind?: Field['kind'];
  readonly #name: string;
  readonly #index: number;
  readonly #context: SourceContext;
  /** Whether the user, not the cells, chose the kind. */
  readonly #isKindGiven: boolean;
  readonly #isLabel: boolean;
  readonly #hasCodes: boolean;
  #spellings?: Map<number, string>;
  readonly #texts: string[] = [];
  readonly #codes = new Map<string, number>();
  #firstWord?: [cell: string, line: number];
  #numerals = 0;
  /** Whether `NA` is a category, should the column be text. */
  #keepsNA: boolean;
  #gapsAreNA?: boolean;

  constructor(
    name: string,
    index: number,
    context: SourceContext,
    role: { kind?: Field['kind']; isLabel: boolean; keepsNA: boolean },
  ) {
    this.#name = name;
    this.#index = index;
    this.#context = context;
    this.#kind = role.kind;
    this.#isKindGiven = role.kind !== undefined;
    this.#isLabel = role.isLabel;
    this.#hasCodes = context.missing.numbers.length > 0;
    this.#keepsNA = role.keepsNA;
    if (role.isLabel) this.#spellings = new Map();
  }

  get field(): Field {
    const [name, kind = 'number'] = [this.#name, this.#kind];
    const marks = this.#gapsAreNA ? { gapsAreNA: true } : undefined;
    if (kind === 'text') return { name, kind, texts: this.#texts, ...marks };
    return kind === 'number' ? { name, kind, spellings: this.#spellings, ...marks } : { name, kind };
  }

  get kind(): Field['kind'] | undefined {
    return this.#kind;
  }

  /** What a scan may do with this column's cells. It stays right for all later cells, whatever they turn out to be. */
  get action(): Action {
    if (this.#kind === 'number') return this.#spellings ? Action.List : Action.Parse;
    return this.#kind === undefined || this.#kind === 'text' ? Action.List : Action.Skip;
  }

  /** Chooses a kind from some of the column's cells, unless it has one. Returns the cells that are numbers. */
  survey(sample: readonly string[]): string[] {
    const all = sample.map((cell) => cell.trim());
    const cells = all.filter((cell) => !this.#isMissing(cell) && !isMissingNumber(cell));
    const mostly = (test: (cell: string) => boolean): boolean => {
      let [passed, failed] = [0, 0];
      while (2 * passed < cells.length && 2 * failed <= cells.length) {
        if (test(cells[passed + failed])) passed++;
        else failed++;
      }
      return 2 * passed >= cells.length;
    };
    if (cells.length > 0 && !this.#kind) {
      if (!this.#isLabel && mostly((cell) => isDate(cell, this.#name))) this.#kind = 'date';
      else this.#kind = mostly(isNumber) ? 'number' : 'text';
    }
    if (this.#kind === 'text' && !this.#isLabel)
      this.#keepsNA ||= all.some((cell) => cell !== NA && this.#isMissing(cell));
    return this.#kind === 'number' ? cells : [];
  }

  /** A cell that comes again gets the same value and changes nothing, for as long as the kind stays the same. */
  read(cell: string, line: number): number {
    if (this.#kind === 'number' && this.#context.decimal === 'point' && !this.#spellings) {
      // Nearly every cell ends here. Number() also takes blanks for 0, and 0x1F, which go the long way.
      const value = Number(cell);
      if (cell === '0' || (value !== 0 && Number.isFinite(value) && !(cell.charCodeAt(1) > DIGIT_NINE)))
        return this.#hasCodes && this.#context.missing.hasNumber(value) ? Number.NaN : value;
    }
    const text = cell.trim();
    if (this.#isMissing(text)) {
      this.#gapsAreNA = text === NA && this.#gapsAreNA !== false;
      return Number.NaN;
    }
    if (!this.#kind) this.survey([text]);
    if (this.#kind === 'number') return this.#readNumber(text, line);
    return this.#kind === 'text' ? this.#readText(text, line) : Number.NaN;
  }

  /** Reads a cell that the file stores as a number, so that no decimal mark comes into it. */
  readStored(value: number, line: number): number {
    if (this.#kind === undefined) this.survey([String(value)]);
    if (this.#kind !== 'number' || !Number.isFinite(value)) return this.read(String(value), line);
    if (this.#hasCodes && this.#context.missing.hasNumber(value)) return Number.NaN;
    if (this.#spellings) this.#keepSpelling(value, String(value));
    return value;
  }

  /** A column that opened with words may prove to be numbers, with a word such as `unknown` for its gaps. */
  finish(): void {
    if (!this.#isKindGiven && this.#firstWord && 2 * this.#numerals > this.#texts.length)
      throw this.#notANumber(...this.#firstWord);
  }

  #isMissing(cell: string): boolean {
    const { missing } = this.#context;
    if (this.#kind === 'number') return isMissing(cell) || missing.hasWord(cell);
    return missing.has(cell) || (isMissing(cell) && !(cell === NA && this.#keepsNA && this.#kind === 'text'));
  }

  #readNumber(cell: string, line: number): number {
    const context = this.#context;
    let value = Number(cell);
    if (!/^[+-]?\d{1,15}$/.test(cell)) {
      if (isMissingNumber(cell)) return Number.NaN;
      context.decimal ??= decimalShownBy(cell);
      value = readNumber(cell, context.decimal ?? 'point');
      if (Number.isNaN(value)) throw this.#notANumber(cell, line);
      if (!context.decimal && value !== readNumber(cell, 'comma')) {
        throw new InputError(
          `${this.placeOf(line)}: ${quoted(cell)} could be ${value} or ${readNumber(cell, 'comma')}. ` +
            'Add --decimal point or --decimal comma.',
        );
      }
    }
    if (context.missing.hasNumber(value)) return Number.NaN;
    this.#keepSpelling(value, cell);
    return value;
  }

  #keepSpelling(value: number, cell: string): void {
    if (this.#spellings?.has(value) === false) this.#spellings.set(value, cell);
    if (this.#spellings && this.#spellings.size > MOST_CATEGORIES) this.#spellings = undefined;
  }

  #readText(cell: string, line: number): number {
    const code = this.#codes.get(cell);
    if (code !== undefined) return code;
    if (isNumber(cell)) this.#numerals++;
    else if (cell !== NA) this.#firstWord ??= [cell, line];
    if (this.#texts.length === MOST_TEXTS && !this.#isKindGiven && !this.#isLabel) {
      this.#kind = 'identifier';
      return Number.NaN;
    }
    this.#codes.set(cell, this.#texts.length);
    return this.#texts.push(cell) - 1;
  }

  #notANumber(cell: string, line: number): InputError {
    const { decimal } = this.#context;
    const cause = isNumber(cell)
      ? `is not written like the other numbers, which have a decimal ${decimal}. Correct it`
      : 'is not a number, as the rest of the column is. Correct it, or name it in --missing';
    return new InputError(
      `${this.placeOf(line)}: ${quoted(cell)} ${cause}, or name the column in --text or --ignore.`,
    );
  }

  placeOf(line: number): string {
    return `${this.#context.placeOf(line)}, column ${this.#index + 1} (${quoted(this.#name)})`;
  }
}

/** `declared` has the kinds that the source itself gives its columns. The options come before them. */
export function columnReaders(
  names: readonly string[],
  context: SourceContext,
  options: ReadOptions,
  named = true,
  declared: readonly DeclaredKind[] = [],
): ColumnReader[] {
  // A model's names say nothing of columns that have none, and are matched to them later, by place.
  const kinds: ReadOptions = options.onlyNamed && !named && !options.publicNames ? {} : options;
  const verbatim = indicesOf(names, options.verbatim);
  const [ignored, texts, numbers, labels] = [options.ignore, kinds.text, kinds.numbers, options.labels].map(
    (wanted) => indicesOf(names, wanted),
  );
  return names.map((name, index) => {
    const isLabel = labels.has(index);
    const own = isLabel && declared[index] === 'date' ? 'text' : declared[index];
    const rest = options.onlyNamed && named && !isLabel ? 'unread' : own;
    const kind = ignored.has(index)
      ? 'unread'
      : texts.has(index)
        ? 'text'
        : numbers.has(index)
          ? 'number'
          : rest;
    // A model knows whether NA is one of its categories.
    const keepsNA = Boolean(options.onlyNamed) && !isLabel;
    const reader = new ColumnReader(name, index, context, { kind, isLabel, keepsNA });
    return verbatim.has(index) ? new VerbatimReader(reader, index, context) : reader;
  });
}

/** Keeps each cell's text beside its value. To the formats it is a column of text, so they hand it every cell. */
class VerbatimReader extends ColumnReader {
  readonly #reader: ColumnReader;
  readonly #written: NonNullable<Field['written']> = new Map();
  #count = 0;

  constructor(reader: ColumnReader, index: number, context: SourceContext) {
    super(reader.field.name, index, context, { kind: 'text', isLabel: false, keepsNA: false });
    this.#reader = reader;
  }

  override get field(): Field {
    return { ...this.#reader.field, written: this.#written };
  }

  override survey(sample: readonly string[]): string[] {
    return this.#reader.survey(sample);
  }

  override read(cell: string, line: number): number {
    this.#written.set(this.#count, [cell, this.#reader.read(cell, line)]);
    return this.#count++;
  }

  override readStored(value: number, line: number): number {
    this.#written.set(this.#count, [String(value), this.#reader.readStored(value, line)]);
    return this.#count++;
  }

  override finish(): void {
    this.#reader.finish();
  }
}

function indicesOf(names: readonly string[], wanted: readonly string[] = []): Set<number> {
  const exact = new Map(names.map((name, index) => [name, index]));
  return new Set(wanted.map((name) => exact.get(name) ?? findColumn(names, name)));
}
