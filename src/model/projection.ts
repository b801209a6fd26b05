import type { Table } from '../data/table.js';
import type { Block } from '../kernels/block.js';
import type { Kernels } from '../kernels/kernels.js';
import { SparseRows } from '../kernels/sparse.js';
import type { Layers } from './architecture.js';
import type { InputEncoder } from './encode.js';

/** Narrower rows gain nothing from skipping zeros. */
const LEAST_SPARSE_INPUTS = 32;
/** The share of non-zeros below which skipping the rest is quicker. */
const SPARSE_BELOW = 0.4;
// A batch of sparse rows meets one panel of the weights at a time, so that both stay in cache.
const SPARSE_BATCH = 200;
const SPARSE_PANEL = 28;

/** x · weightᵀ, skipping zeros where that is quicker. */
export class Projection {
  readonly #kernels: Kernels;
  readonly #encoder: InputEncoder;
  /** The weights are d × L, and already divided by the inputs' scale. */
  readonly #weights: Block;
  readonly #oneRow: Float64Array;
  readonly #sparse: SparseRows;

  constructor(
    kernels: Kernels,
    { input, hidden }: Required<Pick<Layers, 'input' | 'hidden'>>,
    encoder: InputEncoder,
  ) {
    const inputs = input.scale.length;
    this.#kernels = kernels;
    this.#encoder = encoder;
    this.#oneRow = new Float64Array(inputs);
    this.#sparse = new SparseRows(kernels.memory, SPARSE_BATCH, SPARSE_BATCH * inputs);
    this.#weights = kernels.memory.block(inputs, hidden.bias.length);
    this.#weights.transposed.load(hidden.weight);
    for (let i = 0; i < inputs; i++) {
      const row = this.#weights.rowBlock(i);
      kernels.combine(row, 1 / input.scale[i], row);
    }
  }

  /** x − shift, newly allocated. */
  inputs(table: Table, rows: Int32Array): Block {
    const { memory } = this.#kernels;
    const x = memory.block(rows.length, this.#weights.rows);
    for (let i = 0; i < rows.length; i++)
      this.#encoder.write(table, rows[i], memory.numbers, x.indexOf(i, 0));
    return x;
  }

  /** The weighted sums of what `inputs` gives, newly allocated. */
  weighInputs(x: Block): Block {
    return this.#kernels.product(x, this.#weights);
  }

  /** Fills a zeroed row of z for each of the given rows. */
  weigh(z: Block, table: Table, rows: Int32Array): void {
    this.#kernels.memory.scoped(() => {
      if (rows.length > 0 && this.#mostlyZeros(table, rows[0])) this.#weighSparse(z, table, rows);
      else this.#kernels.addProduct(z, this.inputs(table, rows), this.#weights);
    });
  }

  /** One of the rows stands for them all, so that the choice cannot depend on the number of workers. */
  #mostlyZeros(table: Table, row: number): boolean {
    const x = this.#oneRow;
    if (x.length < LEAST_SPARSE_INPUTS) return false;
    this.#encoder.write(table, row, x, 0);
    let nonZeros = 0;
    for (let input = 0; input < x.length; input++) nonZeros += Number(x[input] !== 0);
    return nonZeros < SPARSE_BELOW * x.length;
  }

  #weighSparse(z: Block, table: Table, rows: Int32Array): void {
    for (let top = 0; top < rows.length; top += SPARSE_BATCH) {
      const x = this.#compress(table, rows.subarray(top, top + SPARSE_BATCH));
      for (let left = 0; left < z.columns; left += SPARSE_PANEL) {
        const panel = z.window(top, left, x.rows, Math.min(SPARSE_PANEL, z.columns - left));
        this.#kernels.mix(panel, x, this.#weights.window(0, left));
      }
    }
  }

  #compress(table: Table, rows: Int32Array): SparseRows {
    const x = this.#sparse;
    // Bytes have no gaps to fill.
    if (this.#encoder.passesThrough && table.values instanceof Uint8Array) {
      this.#kernels.compress(x, table.values, table.columns, rows);
      return x;
    }
    x.clear();
    for (const row of rows) {
      this.#encoder.write(table, row, this.#oneRow, 0);
      x.addNonZeros(this.#oneRow);
      x.endRow();
    }
    return x;
  }
}
