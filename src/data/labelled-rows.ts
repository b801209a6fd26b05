import { shared } from '../arrays.js';
import type { SparseTable } from './table.js';

/** Scaled inputs, in shared memory, each row with a label: ±1, or a scaled number. */
export interface LabelledRows extends SparseTable {
  readonly labels: Float64Array;
}

/** Builds labelled rows. A stream reuses one, since a worker is slow to let go of shared memory. */
export class RowBuilder {
  rows = 0;
  #entries = 0;
  #offsets = shared(Int32Array, 1024);
  #labels = shared(Float64Array, 1024);
  #indices = shared(Int32Array, 4096);
  #values = shared(Float64Array, 4096);

  add(input: number, value: number): void {
    if (value === 0) return;
    if (this.#entries === this.#indices.length) {
      this.#indices = doubled(this.#indices, Int32Array);
      this.#values = doubled(this.#values, Float64Array);
    }
    this.#indices[this.#entries] = input;
    this.#values[this.#entries++] = value;
  }

  endRow(label: number): void {
    if (this.rows + 1 === this.#offsets.length) {
      this.#offsets = doubled(this.#offsets, Int32Array);
      this.#labels = doubled(this.#labels, Float64Array);
    }
    this.#labels[this.rows] = label;
    this.#offsets[++this.rows] = this.#entries;
  }

  append({ rows, offsets, indices, values, labels }: LabelledRows): void {
    for (let row = 0; row < rows; row++) {
      for (let k = offsets[row]; k < offsets[row + 1]; k++) this.add(indices[k], values[k]);
      this.endRow(labels[row]);
    }
  }

  /** Returns a view of the first rows, which is valid until `drop`. */
  first(rows: number, columns: number): LabelledRows {
    const entries = this.#offsets[rows];
    return {
      rows,
      columns,
      offsets: this.#offsets.subarray(0, rows + 1),
      labels: this.#labels.subarray(0, rows),
      indices: this.#indices.subarray(0, entries),
      values: this.#values.subarray(0, entries),
    };
  }

  drop(rows: number): void {
    const entries = this.#offsets[rows];
    this.#indices.copyWithin(0, entries, this.#entries);
    this.#values.copyWithin(0, entries, this.#entries);
    this.#labels.copyWithin(0, rows, this.rows);
    this.rows -= rows;
    this.#entries -= entries;
    for (let row = 0; row <= this.rows; row++) this.#offsets[row] = this.#offsets[row + rows] - entries;
  }
}

function doubled<T extends Int32Array | Float64Array>(values: T, Type: Parameters<typeof shared<T>>[0]): T {
  const larger = shared(Type, 2 * values.length);
  larger.set(values);
  return larger;
}

/** x · w for each row and each output, where `weights` has a row for each input. */
export function marginsOf(
  { rows, offsets, indices, values }: SparseTable,
  weights: Float64Array,
  outputs = 1,
): Float64Array {
  const margins = new Float64Array(rows * outputs);
  for (let row = 0; row < rows; row++) {
    for (let m = 0; m < outputs; m++) {
      let sum = 0;
      for (let k = offsets[row], end = offsets[row + 1]; k < end; k++)
        sum += values[k] * weights[indices[k] * outputs + m];
      margins[row * outputs + m] = sum;
    }
  }
  return margins;
}
