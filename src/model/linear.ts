import type { SparseTable, Table } from '../data/table.js';
import type { Block } from '../kernels/block.js';
import type { Architecture, Layers } from './architecture.js';
import type { InputEncoder } from './encode.js';

/** What stands for the hidden layer under `--hidden 0`: h(x) = (x, 1), or x alone without an intercept. */
export class LinearInputs {
  readonly #encoder: InputEncoder;
  readonly #scale: Float64Array;
  readonly #hasIntercept: boolean;

  constructor({ input, intercept = false }: Architecture, encoder: InputEncoder) {
    this.#encoder = encoder;
    this.#scale = input.scale;
    this.#hasIntercept = intercept;
  }

  /** Fills a zeroed row of h for each of the given rows. */
  weigh(h: Block, table: Table, rows: Int32Array): void {
    const { numbers } = h.memory;
    const scale = this.#scale;
    for (let i = 0, start = h.start; i < rows.length; i++, start += h.rowStep) {
      this.#encoder.write(table, rows[i], numbers, start);
      for (let input = 0; input < scale.length; input++) numbers[start + input] /= scale[input];
      if (this.#hasIntercept) numbers[start + scale.length] = 1;
    }
  }

  /** The same for sparse rows, which are never scaled. */
  spread(h: Block, { offsets, indices, values, columns }: SparseTable, rows: Int32Array): void {
    rows.forEach((row, i) => {
      for (let k = offsets[row]; k < offsets[row + 1]; k++) h.set(i, indices[k], values[k]);
      if (this.#hasIntercept) h.set(i, columns, 1);
    });
  }
}

/** The same model with a weight for each input and no more: the intercept, β's last row, joins the outputs' shift. */
export function withInterceptInShift(
  { intercept, classWeights: _weights, ...layers }: Architecture,
  beta: Float64Array,
): [Layers, Float64Array] {
  if (!intercept) return [layers, beta];
  // The 1 is scaled with the rest of its row, and so is no constant.
  if (layers.unitRows) return [{ ...layers, intercept }, beta];
  const { shift, scale } = layers.output;
  const last = beta.length - scale.length;
  const output = { ...layers.output, shift: shift.map((by, m) => by + scale[m] * beta[last + m]) };
  return [{ ...layers, output }, beta.slice(0, last)];
}
