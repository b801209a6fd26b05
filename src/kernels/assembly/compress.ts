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

export function patches(
  side: usize,
  patchSide: usize,
  image: usize,
  offsets: usize,
  sources: usize,
  weights: usize,
): void {
  let terms: u32 = 0;
  for (let top: usize = 0; top + patchSide <= side; top++) {
    for (let left: usize = 0; left + patchSide <= side; left++) {
      let line = image + (top * side + left) * F64;
      for (let first: usize = 0; first < patchSide * patchSide; first += patchSide, line += side * F64) {
        for (let j: usize = 0; j < patchSide; j++) {
          // Always writing, and sometimes advancing, beats a branch that cannot be predicted.
          const bits = load<u64>(line + j * F64);
          store<u32>(sources + terms * sizeof<u32>(), first + j);
          store<u64>(weights + terms * F64, bits);
          terms += u32(bits !== 0);
        }
      }
      offsets += sizeof<u32>();
      store<u32>(offsets, terms);
    }
  }
}
