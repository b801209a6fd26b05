import { isSparse, type SparseTable } from '../data/table.js';
import { beat } from '../heartbeat.js';
import type { Block } from '../kernels/block.js';
import { JaggedRows } from '../kernels/jagged.js';
import type { Kernels } from '../kernels/kernels.js';
import { SparseRows } from '../kernels/sparse.js';
import type { Features } from '../model/features.js';
import { CHUNK_ROWS, type Shard } from '../model/shard.js';

/** Rows with more than this share of non-zeros are quicker as dense ones, and take little more room. */
const DENSE_ABOVE = 1 / 5;
/** A sparse H is held three times: by rows for batches, and laid out for each of the two whole products. */
const BYTES_PER_ENTRY = 3 * 12;
/** A sparse row's places in those, and in the arrays of outputs. */
const BYTES_PER_SPARSE_ROW = 80;
/** So many entries of H stay in cache from one product to the next. */
const CACHED_ENTRIES = 1 << 15;
const LEAST_CHUNK_ROWS = 16;

/** H of a shard, held in kernel memory. `picks` lie there too, and of them only the first `count` are used. */
export interface DesignMatrix {
  /** How many rows to take through both products at a time. */
  readonly chunkRows: number;
  /** y = β Hᵀ, with a column for each pick. */
  outputs(y: Block, beta: Block, picks: Int32Array, count: number): void;
  /** sum += y H */
  addRows(sum: Block, y: Block, picks: Int32Array, count: number): void;
  /** sum += Hᵀ diag(weights) H, or only its upper triangle. */
  addGram(sum: Block, weights: Float64Array, upperOnly: boolean): void;
  /** Adds only the diagonal of that. */
  addDiagonal(sum: Float64Array, weights: Float64Array): void;
  /** A row's entries, or only its non-zeros. */
  entriesOf(row: number): Float64Array;
}

/** `all` is an array of picks that will often be given, and has every row in order. */
export function designMatrixOf(
  { features, examples: { inputs }, rows }: Shard,
  all?: Int32Array,
): DesignMatrix {
  if (isSparse(inputs)) {
    const entries = rows.reduce((sum, row) => sum + inputs.offsets[row + 1] - inputs.offsets[row], 0);
    if (entries <= DENSE_ABOVE * rows.length * features.size)
      return new SparseDesign(features, sparseH(features, inputs, rows, entries), all);
  }
  return new DenseDesign(features.kernels, features.of(inputs, rows));
}

/** The bytes that a `DesignMatrix` takes for a row with this many non-zeros. */
export function designRowBytes(units: number, entries = units): number {
  return entries <= DENSE_ABOVE * units ? BYTES_PER_ENTRY * entries + BYTES_PER_SPARSE_ROW : 8 * units;
}

class DenseDesign implements DesignMatrix {
  readonly chunkRows: number;
  readonly #kernels: Kernels;
  readonly #h: Block;

  constructor(kernels: Kernels, h: Block) {
    this.chunkRows = Math.min(
      CHUNK_ROWS,
      Math.max(LEAST_CHUNK_ROWS, 8 * Math.floor(CACHED_ENTRIES / 8 / h.rowStep)),
    );
    this.#kernels = kernels;
    this.#h = h;
    // The kernels read the padding, which an activation leaves undefined.
    for (let row = 0; row < h.rows; row++)
      h.memory.numbers.fill(0, h.indexOf(row, h.columns), h.indexOf(row + 1, 0));
  }

  outputs(y: Block, beta: Block, picks: Int32Array, count: number): void {
    this.#run('denseOutputs', beta, y, picks, count);
  }

  addRows(sum: Block, y: Block, picks: Int32Array, count: number): void {
    this.#run('addDenseRows', sum, y, picks, count);
  }

  addGram(sum: Block, weights: Float64Array, upperOnly: boolean): void {
    const kernels = this.#kernels;
    for (let top = 0; top < weights.length; top += CHUNK_ROWS) {
      kernels.memory.scoped(() => {
        const h = this.#h.window(top, 0, Math.min(CHUNK_ROWS, weights.length - top));
        const weighted = kernels.scaleRows(kernels.memory.block(h.rows, h.columns), weights.subarray(top), h);
        if (upperOnly) kernels.addUpperProduct(sum, weighted.transposed, h);
        else kernels.addProduct(sum, weighted.transposed, h);
      });
    }
  }

