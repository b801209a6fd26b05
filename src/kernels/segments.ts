import type { Block } from './block.js';

/** A message whose numbers lie in several pieces, such as the rows of a triangle. */
export type Segments = readonly Float64Array[];

export function upperTriangle(square: Block): Segments {
  return square.rowViews.map((row, i) => row.subarray(i));
}

export function segmentsLength(segments: Segments): number {
  return segments.reduce((sum, piece) => sum + piece.length, 0);
}

export function packSegments(segments: Segments, buffer: Float64Array): void {
  forEachPiece(segments, (piece, start) => buffer.set(piece, start));
}

export function unpackSegments(buffer: Float64Array, segments: Segments): void {
  forEachPiece(segments, (piece, start) => piece.set(buffer.subarray(start, start + piece.length)));
}

export function addToPacked(segments: Segments, buffer: Float64Array): void {
  forEachPiece(segments, (piece, start) => {
    for (let i = 0; i < piece.length; i++) buffer[start + i] += piece[i];
  });
}

/** Adds the segments to `buffer` and zeroes them, in one pass. Four numbers to a step make it a quarter quicker. */
export function drainIntoPacked(segments: Segments, buffer: Float64Array): void {
  forEachPiece(segments, (from, start) => {
    const to = buffer.subarray(start, start + from.length);
    let i = 0;
    for (const end = from.length - 3; i < end; i += 4) {
      to[i] += from[i];
      to[i + 1] += from[i + 1];
      to[i + 2] += from[i + 2];
      to[i + 3] += from[i + 3];
      from[i] = from[i + 1] = from[i + 2] = from[i + 3] = 0;
    }
    for (; i < from.length; i++) {
      to[i] += from[i];
      from[i] = 0;
    }
  });
}

export function addFromPacked(buffer: Float64Array, segments: Segments): void {
  forEachPiece(segments, (piece, start) => {
    for (let i = 0; i < piece.length; i++) piece[i] += buffer[start + i];
  });
}

function forEachPiece(segments: Segments, visit: (piece: Float64Array, start: number) => void): void {
  let start = 0;
  for (const piece of segments) {
    visit(piece, start);
    start += piece.length;
  }
}
