import { sequence } from '../arrays.js';
import type { Table } from '../data/table.js';
import type { Block } from '../kernels/block.js';
import type { Kernels } from '../kernels/kernels.js';
import { SparseRows } from '../kernels/sparse.js';
import type { Layers } from './architecture.js';
import { convolutionShape, FILTER_SIDE, WINDOW_SIDE, WINDOW_STRIDE } from './convolution-shape.js';
import type { InputEncoder } from './encode.js';

/** Filters that meet an image together: as many as the kernels keep in registers. */
const PANEL = 56;

/** Filters, ReLU and the means over windows. Unit f · windows² + w is filter f's mean over window w. */
export class Convolution {
  readonly #kernels: Kernels;
  readonly #encoder: InputEncoder;
  readonly #scale: Float64Array;
  readonly #image: Block;
  readonly #patches: SparseRows;
  /** For each place, its share in each window that covers it. */
  readonly #shares: SparseRows;
  /** Each panel has a column for each of its filters. */
  readonly #panels: Block[] = [];
  readonly #means: Block;

  constructor(
    kernels: Kernels,
    { input, hidden }: Required<Pick<Layers, 'input' | 'hidden'>>,
    encoder: InputEncoder,
  ) {
    const { memory } = kernels;
    const { places, windows, filters } = convolutionShape(input.scale.length, hidden.bias.length);
    const taps = FILTER_SIDE ** 2;
    this.#kernels = kernels;
    this.#encoder = encoder;
    this.#scale = input.scale;
    this.#image = memory.block(1, input.scale.length);
    this.#patches = new SparseRows(memory, places ** 2, places ** 2 * taps);
    this.#means = memory.block(windows ** 2, PANEL);
    for (let first = 0; first < filters; first += PANEL) {
      const panel = memory.block(taps, Math.min(PANEL, filters - first));
      panel.transposed.load(hidden.weight, first * taps);
      this.#panels.push(panel);
    }

    this.#shares = new SparseRows(memory, places ** 2, (windows * WINDOW_SIDE) ** 2);
    const windowsOver = (place: number): Int32Array =>
      sequence(windows).filter((window) => {
        const offset = place - window * WINDOW_STRIDE;
        return offset >= 0 && offset < WINDOW_SIDE;
      });
    const over = Array.from({ length: places }, (_, place) => windowsOver(place));
    for (const rows of over) {
      for (const columns of over) {
        for (const row of rows)
          for (const column of columns) this.#shares.add(row * windows + column, 1 / WINDOW_SIDE ** 2);
        this.#shares.endRow();
      }
    }
  }

  /** Fills a row of z for each of the given rows. */
  weigh(z: Block, table: Table, rows: Int32Array): void {
    const kernels = this.#kernels;
    const pixels = this.#image.row(0);
    rows.forEach((row, i) => {
      this.#encoder.write(table, row, pixels, 0);
      for (let pixel = 0; pixel < pixels.length; pixel++) pixels[pixel] /= this.#scale[pixel];
      // Most of a patch is usually blank, so patches are sparse rows and the filters are what they mix.
      kernels.patches(this.#patches, this.#image, FILTER_SIDE);
      let units = z.row(i);
      for (const panel of this.#panels) {
        const means = this.#means.reshaped(this.#means.rows, panel.columns, panel.rowStep);
        means.values.fill(0);
        kernels.pool(means, this.#shares, this.#patches, panel);
        units = takeColumns(means, units);
      }
    });
  }
}

/** Copies column after column into `units`, while there is room, and returns the room left. */
function takeColumns(means: Block, units: Float64Array): Float64Array {
  const { numbers } = means.memory;
  const { rows, columns, rowStep, start } = means;
  let unit = 0;
  for (let column = 0; column < columns; column++) {
    const end = Math.min(units.length, unit + rows);
    for (let from = start + column; unit < end; from += rowStep) units[unit++] = numbers[from];
  }
  return units.subarray(unit);
}
