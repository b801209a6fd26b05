import type { Address } from './backend.js';

/** A view of a matrix in kernel memory. Windows and transposes share its numbers. */
export class Block {
  constructor(
    readonly memory: { readonly numbers: Float64Array },
    /** Where the first entry lies in `memory.numbers`. */
    readonly start: number,
    readonly rows: number,
    readonly columns: number,
    readonly rowStep: number,
    readonly columnStep: number,
  ) {}

  get address(): Address {
    return this.start * 8;
  }

  get transposed(): Block {
    return new Block(this.memory, this.start, this.columns, this.rows, this.columnStep, this.rowStep);
  }

  /** Whole rows end to end, padding included. */
  get values(): Float64Array {
    return this.memory.numbers.subarray(this.start, this.start + this.rows * this.rowStep);
  }

  get rowViews(): Float64Array[] {
    return Array.from({ length: this.rows }, (_, row) => this.row(row));
  }

  get trace(): number {
    let sum = 0;
    for (let i = 0; i < this.rows; i++) sum += this.get(i, i);
    return sum;
  }

  indexOf(row: number, column: number): number {
    return this.start + row * this.rowStep + column * this.columnStep;
  }

  get(row: number, column: number): number {
    return this.memory.numbers[this.indexOf(row, column)];
  }

  set(row: number, column: number, value: number): void {
    this.memory.numbers[this.indexOf(row, column)] = value;
  }

  row(row: number): Float64Array {
    const start = this.indexOf(row, 0);
    return this.memory.numbers.subarray(start, start + this.columns);
  }

  rowBlock(row: number): Block {
    return this.window(row, 0, 1);
  }

  window(top: number, left: number, rows = this.rows - top, columns = this.columns - left): Block {
    return new Block(this.memory, this.indexOf(top, left), rows, columns, this.rowStep, this.columnStep);
  }

  /** Another matrix that begins at the same place. */
  reshaped(rows: number, columns: number, rowStep: number): Block {
    return new Block(this.memory, this.start, rows, columns, rowStep, 1);
  }

  /** One row, seen as a matrix of its own with padded rows. */
  rowAsMatrix(row: number, rows: number, columns: number): Block {
    return new Block(this.memory, this.indexOf(row, 0), rows, columns, this.rowStep / rows, 1);
  }

  addToDiagonal(value: number): this {
    for (let i = 0; i < this.rows; i++) this.memory.numbers[this.indexOf(i, i)] += value;
    return this;
  }

  /** Copies the upper triangle to the lower. */
  mirrored(): this {
    for (let i = 1; i < this.rows; i++) for (let j = 0; j < i; j++) this.set(i, j, this.get(j, i));
    return this;
  }

  copyFrom(source: Block): this {
    return this.#read(source.memory.numbers, source.start, source.rowStep, source.columnStep);
  }

  /** Takes its entries from a plain row-major array. */
  load(values: ArrayLike<number>, start = 0): this {
    return this.#read(values, start, this.columns, 1);
  }

  /** Puts its entries in a plain row-major array. */
  store(values: Float64Array = new Float64Array(this.rows * this.columns), start = 0): Float64Array {
    const { rows, columns, columnStep } = this;
    const { numbers } = this.memory;
    for (let row = 0, to = start; row < rows; row++) {
      for (let column = 0, from = this.indexOf(row, 0); column < columns; column++, from += columnStep) {
        values[to++] = numbers[from];
      }
    }
    return values;
  }

  #read(values: ArrayLike<number>, start: number, rowStep: number, columnStep: number): this {
    const { numbers } = this.memory;
    for (let row = 0; row < this.rows; row++) {
      let from = start + row * rowStep;
      let to = this.indexOf(row, 0);
      for (let column = 0; column < this.columns; column++, from += columnStep, to += this.columnStep) {
        numbers[to] = values[from];
      }
    }
    return this;
  }
}
