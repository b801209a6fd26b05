import type { Table } from '../data/table.js';
import type { Block } from '../kernels/block.js';
import type { InputLayer, OutputLayer } from './architecture.js';
import { Deskewer } from './deskew.js';

/** Turns rows of a table into inputs: gaps filled, categories spread out, shifted, deskewed. The caller scales them. */
export class InputEncoder {
  /** True when a row with no gaps needs no change at all. */
  readonly passesThrough: boolean;
  readonly #allNumbers: boolean;
  readonly #shift: Float64Array;
  readonly #fills: Float64Array;
  /** Each column's number of categories, or −1 for a number. */
  readonly #categories: Int32Array;
  readonly #deskewer?: Deskewer;

  constructor({ columns, shift, deskew }: InputLayer) {
    this.#shift = shift;
    this.#fills = Float64Array.from(columns, (column) => (column.kind === 'number' ? column.fill : 0));
    this.#categories = Int32Array.from(columns, (column) =>
      column.kind === 'category' ? column.categories.length : -1,
    );
    this.#allNumbers = this.#categories.every((count) => count < 0);
    this.#deskewer = deskew ? new Deskewer(shift.length) : undefined;
    this.passesThrough = this.#allNumbers && !deskew && shift.every((value) => value === 0);
  }

  write(table: Table, row: number, out: Float64Array, start: number): void {
    this.#writeShifted(table, row, out, start);
    this.#deskewer?.straighten(out, start);
  }

  #writeShifted({ values, columns }: Table, row: number, out: Float64Array, start: number): void {
    const shift = this.#shift;
    const categories = this.#categories;
    if (this.#allNumbers && writeNumbers(values, row * columns, shift, out, start)) return;
    for (let column = 0, input = 0; column < columns; column++) {
      const value = values[row * columns + column];
      if (categories[column] < 0) {
        out[start + input] = (Number.isNaN(value) ? this.#fills[column] : value) - shift[input];
        input++;
      }
      // A missing or unseen category is NaN, and so matches none.
      for (let category = 0; category < categories[column]; category++, input++) {
        out[start + input] = Number(value === category) - shift[input];
      }
    }
  }
}

/** Writes the usual row in a loop with no branch. Returns false if the row turns out to have a gap. */
function writeNumbers(
  values: Table['values'],
  from: number,
  shift: Float64Array,
  out: Float64Array,
  start: number,
): boolean {
  let gaps = 0;
  for (let input = 0; input < shift.length; input++) {
    const value = values[from + input] - shift[input];
    out[start + input] = value;
    gaps |= Number(Number.isNaN(value));
  }
  return gaps === 0;
}

/** Fills T: ±1 for classes, scaled values otherwise. */
export function encodeTargets(output: OutputLayer, targets: Table, rows: Int32Array, out: Block): Block {
  const firstClass = out.columns === 1 ? 1 : 0;
  for (let i = 0; i < rows.length; i++) {
    for (let m = 0; m < out.columns; m++) {
      if (output.classes) out.set(i, m, targets.values[rows[i]] === firstClass + m ? 1 : -1);
      else out.set(i, m, (targets.values[rows[i] * out.columns + m] - output.shift[m]) / output.scale[m]);
    }
  }
  return out;
}
