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
