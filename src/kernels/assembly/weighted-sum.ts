import { F64, multiplyAdd, PAIR } from './lanes';

/** out = Σ weight · (row of x), over one row of a sparse matrix. A class, as only methods can ask to be inlined. */
export class WeightedSum {
  /** `width` is any multiple of 4. */
  @inline
  static row(
    width: usize,
    sources: usize,
    weights: usize,
    terms: usize,
    x: usize,
    xRow: usize,
    out: usize,
  ): void {
    for (; width >= 16; width -= 16) {
      WeightedSum.panel(16, sources, weights, terms, x, xRow, out);
      x += 16 * F64;
      out += 16 * F64;
    }
    if (width === 12) WeightedSum.panel(12, sources, weights, terms, x, xRow, out);
    else if (width === 8) WeightedSum.panel(8, sources, weights, terms, x, xRow, out);
    else if (width === 4) WeightedSum.panel(4, sources, weights, terms, x, xRow, out);
  }

  /** Keeps up to 16 sums in registers. `width` is a constant at each use, so its tests compile away. */
  @inline
  static panel(
    width: i32,
    sources: usize,
    weights: usize,
    terms: usize,
    x: usize,
    xRow: usize,
    out: usize,
  ): void {
    const zero = f64x2.splat(0);
    let sum0 = zero;
    let sum1 = zero;
    let sum2 = zero;
    let sum3 = zero;
    let sum4 = zero;
    let sum5 = zero;
    let sum6 = zero;
    let sum7 = zero;
    for (let term: usize = 0; term < terms; term++) {
      const row = x + load<u32>(sources + term * sizeof<u32>()) * xRow;
      const weight = v128.load64_splat(weights + term * F64);
      sum0 = multiplyAdd(sum0, weight, v128.load(row));
      sum1 = multiplyAdd(sum1, weight, v128.load(row, PAIR));
      if (width > 4) {
        sum2 = multiplyAdd(sum2, weight, v128.load(row, 2 * PAIR));
        sum3 = multiplyAdd(sum3, weight, v128.load(row, 3 * PAIR));
      }
      if (width > 8) {
        sum4 = multiplyAdd(sum4, weight, v128.load(row, 4 * PAIR));
        sum5 = multiplyAdd(sum5, weight, v128.load(row, 5 * PAIR));
      }
      if (width > 12) {
        sum6 = multiplyAdd(sum6, weight, v128.load(row, 6 * PAIR));
        sum7 = multiplyAdd(sum7, weight, v128.load(row, 7 * PAIR));
      }
    }
    storeQuad(out, sum0, sum1);
    if (width > 4) storeQuad(out + 2 * PAIR, sum2, sum3);
    if (width > 8) storeQuad(out + 4 * PAIR, sum4, sum5);
    if (width > 12) storeQuad(out + 6 * PAIR, sum6, sum7);
  }
}

function storeQuad(to: usize, left: v128, right: v128): void {
  v128.store(to, left);
  v128.store(to, right, PAIR);
}
