import type { Table } from '../data/table.js';
import type { Block } from '../kernels/block.js';
import type { Kernels } from '../kernels/kernels.js';
import { SparseRows } from '../kernels/sparse.js';
import type { Architecture } from './architecture.js';
import { InputEncoder } from './encode.js';

/** Narrower rows gain nothing from skipping zeros. */
const LEAST_SPARSE_INPUTS = 32;
/** The share of non-zeros below which skipping the rest is quicker. */
const SPARSE_BELOW = 0.4;
// A batch of sparse rows meets one panel of the weights at a time, so that both stay in cache.
const SPARSE_BATCH = 64;
const SPARSE_PANEL = 28;

/** The hidden layer on one thread's kernels. */
export class Features {
  /** L */
  readonly size: number;
  /** M */
  readonly outputs: number;
  readonly #encoder: InputEncoder;
  /** d × L, already divided by the inputs' scale. */
  readonly #weights: Block;
  readonly #bias: Block;
  readonly #oneRow: Float64Array;
  #sparse?: SparseRows;

  constructor(
    readonly kernels: Kernels,
    readonly architecture: Architecture,
  ) {
    const { input, hidden, output } = architecture;
    const inputs = input.scale.length;
    this.size = hidden.bias.length;
    this.outputs = output.scale.length;
    this.#encoder = new InputEncoder(input);
    this.#oneRow = new Float64Array(inputs);
    this.#bias = kernels.memory.block(1, this.size).load(hidden.bias);
    this.#weights = kernels.memory.block(inputs, this.size);
    this.#weights.transposed.load(hidden.weight);
    for (let i = 0; i < inputs; i++) {
      const row = this.#weights.window(i, 0, 1);
      kernels.combine(row, 1 / input.scale[i], row);
    }
    if (inputs >= LEAST_SPARSE_INPUTS) {
      this.#sparse = new SparseRows(kernels.memory, SPARSE_BATCH, SPARSE_BATCH * inputs);
    }
  }

  /** H for the given rows. This and the stages below allocate their results. */
  of(table: Table, rows: Int32Array): Block {
    return this.activate(this.weightedSums(table, rows));
  }

  /** x − shift */
  inputs(table: Table, rows: Int32Array): Block {
    const { memory } = this.kernels;
    const x = memory.block(rows.length, this.#weights.rows);
    for (let i = 0; i < rows.length; i++)
      this.#encoder.write(table, rows[i], memory.numbers, x.indexOf(i, 0));
    return x;
  }

  /** What `activate` takes, from what `inputs` gives. */
  weigh(x: Block): Block {
    return this.kernels.product(x, this.#weights);
  }

  /** `weigh(inputs(…))`, skipping zeros where that is quicker. */
  weightedSums(table: Table, rows: Int32Array): Block {
    const { kernels } = this;
    const z = kernels.memory.block(rows.length, this.size);
    if (this.#sparse && rows.length > 0 && this.#mostlyZeros(table, rows[0]))
      this.#weighSparse(table, rows, z, this.#sparse);
    else kernels.memory.scoped(() => kernels.addProduct(z, this.inputs(table, rows), this.#weights));
    return z;
  }

  /** z ← g(z + bias), in place. */
  activate(z: Block): Block {
    const { activation } = this.architecture.hidden;
    this.kernels.activate(activation, z, this.#bias);
    // Then h(x)·h(y) tends to the Gaussian kernel as L grows.
    if (activation === 'fourier') this.kernels.combine(z, Math.sqrt(2 / this.size), z);
    return z;
  }

  /** One of the rows stands for them all, so that the choice cannot depend on the number of workers. */
  #mostlyZeros(table: Table, row: number): boolean {
    const x = this.#oneRow;
    this.#encoder.write(table, row, x, 0);
    let nonZeros = 0;
    for (let input = 0; input < x.length; input++) nonZeros += Number(x[input] !== 0);
    return nonZeros < SPARSE_BELOW * x.length;
  }

  #weighSparse(table: Table, rows: Int32Array, z: Block, x: SparseRows): void {
    for (let top = 0; top < rows.length; top += SPARSE_BATCH) {
      this.#compress(table, rows.subarray(top, top + SPARSE_BATCH), x);
      for (let left = 0; left < this.size; left += SPARSE_PANEL) {
        const panel = z.window(top, left, x.rows, Math.min(SPARSE_PANEL, this.size - left));
        this.kernels.mix(panel, x, this.#weights.window(0, left));
      }
    }
  }

  #compress(table: Table, rows: Int32Array, x: SparseRows): void {
    // Bytes have no gaps to fill.
    if (this.#encoder.passesThrough && table.values instanceof Uint8Array) {
      this.kernels.compress(x, table.values, table.columns, rows);
      return;
    }
    x.clear();
    for (const row of rows) {
      this.#encoder.write(table, row, this.#oneRow, 0);
      x.addNonZeros(this.#oneRow);
      x.endRow();
    }
  }
}
