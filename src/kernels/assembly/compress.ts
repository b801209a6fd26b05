import { F64 } from './lanes';

export function compress(
  rows: usize,
  width: usize,
  bytes: usize,
  offsets: usize,
  sources: usize,
  weights: usize,
): void {
  let terms: u32 = 0;
  for (let row: usize = 1; row <= rows; row++) {
    for (let left: u32 = 0; left < width; left += 32) {
      let nonZero = nonZeroBits(bytes + left) | (nonZeroBits(bytes + left + 16) << 16);
      for (; nonZero !== 0; nonZero &= nonZero - 1) {
        const column = left + ctz(nonZero);
        store<u32>(sources + terms * sizeof<u32>(), column);
        store<f64>(weights + terms * F64, load<u8>(bytes + column) as i32 as f64);
        terms++;
      }
    }
    store<u32>(offsets + row * sizeof<u32>(), terms);
    bytes += width;
  }
}

function nonZeroBits(sixteenBytes: usize): u32 {
  return i8x16.bitmask(i8x16.eq(v128.load(sixteenBytes), i8x16.splat(0))) ^ 0xffff;
}
