import { InputError } from '../errors.js';
import { listed, quoted } from '../text.js';
import type { ReadCache } from './read-cache.js';
import type { Scanners } from './readers/scan-queue.js';
import type { SparseTable, Table } from './table.js';

/** A column as it was read. `unread` is one that the reader was told to pass over. */
export type Field = {
  /** @internal Every gap in it was written `NA`, which other files may show to be a category. */
  readonly gapsAreNA?: boolean;
  /** @internal In a `verbatim` column, `values` holds keys to this until the caller has put the values in their place. */
  readonly written?: Map<number, [text: string, value: number]>;
} & (
  | {
      readonly name: string;
      readonly kind: 'number';
      /** How each value was first written. Kept for labels, while they are few enough to be classes. */
      readonly spellings?: ReadonlyMap<number, string>;
    }
  | { readonly name: string; readonly kind: 'text'; readonly texts: readonly string[] }
  | { readonly name: string; readonly kind: 'date' | 'identifier' | 'unread' }
);

/** How a source was read. A model keeps that of its training rows, so that new rows need no flag again. */
export interface Dialect {
  readonly missing?: readonly string[];
  readonly separator?: string;
  /** This is known if it was given, or if the cells showed it. */
  readonly decimal?: 'point' | 'comma';
  readonly header?: boolean;
  /** Lists all the columns in order, including those that are not learnt from. */
  readonly names?: readonly string[];
}

/**
 * The rows of one file or array, with a column of `values` for each field. A text cell holds its place in
 * `texts`; a missing cell, a date and an identifier hold NaN.
 */
export interface Frame extends Table {
  /** What messages call it: a path, or a word such as `x`. */
  readonly source: string;
  readonly fields: readonly Field[];
  /** False where the source has no header, so that the names were made up. */
  readonly named: boolean;
  /** The fields that the source itself marks as answers: LIBSVM's label, a labels file, or `y`. */
  readonly targets?: readonly string[];
  /** Inputs that come in bulk, beside the fields: an image's pixels, or LIBSVM's features. */
  readonly pixels?: Table;
  readonly features?: SparseTable;
  /** If the rows came from arrays, this has the JavaScript type of each field's cells. */
  readonly cellTypes?: readonly string[];
  /** The line of the file on which each row begins. */
  readonly lines?: Int32Array;
  /** @internal What `lines` counts in a file that is not text. */
  readonly unit?: 'row';
  /** @internal */
  readonly dialect?: Dialect;
}

export interface ReadOptions {
  /** Columns that may hold labels: their spellings are kept, and they are never taken for dates. */
  readonly labels?: readonly string[];
  /** Columns that are text, whatever they look like. */
  readonly text?: readonly string[];
  /** Columns that are numbers, so that any word in them is an error. */
  readonly numbers?: readonly string[];
  /** Columns that will not be used, so that nothing in them is an error. */
  readonly ignore?: readonly string[];
  /** @internal Columns whose cells are also wanted exactly as they are written. */
  readonly verbatim?: readonly string[];
  /** @internal Where columns have names, passes over those that are not named above. */
  readonly onlyNamed?: boolean;
  /** @internal Given in a masked run, where no row may decide how the others are read. The header is known by these names alone. */
  readonly publicNames?: readonly string[];
  /** @internal How a model's training rows were read. It settles only what this file leaves in doubt. */
  readonly trained?: Dialect;
  /** @internal A model's names for the columns of a file that has no header. */
  readonly namesFor?: (source: string, columns: number) => readonly string[];
  /** More ways to write a missing cell. */
  readonly missing?: readonly string[];
  /** Settles a file whose numbers, such as `1,234`, could be read either way. */
  readonly decimal?: 'point' | 'comma';
  /** Settles whether the first row names the columns. */
  readonly header?: boolean;
  /** The name of a workbook's sheet, or its number from 1. Other formats ignore it. */
  readonly sheet?: string;
  readonly signal?: AbortSignal;
  /** @internal The bytes of --memory, for the formats that hold more than a few rows at a time. */
  readonly memory?: number;
  /** @internal Starts threads to share the reading of a large file, if there can be any. */
  readonly scanners?: () => Scanners | undefined;
  /** @internal Has the file's frame, if an earlier run read it in the same way. */
  readonly cache?: ReadCache;
}

export const madeUpName = (index: number): string => `column${index + 1}`;
export const isMadeUp = (name: string): boolean => /^column\d+$/.test(name);
export const pixelName = (index: number): string => `pixel${index}`;
export const featureName = (index: number): string => `feature${index}`;

/** Returns a key that the spellings of a name share, such as `Median Income` and `median_income`. */
export function nameKey(name: string): string {
  return name
    .trim()
    .normalize()
    .toLowerCase()
    .replace(/[\s_]+/g, ' ');
}

/** Finds columns by name, or by another spelling of it. Gives −1 for a name that is absent. */
export function nameFinder(names: readonly string[]): (wanted: string) => number {
  const exact = new Map(names.map((name, index) => [name, index]));
  const loose = new Map(names.map((name, index) => [nameKey(name), index]));
  return (wanted) => exact.get(wanted) ?? loose.get(nameKey(wanted)) ?? -1;
}

/** A user may also give a column's place, counted from 1. */
export function findColumn(names: readonly string[], wanted: string): number {
  const index = nameFinder(names)(wanted);
  return index < 0 && /^\d+$/.test(wanted) && Number(wanted) <= names.length ? Number(wanted) - 1 : index;
}

/** Finds the field that the user named in `flag`, or refuses the name. */
export function requireField({ fields, source, named }: Frame, wanted: string, flag: string): number {
  const names = fields.map(({ name }) => name);
  const index = findColumn(names, wanted);
  if (index >= 0) return index;
  throw new InputError(
    `${source} has no column ${quoted(wanted)}, which ${flag} names. Its columns are ${listed(names)}.` +
      (named ? '' : ' If its first row is a header, add --header.'),
  );
}

export function hasValues({ values, columns }: Frame, column: number): boolean {
  for (let at = column; at < values.length; at += columns) if (!Number.isNaN(values[at])) return true;
  return false;
}

export function placeOf({ source, lines, unit }: Frame, row: number): string {
  return lines ? `${source}, ${unit ?? 'line'} ${lines[row]}` : `${source}, row ${row + 1}`;
}

/** Returns a cell as the user wrote it, or nothing if it is missing. */
export function cellText(
  { fields, values, columns }: Frame,
  row: number,
  column: number,
): string | undefined {
  const value = values[row * columns + column];
  return Number.isNaN(value) ? undefined : valueText(fields[column], value);
}

export function valueText(field: Field, value: number): string {
  if (field.kind === 'text') return field.texts[value];
  return (field.kind === 'number' && field.spellings?.get(value)) || String(value);
}
