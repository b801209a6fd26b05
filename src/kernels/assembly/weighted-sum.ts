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
    // Panels of 7 pairs go in twos, so that an even number of pairs is left.
    const end = width * F64;
    const whole = end - (end % (14 * PAIR));
    let at: usize = 0;
    while (at < whole) at += WeightedSum.panel(7, sources, weights, terms, x + at, xRow, out + at);
    while (end - at >= 6 * PAIR && end - at !== 8 * PAIR) {
      at += WeightedSum.panel(6, sources, weights, terms, x + at, xRow, out + at);
    }
    while (end - at >= 4 * PAIR) at += WeightedSum.panel(4, sources, weights, terms, x + at, xRow, out + at);
    if (at < end) WeightedSum.panel(2, sources, weights, terms, x + at, xRow, out + at);
  }

  /**
   * Keeps up to seven pairs of sums in registers; with their operands, an eighth would spill. `pairs` is
   * a constant at each use, so its tests compile away. Returns the bytes written.
   */
  @inline
  static panel(
    pairs: i32,
    sources: usize,
    weights: usize,
    terms: usize,
    x: usize,
    xRow: usize,
    out: usize,
  ): usize {
    const zero = f64x2.splat(0);
    let sum0 = zero;
    let sum1 = zero;
    let sum2 = zero;
    let sum3 = zero;
    let sum4 = zero;
    let sum5 = zero;
    let sum6 = zero;
    for (const end = weights + terms * F64; weights < end; weights += F64) {
      const row = x + load<u32>(sources) * xRow;
      const weight = v128.load64_splat(weights);
      sum0 = multiplyAdd(sum0, weight, v128.load(row));
      sum1 = multiplyAdd(sum1, weight, v128.load(row, PAIR));
      if (pairs > 2) sum2 = multiplyAdd(sum2, weight, v128.load(row, 2 * PAIR));
      if (pairs > 3) sum3 = multiplyAdd(sum3, weight, v128.load(row, 3 * PAIR));
      if (pairs > 4) sum4 = multiplyAdd(sum4, weight, v128.load(row, 4 * PAIR));
      if (pairs > 5) sum5 = multiplyAdd(sum5, weight, v128.load(row, 5 * PAIR));
      if (pairs > 6) sum6 = multiplyAdd(sum6, weight, v128.load(row, 6 * PAIR));
      sources += sizeof<u32>();
    }
    v128.store(out, sum0);
    v128.store(out, sum1, PAIR);
    if (pairs > 2) v128.store(out, sum2, 2 * PAIR);
    if (pairs > 3) v128.store(out, sum3, 3 * PAIR);
    if (pairs > 4) v128.store(out, sum4, 4 * PAIR);
    if (pairs > 5) v128.store(out, sum5, 5 * PAIR);
    if (pairs > 6) v128.store(out, sum6, 6 * PAIR);
    return pairs * PAIR;
  }
}
