/** A message whose numbers lie in several pieces, such as the rows of a triangle. */
export type Parcel = readonly Float64Array[];

export function parcelLength(parcel: Parcel): number {
  return parcel.reduce((sum, piece) => sum + piece.length, 0);
}

export function packParcel(parcel: Parcel, buffer: Float64Array): void {
  forEachPiece(parcel, (piece, start) => buffer.set(piece, start));
}

export function unpackParcel(buffer: Float64Array, parcel: Parcel): void {
  forEachPiece(parcel, (piece, start) => piece.set(buffer.subarray(start, start + piece.length)));
}

export function addToPacked(parcel: Parcel, buffer: Float64Array): void {
  forEachPiece(parcel, (piece, start) => {
    for (let i = 0; i < piece.length; i++) buffer[start + i] += piece[i];
  });
}

export function addFromPacked(buffer: Float64Array, parcel: Parcel): void {
  forEachPiece(parcel, (piece, start) => {
    for (let i = 0; i < piece.length; i++) piece[i] += buffer[start + i];
  });
}

function forEachPiece(parcel: Parcel, visit: (piece: Float64Array, start: number) => void): void {
  let start = 0;
  for (const piece of parcel) {
    visit(piece, start);
    start += piece.length;
  }
}
