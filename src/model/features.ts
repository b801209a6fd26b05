import { type InputTable, isSparse } from '../data/table.js';
import type { Block } from '../kernels/block.js';
import type { Kernels } from '../kernels/kernels.js';
import { type Architecture, unitsOf } from './architecture.js';
import { Convolution } from './convolution.js';
import { InputEncoder } from './encode.js';
import { LinearInputs } from './linear.js';
import { Projection } from './projection.js';
import { centre, toUnitRows, type WhiteningBlocks, whiten } from './unit-rows.js';

/** The map h(x) on one thread's kernels: the hidden layer, or the inputs themselves where there is none. */
export class Features {
  /** The length of h(x), L. */
  readonly size: number;
  /** The number of outputs, M. */
  readonly outputs: number;
  /** This does all of the layer's work except its bias and activation. */
  readonly firstStage: Projection | Convolution | LinearInputs;
  /** A private solver sets this once the nodes have found it. */
  whitening?: WhiteningBlocks;
  readonly #bias: Block;

  constructor(
    readonly kernels: Kernels,
    readonly architecture: Architecture,
  ) {
    const { input, hidden, output, whitening } = architecture;
    this.size = unitsOf(architecture);
    this.outputs = output.scale.length;
    const encoder = new InputEncoder(input);
    const Stage = hidden?.activation === 'conv' ? Convolution : Projection;
    this.firstStage = hidden
      ? new Stage(kernels, { input, hidden }, encoder)
      : new LinearInputs(architecture, encoder);
    this.#bias = kernels.memory.block(1, hidden?.bias.length ?? 0).load(hidden?.bias ?? []);
    this.whitening = whitening && {
      mean: kernels.memory.block(1, this.size).load(whitening.mean),
      matrix: kernels.memory.block(this.size, this.size).load(whitening.matrix),
    };
  }

  /** H for the given rows, newly allocated. */
  of(table: InputTable, rows: Int32Array): Block {
    const h = this.activate(this.weightedSums(table, rows));
    const { kernels, architecture, whitening } = this;
    if (architecture.unitRows) toUnitRows(h);
    return whitening ? whiten(kernels, centre(h, whitening.mean), whitening.matrix) : h;
  }

  /** Returns the layer's values before bias and activation, newly allocated. */
  weightedSums(table: InputTable, rows: Int32Array): Block {
    const z = this.kernels.memory.block(rows.length, this.size);
    // Only a linear model keeps its rows sparse.
    if (isSparse(table)) (this.firstStage as LinearInputs).spread(z, table, rows);
    else this.firstStage.weigh(z, table, rows);
    return z;
  }

  /** z ← g(z + bias), in place. */
  activate(z: Block): Block {
    const activation = this.architecture.hidden?.activation;
    if (!activation) return z;
    this.kernels.activate(activation, z, this.#bias);
    // Then h(x)·h(y) tends to the Gaussian kernel as L grows.
    if (activation === 'fourier') this.kernels.combine(z, Math.sqrt(2 / this.size), z);
    return z;
  }
}