  entriesOf(row: number): Float64Array {
    return this.#h.row(row);
  }

  addDiagonal(sum: Float64Array, weights: Float64Array): void {
    weights.forEach((weight, row) => {
      const h = this.#h.row(row);
      for (let i = 0; i < h.length; i++) sum[i] += weight * h[i] * h[i];
    });
  }

  #run(
    kernel: 'denseOutputs' | 'addDenseRows',
    beta: Block,
    y: Block,
    picks: Int32Array,
    count: number,
  ): void {
    beat();
    const { backend } = this.#kernels.memory;
    const h = this.#h;
    // biome-ignore format: each matrix is an address and a step.
    backend[kernel](count, picks.byteOffset, beta.rows, beta.address, beta.rowStep, y.address, y.rowStep, h.address, h.rowStep);
  }
}

function sparseH(
  { kernels, architecture }: Features,
  table: SparseTable,
  rows: Int32Array,
  entries: number,
): SparseRows {
  const { offsets, indices, values, columns } = table;
  const h = new SparseRows(kernels.memory, rows.length, entries + rows.length);
  for (const row of rows) {
    for (let k = offsets[row]; k < offsets[row + 1]; k++) h.add(indices[k], values[k]);
    if (architecture.intercept) h.add(columns, 1);
    h.endRow();
  }
  return h;
}

class SparseDesign implements DesignMatrix {
  readonly chunkRows = Infinity;
  readonly #kernels: Kernels;
  readonly #h: SparseRows;
  readonly #whole?: { readonly picks: Int32Array; readonly rows: JaggedRows; readonly columns: JaggedRows };

  constructor({ kernels, size }: Features, h: SparseRows, all?: Int32Array) {
    const { memory } = kernels;
    this.#kernels = kernels;
    this.#h = h;
    this.#whole = all && {
      picks: all,
      rows: new JaggedRows(memory, h),
      columns: new JaggedRows(memory, h, size),
    };
  }

  outputs(y: Block, beta: Block, picks: Int32Array, count: number): void {
    if (picks !== this.#whole?.picks) this.#run('sparseOutputs', beta, y, picks, count);
    else {
      this.#kernels.memory.backend.clear(y.address, 8 * beta.rows * y.rowStep);
      this.#whole.rows.addProducts(y, beta, beta.rows);
    }
  }

  addRows(sum: Block, y: Block, picks: Int32Array, count: number): void {
    if (picks === this.#whole?.picks) this.#whole.columns.addProducts(sum, y, sum.rows);
    else this.#run('addSparseRows', sum, y, picks, count);
  }

  addGram(sum: Block, weights: Float64Array, upperOnly: boolean): void {
    const { memory } = this.#kernels;
    const [offsets, sources, values] = this.#h.addresses;
    for (let top = 0; top < weights.length; top += CHUNK_ROWS) {
      memory.scoped(() => {
        const factors = memory.floats(Math.min(CHUNK_ROWS, weights.length - top));
        factors.set(weights.subarray(top, top + factors.length));
        const rows = [factors.length, offsets + 4 * top, sources, values] as const;
        memory.backend.addSparseGram(
          ...rows,
          factors.byteOffset,
          sum.address,
          sum.rowStep,
          Number(upperOnly),
        );
      });
    }
  }

  entriesOf(row: number): Float64Array {
    return this.#h.weights.subarray(this.#h.offsets[row], this.#h.offsets[row + 1]);
  }

  addDiagonal(sum: Float64Array, weights: Float64Array): void {
    const { offsets, sources, weights: values } = this.#h;
    for (let row = 0; row < weights.length; row++)
      for (let k = offsets[row]; k < offsets[row + 1]; k++)
        sum[sources[k]] += weights[row] * values[k] * values[k];
  }

  #run(
    kernel: 'sparseOutputs' | 'addSparseRows',
    beta: Block,
    y: Block,
    picks: Int32Array,
    count: number,
  ): void {
    beat();
    const { backend } = this.#kernels.memory;
    const h = this.#h.addresses;
    // biome-ignore format: each matrix is an address and a step.
    backend[kernel](count, picks.byteOffset, beta.rows, beta.address, beta.rowStep, y.address, y.rowStep, h[0], h[1], h[2]);
  }
}
