import { roundUp } from '../arrays.js';
import { type Address, PADDING, ROUND_WORKSPACE } from './backend.js';
import { Block } from './block.js';
import type { Memory } from './memory.js';

const SYMMETRIC = -1;

/**
 * One L × L matrix for each node, stored as the round kernels read it, in one of two forms.
 *
 * Symmetric: the lower triangle in 4 × 4 tiles, in an order of the back end's choosing. Reading half the
 * matrix is what makes large rounds quick.
 *
 * Low rank: diagonal · I − SᵀS, with S stored by rows and given an even number of them.
 */
export class Operators {
  readonly width: number;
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
    this.workspace = memory.allocate(8 * Math.max(ROUND_WORKSPACE, outputs * this.width));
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

  /** Locates the node's entry in the table, which holds its matrix's address, its rank and its diagonal. */
  addressOf(node: number): Address {
    return this.#entries.byteOffset + 16 * node;
  }

  /** The node's matrix becomes `scale` times the symmetric matrix with this upper triangle. */
  setSymmetric(node: number, upper: Block, scale: number): void {
    const own = 8 * this.#startOf(node);
    this.#memory.backend.packSymmetric(this.size, upper.address, upper.rowStep, scale, own);
  }

  /** Adds `scale` times a symmetric matrix to the node's matrix, which must have the symmetric form. */
  addSymmetric(node: number, upper: Block, scale: number): void {
    const { backend } = this.#memory;
    const [bytes, own] = [Operators.bytes(this.size), 8 * this.#startOf(node)];
    this.#memory.scoped(() => {
      const packed = this.#memory.allocate(bytes);
      backend.packSymmetric(this.size, upper.address, upper.rowStep, scale, packed);
      backend.combine(bytes / 8, 1, own, 1, packed, own);
    });
  }

  /** The node's matrix becomes diagonal · I − scale · SᵀS, for a positive scale. */
  setLowRank(node: number, s: Block, scale: number, diagonal = scale): void {
    const stored = new Block(this.#memory, this.#startOf(node), s.rows, this.size, this.width, 1);
    const { values } = stored.copyFrom(s);
    const root = Math.sqrt(scale);
    for (let i = 0; i < values.length; i++) values[i] *= root;
    this.#diagonals[2 * node + 1] = diagonal;
  }

  #startOf(node: number): number {
    return (this.#entries[4 * node] >>> 0) / 8;
  }
}
