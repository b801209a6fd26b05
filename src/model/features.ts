import type { Table } from '../data/table.js';
import type { Block } from '../kernels/block.js';
import type { Kernels } from '../kernels/kernels.js';
import type { Architecture } from './architecture.js';
import { Convolution } from './convolution.js';
import { InputEncoder } from './encode.js';
import { Projection } from './projection.js';

/** The hidden layer on one thread's kernels. */
export class Features {
  /** The number of hidden units, L. */
  readonly size: number;
  /** The number of outputs, M. */
  readonly outputs: number;
  /** This does all of the layer's work except its bias and activation. */
  readonly firstStage: Projection | Convolution;
  readonly #bias: Block;

  constructor(
    readonly kernels: Kernels,
    readonly architecture: Architecture,
  ) {
    const { input, hidden, output } = architecture;
    this.size = hidden.bias.length;
    this.outputs = output.scale.length;
    const Stage = hidden.activation === 'conv' ? Convolution : Projection;
    this.firstStage = new Stage(kernels, architecture, new InputEncoder(input));
    this.#bias = kernels.memory.block(1, this.size).load(hidden.bias);
  }

  /** H for the given rows, newly allocated. */
  of(table: Table, rows: Int32Array): Block {
    return this.activate(this.weightedSums(table, rows));
  }

  /** Returns the layer's values before bias and activation, newly allocated. */
  weightedSums(table: Table, rows: Int32Array): Block {
    const z = this.kernels.memory.block(rows.length, this.size);
    this.firstStage.weigh(z, table, rows);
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
}
