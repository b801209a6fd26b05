/** A message whose numbers lie in several pieces, such as the rows of a triangle. */
export type Segments = readonly Float64Array[];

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
