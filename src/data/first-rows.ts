import type { Frame } from './frame.js';
import { rowsOf } from './table.js';

/** Cuts a frame down to its first `most` rows. */
export function firstRows(frame: Frame, most: number): Frame {
  const rows = Math.min(most, frame.rows);
  const { pixels, features } = frame;
  const indices = features?.indices.subarray(0, features.offsets[rows]) ?? new Int32Array();
  return {
    ...frame,
    ...rowsOf(frame, 0, rows),
    lines: frame.lines?.subarray(0, rows),
    pixels: pixels && rowsOf(pixels, 0, rows),
    features: features && {
      ...features,
      rows,
      indices,
      columns: indices.reduce((end, index) => Math.max(end, index + 1), 0),
    },
  };
}

/** A view of the rows of a table or a LIBSVM file from `top` up to `end`, or to their own end. */
export function sliceFrame(frame: Frame, top: number, end: number): Frame {
  const { lines, features } = frame;
  const table = rowsOf(frame, top, Math.min(end, frame.rows));
  return {
    ...frame,
    ...table,
    lines: lines?.subarray(top, end),
    features: features && { ...features, rows: table.rows, offsets: features.offsets.subarray(top, end + 1) },
  };
}
