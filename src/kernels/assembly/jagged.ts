// The product of `../jagged.ts`, whose groups have four rows.
import { F64, integerAt } from './lanes';

/** A class, as only methods can ask to be inlined. `areOnes` is a constant at each use, so its tests compile away. */
class Jagged {
  @inline
  static term(areOnes: bool, sources: usize, weights: usize, x: usize, k: usize): f64 {
    const value = load<f64>(x + integerAt(sources, k) * F64);
    return areOnes ? value : load<f64>(weights + k * F64) * value;
  }

  @inline
  static add(out: usize, row: usize, sum: f64): void {
    store<f64>(out + row * F64, load<f64>(out + row * F64) + sum);
  }

  @inline
  static addRows(
    areOnes: bool,
    rows: usize,
    heads: usize,
    sources: usize,
    weights: usize,
    x: usize,
    out: usize,
  ): void {
    for (let head: usize = 0, k: usize = 0; head < 2 * rows; head += 8) {
      let sum0: f64 = 0;
      let sum1: f64 = 0;
      let sum2: f64 = 0;
      let sum3: f64 = 0;
      let step: usize = 0;
      for (const shortest = integerAt(heads, head + 7); step < shortest; step++, k += 4) {
        sum0 += Jagged.term(areOnes, sources, weights, x, k);
        sum1 += Jagged.term(areOnes, sources, weights, x, k + 1);
        sum2 += Jagged.term(areOnes, sources, weights, x, k + 2);
        sum3 += Jagged.term(areOnes, sources, weights, x, k + 3);
      }
      for (const longest = integerAt(heads, head + 1); step < longest; step++) {
        sum0 += Jagged.term(areOnes, sources, weights, x, k++);
        if (step < integerAt(heads, head + 3)) sum1 += Jagged.term(areOnes, sources, weights, x, k++);
        if (step < integerAt(heads, head + 5)) sum2 += Jagged.term(areOnes, sources, weights, x, k++);
      }
      Jagged.add(out, integerAt(heads, head), sum0);
      Jagged.add(out, integerAt(heads, head + 2), sum1);
      Jagged.add(out, integerAt(heads, head + 4), sum2);
      Jagged.add(out, integerAt(heads, head + 6), sum3);
    }
  }
}

export function addJagged(
  rows: usize,
  heads: usize,
  sources: usize,
  weights: usize,
  x: usize,
  out: usize,
): void {
  if (weights === 0) Jagged.addRows(true, rows, heads, sources, weights, x, out);
  else Jagged.addRows(false, rows, heads, sources, weights, x, out);
}
