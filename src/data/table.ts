import { shared } from '../arrays.js';

/** Numbers row by row, in shared memory so that each worker reads its own nodes' rows in place. */
export interface Table {
  readonly rows: number;
  readonly columns: number;
  readonly values: Float64Array | Uint8Array;
}

/** Rows with their answers. For classes, `targets` has one column, holding each row's class number. */
export interface Examples {
  readonly inputs: Table;
  readonly targets: Table;
}

export interface Dataset {
  readonly train: Examples;
  readonly test?: Examples;
  /** The sorted labels as the user wrote them; absent for regression. */
  readonly classes?: readonly string[];
}

/** Row i has `values[offsets[i] … offsets[i + 1])`, in the columns that `indices` gives. The rest are 0. */
export interface SparseTable {
  readonly rows: number;
  readonly columns: number;
  readonly offsets: Int32Array;
  readonly indices: Int32Array;
  readonly values: Float64Array;
}

export function rowOf({ columns, values }: Table, row: number): Table['values'] {
  return values.subarray(row * columns, (row + 1) * columns);
}

/** A view of the rows from `top` up to `end`. */
export function rowsOf({ columns, values }: Table, top: number, end: number): Table {
  return { rows: end - top, columns, values: values.subarray(top * columns, end * columns) };
}

/** The columns of several tables, as one. */
export function sideBySide(rows: number, tables: readonly Table[]): Table {
  if (tables.length === 1) return tables[0];
  const columns = tables.reduce((sum, table) => sum + table.columns, 0);
  const values = shared(Float64Array, rows * columns);
  for (let row = 0, to = 0; row < rows; row++) {
    for (const table of tables) {
      for (let column = 0; column < table.columns; column++)
        values[to++] = table.values[row * table.columns + column];
    }
  }
  return { rows, columns, values };
}

/** Puts NaN wherever the table has one of the codes, in the columns for which `applies` is true. */
export function withGaps(
  table: Table,
  codes: readonly number[],
  applies = (_column: number): boolean => true,
): Table {
  if (codes.length === 0) return table;
  const values = shared(Float64Array, table.values.length);
  table.values.forEach((value, at) => {
    values[at] = codes.includes(value) && applies(at % table.columns) ? Number.NaN : value;
  });
  return { rows: table.rows, columns: table.columns, values };
}
