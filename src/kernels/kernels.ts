import { roundUp } from '../arrays.js';
import { beat } from '../heartbeat.js';
import {
  ACTIVATIONS,
  type Activation,
  type Address,
  type Backend,
  BYTE_PADDING,
  PADDING,
  WORKSPACE_BYTES,
} from './backend.js';
import type { Block } from './block.js';
import type { BackendSource } from './load.js';
import { Memory } from './memory.js';
import type { Operators } from './operators.js';
import type { SparseRows } from './sparse.js';

/** One thread's kernel memory and the operations on it, whatever the back end. */
export class Kernels {
  readonly memory: Memory;
  readonly #backend: Backend;
  readonly #workspace: Address;

  constructor(source: BackendSource) {
    this.memory = new Memory(source);
    this.#backend = this.memory.backend;
    this.#workspace = this.memory.allocate(WORKSPACE_BYTES);
  }

  /** Frees all the memory that its users have taken. */
  clear(): void {
    this.memory.freeFrom(this.#workspace + WORKSPACE_BYTES);
  }

  /** sum += scale · a b */
  addProduct(sum: Block, a: Block, b: Block, scale = 1): Block {
    if (sum.columnStep === 1) this.#multiply(sum, a, b, scale, false);
    else this.#multiply(sum.transposed, b.transposed, a.transposed, scale, false);
    return sum;
  }

  /** sum += scale · aᵀa, in the upper triangle only. */
  addGram(sum: Block, a: Block, scale = 1): Block {
    this.#multiply(sum, a.transposed, a, scale, true);
    return sum;
  }

  /** sum += a b, in the upper triangle only. */
  addUpperProduct(sum: Block, a: Block, b: Block): Block {
    this.#multiply(sum, a, b, 1, true);
    return sum;
  }

  /** out = diag(factors) x, for blocks of the same row step. */
  scaleRows(out: Block, factors: Float64Array, x = out): Block {
    for (let row = 0; row < out.rows; row++) {
      const from = 8 * x.indexOf(row, 0);
      this.#backend.combine(out.rowStep, factors[row], from, 0, from, 8 * out.indexOf(row, 0));
    }
    return out;
  }

  /** a b, newly allocated. */
  product(a: Block, b: Block): Block {
    return this.addProduct(this.memory.block(a.rows, b.columns), a, b);
  }

  /** x ← lower⁻¹ x, row by row: for small triangles. */
  substituteDown(lower: Block, x: Block): void {
    const { rows, address, rowStep, columnStep } = lower;
    this.#backend.substitute(rows, x.columns, address, rowStep, columnStep, x.address, x.rowStep);
  }

  /** x ← upper⁻¹ x, which is the same walk from the opposite corner. */
  substituteUp(upper: Block, x: Block): void {
    const { rows, rowStep, columnStep } = upper;
    const corner = upper.window(rows - 1, rows - 1).address;
    const lastRow = x.window(rows - 1, 0).address;
    this.#backend.substitute(rows, x.columns, corner, -rowStep, -columnStep, lastRow, -x.rowStep);
  }

  /** out = a x + b y, over the whole rows of `out`. */
  combine(out: Block, a: number, x: Block, b = 0, y = x): Block {
    this.#backend.combine(out.rows * out.rowStep, a, x.address, b, y.address, out.address);
    return out;
  }

  /** x ← g(x + bias). The padding of x is left undefined. */
  activate(activation: Activation, x: Block, bias: Block): void {
    this.#backend.activate(ACTIVATIONS.indexOf(activation), x.rows, x.rowStep, x.address, bias.address);
  }

  /** Makes `out` the given rows of a table of bytes. */
  compress(out: SparseRows, table: Uint8Array, columns: number, rows: Int32Array): void {
    this.memory.scoped(() => {
      const width = roundUp(columns, BYTE_PADDING);
      const bytes = this.memory.bytes(rows.length * width);
      for (let i = 0; i < rows.length; i++)
        bytes.set(table.subarray(rows[i] * columns, (rows[i] + 1) * columns), i * width);
      this.#backend.compress(rows.length, width, bytes.byteOffset, ...out.addresses);
      out.rows = rows.length;
    });
  }

  /** Makes `out` the pixels under each place of a square patch, in a square image held as one row. */
  patches(out: SparseRows, image: Block, patchSide: number): void {
    const side = Math.sqrt(image.columns);
    this.#backend.patches(side, patchSide, image.address, ...out.addresses);
    out.rows = (side - patchSide + 1) ** 2;
  }

  /** out = w x. Writes whole groups of PADDING columns. */
  mix(out: Block, w: SparseRows, x: Block): Block {
    this.#backend.mix(
      w.rows,
      roundUp(out.columns, PADDING),
      w.offsets.byteOffset,
      w.sources.byteOffset,
      w.weights.byteOffset,
      x.address,
      x.rowStep,
      out.address,
      out.rowStep,
    );
    return out;
  }

  /** out += sharesᵀ max(w x, 0), for blocks of the same row step. */
  pool(out: Block, shares: SparseRows, w: SparseRows, x: Block): void {
    const { rowStep, address } = x;
    this.#backend.pool(
      w.rows,
      rowStep,
      ...w.addresses,
      address,
      ...shares.addresses,
      out.address,
      this.#workspace,
    );
  }

  /** outᵢ = baseᵢ + Aᵢ xᵢ for each row of x, which holds a node's vectors, from node `first` on. `out` is not x. */
  transform(out: Block, base: Block, a: Operators, x: Block, first = 0): void {
    this.#backend.transform(
      x.rows,
      a.width,
      a.outputs,
      a.addressOf(first),
      x.address,
      base.address,
      out.address,
    );
  }

  /** One node's matrix times each row of x, newly allocated. */
  applyOperator(a: Operators, node: number, x: Block): Block {
    const [zero, out] = [this.memory.block(x.rows, x.columns), this.memory.block(x.rows, x.columns)];
    this.#backend.transform(1, a.width, x.rows, a.addressOf(node), x.address, zero.address, out.address);
    return out;
  }

  /** outᵢ = xᵢ + Aᵢ Σⱼ wᵢⱼ xⱼ. `out` is not x. */
  round(out: Block, a: Operators, w: SparseRows, x: Block): void {
    this.#backend.round(
      a.nodes,
      a.width,
      a.outputs,
      a.addressOf(0),
      w.offsets.byteOffset,
      w.sources.byteOffset,
      w.weights.byteOffset,
      x.address,
      out.address,
      a.workspace,
    );
  }

  #multiply(sum: Block, a: Block, b: Block, scale: number, upperOnly: boolean): void {
    beat();
    this.#backend.multiply(
      a.rows,
      b.columns,
      a.columns,
      scale,
      a.address,
      a.rowStep,
      a.columnStep,
      b.address,
      b.rowStep,
      b.columnStep,
      sum.address,
      sum.rowStep,
      Number(upperOnly),
      this.#workspace,
    );
  }
}
