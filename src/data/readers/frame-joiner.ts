import { joined, shared } from '../../arrays.js';
import type { Frame } from '../frame.js';
import type { SparseTable } from '../table.js';

/** Joins the frames of one stream end to end, in shared memory. It copies each as it comes, so none need be kept. */
export class FrameJoiner {
  rows = 0;
  #last?: Frame;
  #values: Float64Array = new Float64Array();
  #lines: Int32Array = new Int32Array();
  readonly #features: SparseTable[] = [];

  /** Room for `expectedRows` costs nothing until it is used, and saves moving the rows as they grow. */
  add(frame: Frame, expectedRows = 0): void {
    const { rows, columns, values, lines, features } = frame;
    const top = this.rows;
    this.rows += rows;
    this.#last = frame;
    if (!lines) return;
    if (this.rows > this.#lines.length) {
      const room = Math.max(this.rows, 2 * top, expectedRows);
      const [oldValues, oldLines] = [this.#values, this.#lines];
      this.#values = shared(Float64Array, room * columns);
      this.#values.set(oldValues.subarray(0, top * columns));
      this.#lines = shared(Int32Array, room);
      this.#lines.set(oldLines.subarray(0, top));
    }
    this.#values.set(values, top * columns);
    this.#lines.set(lines, top);
    if (features) this.#features.push(features);
  }

  get frame(): Frame {
    const [last, rows] = [this.#last as Frame, this.rows];
    if (!last.lines) return last;
    return {
      ...last,
      rows,
      values: this.#values.subarray(0, rows * last.columns),
      lines: this.#lines.subarray(0, rows),
      features: last.features && joinSparse(this.#features),
    };
  }
}

export function joinFrames(frames: readonly Frame[]): Frame {
  const joiner = new FrameJoiner();
  const rows = frames.reduce((sum, frame) => sum + frame.rows, 0);
  for (const frame of frames) joiner.add(frame, rows);
  return joiner.frame;
}

function joinSparse(parts: readonly SparseTable[]): SparseTable {
  const rows = parts.reduce((sum, part) => sum + part.rows, 0);
  const offsets = shared(Int32Array, rows + 1);
  let row = 0;
  for (const part of parts) {
    const start = offsets[row];
    for (let i = 1; i <= part.rows; i++) offsets[++row] = start + part.offsets[i];
  }
  const indices = joined(parts.map((part) => part.indices));
  const values = joined(parts.map((part) => part.values));
  return { rows, columns: parts[parts.length - 1].columns, offsets, indices, values };
}
