import type { Table } from './table.js';

/** A column as it was read. Dates and identifiers are recognised so that they can be left out. */
export type Field =
  | {
      readonly name: string;
      readonly kind: 'number';
      /** How each value was first written. Kept on request, and only while there are few enough to be labels. */
      readonly spellings?: ReadonlyMap<number, string>;
    }
  | { readonly name: string; readonly kind: 'text'; readonly texts: readonly string[] }
  | { readonly name: string; readonly kind: 'date' | 'identifier' };

/**
 * The rows of one file or array, with a column for each field. A text cell holds its place in `texts`;
 * a missing cell, a date and an identifier hold NaN.
 */
export interface Frame extends Table {
  /** What messages call it: a path, or a word such as `x`. */
  readonly source: string;
  readonly fields: readonly Field[];
  /** False where the source has no header, so that the names were made up. */
  readonly named: boolean;
  /** The column that the format itself marks as the answer: LIBSVM's label, or IDX's labels file. */
  readonly label?: string;
  /** Columns of one kind and scale (LIBSVM features, pixels), with those absent from a LIBSVM file being 0. */
  readonly format: 'table' | 'libsvm' | 'images';
  /** Where a row stands in its source, for messages: `line 12`, `row 11`. */
  placeOf(row: number): string;
}

export interface ReadOptions {
  /** Columns that may hold labels: their spellings are kept, and they are never taken for dates or identifiers. */
  readonly labels?: readonly string[];
  /** Columns that are text, whatever they look like. */
  readonly text?: readonly string[];
  /** Columns that are numbers, so that any word in them is an error. */
  readonly numbers?: readonly string[];
  /** Columns that will not be used, so that nothing in them is an error. */
  readonly ignore?: readonly string[];
  /** Settles a file whose numbers, such as `1,234`, could be read either way. */
  readonly decimal?: 'point' | 'comma';
  /** Settles whether the first row names the columns. */
  readonly header?: boolean;
  readonly signal?: AbortSignal;
}
