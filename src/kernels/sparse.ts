import { type Address, MOST_PATCH_SIDE } from './backend.js';
import type { Memory } from './memory.js';

export class SparseRows {
  readonly offsets: Int32Array;
  readonly sources: Int32Array;
  readonly weights: Float64Array;
  /** The back ends take a sparse matrix as the addresses of those three arrays. */
  readonly addresses: readonly [Address, Address, Address];
  rows = 0;
  #terms = 0;

  constructor(memory: Memory, mostRows: number, mostTerms: number) {
    this.offsets = memory.integers(mostRows + 1);
    // `addNonZeros` and the kernels write a few terms ahead.
    this.sources = memory.integers(mostTerms + MOST_PATCH_SIDE);
    this.weights = memory.floats(mostTerms + MOST_PATCH_SIDE);
    this.addresses = [this.offsets.byteOffset, this.sources.byteOffset, this.weights.byteOffset];
  }

  add(source: number, weight: number): void {
    this.sources[this.#terms] = source;
    this.weights[this.#terms++] = weight;
  }

  addNonZeros(values: Float64Array): void {
    const { sources, weights } = this;
    let terms = this.#terms;
    for (let column = 0; column < values.length; column++) {
      // Always writing, and sometimes advancing, beats a branch that cannot be predicted.
      const value = values[column];
      sources[terms] = column;
      weights[terms] = value;
      terms += Number(value !== 0);
    }
    this.#terms = terms;
  }

  endRow(): void {
    this.offsets[++this.rows] = this.#terms;
  }

  clear(): void {
    this.rows = 0;
    this.#terms = 0;
  }
}
