import { shared } from '../arrays.js';

/** Numbers row by row, in shared memory so that each worker reads its own nodes' rows in place. */
export interface Table {
  readonly rows: number;
  readonly columns: number;
  readonly values: Float64Array | Uint8Array;
}

/** A linear model's LIBSVM rows stay sparse. All other inputs are dense. */
export type InputTable = Table | SparseTable;

/** Rows with their answers. For classes, `targets` has one column, holding each row's class number. */
export interface Examples<Inputs extends InputTable = InputTable> {
  readonly inputs: Inputs;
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

export function isSparse(table: InputTable): table is SparseTable {
  return 'offsets' in table;
}

/** Where a row begins in `values`. */
export function startOf(table: InputTable, row: number): number {
  return isSparse(table) ? table.offsets[row] : row * table.columns;
}

/** How many values the table stores. */
export function entriesOf(table: InputTable): number {
  return startOf(table, table.rows) - startOf(table, 0);
}

export function bytesOf(table: InputTable): number {
  return (
    table.values.byteLength + (isSparse(table) ? table.offsets.byteLength + table.indices.byteLength : 0)
  );
}

/** The values that are stored for a row. */
export function rowOf(table: InputTable, row: number): Table['values'] {
  return table.values.subarray(startOf(table, row), startOf(table, row + 1));
}

/** All that is stored for a row: its values and, if it is sparse, their columns. */
export function arraysOf(table: InputTable, row: number): (Table['values'] | Int32Array)[] {
  const values = rowOf(table, row);
  return isSparse(table)
    ? [values, table.indices.subarray(table.offsets[row], table.offsets[row + 1])]
    : [values];
}

/** A view of the rows from `top` up to `end`. */
export function rowsOf(table: Table, top: number, end: number): Table;
export function rowsOf(table: InputTable, top: number, end: number): InputTable;
export function rowsOf(table: InputTable, top: number, end: number): InputTable {
  const [rows, { columns }] = [end - top, table];
  if (!isSparse(table)) return { rows, columns, values: table.values.subarray(top * columns, end * columns) };
  const [indices, values] = [
    table.indices.subarray(0, table.offsets[end]),
    table.values.subarray(0, table.offsets[end]),
  ];
  return { rows, columns, offsets: table.offsets.subarray(top, end + 1), indices, values };
}

/** A table of the same kind in shared memory, with room for so many rows and, if it is sparse, entries. */
export function roomLike<Like extends InputTable>(like: Like, rows: number, entries: number): Like;
export function roomLike(like: InputTable, rows: number, entries: number): InputTable {
  const { columns } = like;
  if (isSparse(like)) {
    const [offsets, indices] = [shared(Int32Array, rows + 1), shared(Int32Array, entries)];
    return { rows, columns, offsets, indices, values: shared(Float64Array, entries) };
  }
  const length = rows * columns;
  return {
    rows,
    columns,
    values: like.values instanceof Uint8Array ? shared(Uint8Array, length) : shared(Float64Array, length),
  };
}

/** Writes all of `from` to the rows of `to` from `top` on. A sparse `to` takes only sparse rows, and only in order. */
export function copyRows(to: InputTable, top: number, from: InputTable): void {
  const start = startOf(to, top);
  if (!isSparse(from)) {
    to.values.set(from.values, start);
    return;
  }
  const { rows, offsets, indices, values } = from;
  const first = offsets[0];
  if (isSparse(to)) {
    to.indices.set(indices.subarray(first, offsets[rows]), start);
    to.values.set(values.subarray(first, offsets[rows]), start);
    for (let row = 1; row <= rows; row++) to.offsets[top + row] = start + offsets[row] - first;
    return;
  }
  to.values.fill(0, start, startOf(to, top + rows));
  for (let row = 0; row < rows; row++)
    for (let k = offsets[row]; k < offsets[row + 1]; k++)
      to.values[start + row * to.columns + indices[k]] = values[k];
}

/** Writes the given rows of `from` to the start of `to`, which may be the same table if they ascend. */
export function pickRows<To extends InputTable>(to: To, from: InputTable, rows: Int32Array): To {
  for (let i = 0; i < rows.length; i++) copyRows(to, i, rowsOf(from, rows[i], rows[i] + 1));
  return to;
}

/** The rows of several tables of one kind, as one. */
export function endToEnd<Part extends InputTable>(parts: readonly Part[]): Part {
  const total = (sizeOf: (part: Part) => number): number =>
    parts.reduce((sum, part) => sum + sizeOf(part), 0);
  // A reader's last part has the most columns.
  const whole = roomLike(
    parts[parts.length - 1],
    total(({ rows }) => rows),
    total(entriesOf),
  );
  let top = 0;
  for (const part of parts) {
    copyRows(whole, top, part);
    top += part.rows;
  }
  return whole;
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
