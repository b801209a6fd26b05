import type { Dialect, Frame, ReadOptions } from '../frame.js';
import { type Decimal, decimalShownBy, MissingCodes } from './cells.js';
import { type ColumnReader, columnReaders, type DeclaredKind, type SourceContext } from './column-reader.js';

/** Cells from which the columns' kinds and the decimal mark are chosen. */
const SURVEYED_CELLS = 50_000;
const LEAST_SURVEYED_ROWS = 20;

/** What a file says of its columns, before any of its rows. */
export interface Heading extends Pick<Frame, 'named' | 'unit'> {
  readonly names: readonly string[];
  readonly separator?: string;
  readonly kinds?: readonly DeclaredKind[];
}

/** The column readers of one table, which are the same for every format. */
export class TableReader {
  readonly readers: readonly ColumnReader[];
  readonly context: SourceContext;
  /** How many of the first rows the readers should survey. */
  readonly surveyedRows: number;
  /** Whether each cell must be read without regard to the rest of its column. */
  readonly readsRowsAlone: boolean;
  readonly #source: string;
  readonly #heading: Heading;
  readonly #options: ReadOptions;
  #dialect?: Dialect;

  constructor(source: string, heading: Heading, options: ReadOptions) {
    const { names, named, kinds, unit = 'line' } = heading;
    this.#source = source;
    this.#heading = heading;
    this.#options = options;
    this.readsRowsAlone = options.publicNames !== undefined;
    this.context = { missing: new MissingCodes(options), placeOf: (line) => `${source}, ${unit} ${line}` };
    // Without a header, the last column is the target unless another is named.
    const labels = named || options.labels?.length ? options.labels : names.slice(-1);
    const known = named || names.length === 0 ? names : options.namesFor?.(source, names.length);
    this.readers = columnReaders(
      known ?? names,
      this.context,
      { ...options, labels },
      known !== undefined,
      kinds,
    );
    this.surveyedRows = LEAST_SURVEYED_ROWS + Math.floor(SURVEYED_CELLS / names.length);
  }

  /** Chooses the decimal mark from the numbers that the survey found written as text. */
  settleDecimal(numbers: readonly string[]): void {
    const { separator, named, names } = this.#heading;
    const { missing, trained } = this.#options;
    // A file with another separator comes from elsewhere, and may well have another decimal mark.
    const decimal =
      this.#options.decimal ??
      decimalShownIn(numbers) ??
      (trained?.separator === separator ? trained?.decimal : undefined);
    this.#dialect = { missing, separator, decimal, header: named, names };
    // Semicolons come from the places where 1.234 is a whole number; elsewhere only a comma raises a doubt.
    this.context.decimal =
      decimal ?? (separator === ';' || numbers.some((cell) => cell.includes(',')) ? undefined : 'point');
  }

  frameOf(values: Float64Array, lines: Int32Array): Frame {
    const { names, named, unit } = this.#heading;
    return {
      source: this.#source,
      fields: this.readers.map(({ field }) => field),
      named,
      rows: lines.length,
      columns: names.length,
      values: values.subarray(0, lines.length * names.length),
      lines,
      ...(unit && { unit }),
      dialect: this.#dialect,
    };
  }

  finish(): void {
    for (const reader of this.readers) reader.finish();
  }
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
