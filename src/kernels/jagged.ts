import { roundUp } from '../arrays.js';
import { bucketed } from '../graph/buckets.js';
import { beat } from '../heartbeat.js';
import { type Address, JAGGED_ROWS } from './backend.js';
import type { Block } from './block.js';
import type { Memory } from './memory.js';
import type { SparseRows } from './sparse.js';

/**
 * A sparse matrix laid out for products with all of its rows. They go longest first, in groups whose entries alternate,
 * so that several sums are under way at once and the loops' lengths are easy to predict. Empty rows take no room.
 */
export class JaggedRows {
  readonly #memory: Memory;
  readonly #rows: number;
  readonly #addresses: readonly [heads: Address, sources: Address, weights: Address];

  /** `columns` is the matrix's width if it is to be transposed. */
  constructor(memory: Memory, { rows, offsets, sources, weights }: SparseRows, columns?: number) {
    const entries = offsets[rows];
    const rowOf = new Int32Array(entries);
    for (let row = 0; row < rows; row++) rowOf.fill(row, offsets[row], offsets[row + 1]);
    const [owners, others] = columns === undefined ? [rowOf, sources] : [sources.subarray(0, entries), rowOf];
    const { offsets: starts, items } = bucketed(owners, columns ?? rows);
    const lengthOf = (line: number): number => starts[line + 1] - starts[line];
    const order: number[] = [];
    for (let line = 0; line + 1 < starts.length; line++) if (lengthOf(line) > 0) order.push(line);
    order.sort((a, b) => lengthOf(b) - lengthOf(a));

    this.#memory = memory;
    this.#rows = roundUp(order.length, JAGGED_ROWS);
    const heads = memory.integers(2 * this.#rows);
    const ownSources = memory.integers(entries);
    // Rows of 0 and 1 are common, and need no weights.
    const areOnes = weights.subarray(0, entries).every((weight) => weight === 1);
    const ownWeights = areOnes ? undefined : memory.floats(entries);
    this.#addresses = [heads.byteOffset, ownSources.byteOffset, ownWeights?.byteOffset ?? 0];
    order.forEach((line, place) => {
      heads[2 * place] = line;
      heads[2 * place + 1] = lengthOf(line);
    });
    for (let top = 0, to = 0; top < order.length; top += JAGGED_ROWS) {
      for (let step = 0; step < heads[2 * top + 1]; step++) {
        for (let place = top; place < top + JAGGED_ROWS && step < heads[2 * place + 1]; place++, to++) {
          const entry = items[starts[order[place]] + step];
          ownSources[to] = others[entry];
          if (ownWeights) ownWeights[to] = weights[entry];
        }
      }
    }
  }

  /** Adds this matrix times each row of x to the same row of `sum`. */
  addProducts(sum: Block, x: Block, count: number): void {
    beat();
    const own = this.#addresses;
    for (let m = 0; m < count; m++)
      this.#memory.backend.addJagged(
        this.#rows,
        own[0],
        own[1],
        own[2],
        8 * x.indexOf(m, 0),
        8 * sum.indexOf(m, 0),
      );
  }
}
