/** An IDX file, of unsigned bytes unless `type` says otherwise. */
export function idxBytes(shape, data, type = 8) {
  const sizes = Buffer.from(Uint32Array.from(shape).buffer).swap32();
  return Buffer.concat([Buffer.of(0, 0, type, shape.length), sizes, Buffer.from(data)]);
}
