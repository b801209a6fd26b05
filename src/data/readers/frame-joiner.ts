import { shared } from '../../arrays.js';
import type { Frame } from '../frame.js';
import { endToEnd, type SparseTable } from '../table.js';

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
      features: last.features && endToEnd(this.#features),
    };
  }
}

export function joinFrames(frames: readonly Frame[]): Frame {
  const joiner = new FrameJoiner();
  const rows = frames.reduce((sum, frame) => sum + frame.rows, 0);
  for (const frame of frames) joiner.add(frame, rows);
  return joiner.frame;
}
