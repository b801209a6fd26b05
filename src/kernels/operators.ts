import { roundUp } from '../arrays.js';
import { type Address, PADDING } from './backend.js';
import { Block } from './block.js';
import type { Memory } from './memory.js';

const SYMMETRIC = -1;

/**
 * One L × L matrix for each node, stored as the round kernels read it, in one of two forms.
 *
 * Symmetric: the lower triangle in strips of four rows, each ending with its 4 × 4 diagonal tile.
 * A strip is stored two columns at a time. Reading half the matrix is what makes large rounds quick.
 *
 * Low rank: diagonal · I − SᵀS, with S stored by rows and given an even number of them.
 */
export class Operators {
  readonly width: number;
  /** One node's vectors, for the kernels' use. */
  readonly workspace: Address;
  readonly #memory: Memory;
  readonly #entries: Int32Array;
  readonly #diagonals: Float64Array;

  /** `rankOf` gives the rows of a node's S, or undefined for the symmetric form. */
  constructor(
    memory: Memory,
    readonly nodes: number,
    readonly size: number,
    readonly outputs: number,
    rankOf: (node: number) => number | undefined = () => undefined,
  ) {
    this.#memory = memory;
    this.width = roundUp(size, PADDING);
    this.workspace = memory.allocate(outputs * this.width * 8);
    this.#entries = memory.integers(4 * nodes);
    this.#diagonals = new Float64Array(this.#entries.buffer, this.addressOf(0), 2 * nodes);
    for (let node = 0; node < nodes; node++) {
      const rank = rankOf(node);
      this.#entries[4 * node] = memory.allocate(Operators.bytes(size, rank));
      this.#entries[4 * node + 1] = rank === undefined ? SYMMETRIC : roundUp(rank, 2);
    }
  }

  static bytes(size: number, rank?: number): number {
    const width = roundUp(size, PADDING);
    return 8 * width * (rank === undefined ? (width + 4) / 2 : roundUp(rank, 2));
  }

  /** Of the node's entry in the table: its matrix's address, its rank and its diagonal. */
  addressOf(node: number): Address {
    return this.#entries.byteOffset + 16 * node;
  }

  /** The node's matrix becomes `scale` times the symmetric matrix with this upper triangle. */
  setSymmetric(node: number, upper: Block, scale: number): void {
    const { numbers } = this.#memory;
    const { size } = this;
    let strip = this.#startOf(node);
    for (let top = 0; top < size; top += 4) {
      const bottom = Math.min(top + 4, size);
      for (let column = 0; column < bottom; column++) {
        const to = strip + 8 * (column >> 1) + (column & 1);
        for (let row = top; row < bottom; row++) {
          const from = column < row ? upper.indexOf(column, row) : upper.indexOf(row, column);
          numbers[to + 2 * (row - top)] = scale * numbers[from];
        }
      }
      strip += 4 * (top + 4);
    }
  }

  /** The node's matrix becomes scale · (I − SᵀS), for a positive scale. */
  setLowRank(node: number, s: Block, scale: number): void {
    const stored = new Block(this.#memory, this.#startOf(node), s.rows, this.size, this.width, 1);
    const { values } = stored.copyFrom(s);
    const root = Math.sqrt(scale);
    for (let i = 0; i < values.length; i++) values[i] *= root;
    this.#diagonals[2 * node + 1] = scale;
  }

  #startOf(node: number): number {
    return (this.#entries[4 * node] >>> 0) / 8;
  }
}
