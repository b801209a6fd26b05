/** Bytes in a number. */
export const F64: usize = 8;
/** Bytes in a vector of two numbers. */
export const PAIR: usize = 16;

export function multiplyAdd(sum: v128, a: v128, b: v128): v128 {
  return f64x2.add(sum, f64x2.mul(a, b));
}

/** The sum of `a`'s two lanes beside the sum of `b`'s. */
export function laneSums(a: v128, b: v128): v128 {
  return f64x2.add(f64x2.shuffle(a, b, 0, 2), f64x2.shuffle(a, b, 1, 3));
}

export function integerAt(array: usize, place: usize): usize {
  return load<u32>(array + place * sizeof<u32>());
}
