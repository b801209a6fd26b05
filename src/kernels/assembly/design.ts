// Products of β with chosen rows of a design matrix H. Dense terms are added in the order that `multiply` uses.
import { F64, integerAt, multiplyAdd, PAIR } from './lanes';

export function denseOutputs(
  count: usize,
  picks: usize,
  outputs: usize,
  beta: usize,
  betaRow: usize,
  y: usize,
  yRow: usize,
  h: usize,
  width: usize,
): void {
  const rowBytes = width * F64;
  // Four rows keep four sums under way. The last row stands in for any that are lacking.
  for (let top: usize = 0; top < count; top += 4) {
    const row0 = h + integerAt(picks, top) * rowBytes;
    const row1 = h + integerAt(picks, min(top + 1, count - 1)) * rowBytes;
    const row2 = h + integerAt(picks, min(top + 2, count - 1)) * rowBytes;
    const row3 = h + integerAt(picks, min(top + 3, count - 1)) * rowBytes;
    for (let m: usize = 0; m < outputs; m++) {
      const weights = beta + m * betaRow * F64;
      let sum0: f64 = 0;
      let sum1: f64 = 0;
      let sum2: f64 = 0;
      let sum3: f64 = 0;
      for (let at: usize = 0; at < rowBytes; at += F64) {
        const weight = load<f64>(weights + at);
        sum0 += weight * load<f64>(row0 + at);
        sum1 += weight * load<f64>(row1 + at);
        sum2 += weight * load<f64>(row2 + at);
        sum3 += weight * load<f64>(row3 + at);
      }
      const out = y + (m * yRow + top) * F64;
      store<f64>(out, sum0);
      if (top + 1 < count) store<f64>(out, sum1, F64);
      if (top + 2 < count) store<f64>(out, sum2, 2 * F64);
      if (top + 3 < count) store<f64>(out, sum3, 3 * F64);
    }
  }
}

export function addDenseRows(
  count: usize,
  picks: usize,
  outputs: usize,
  sum: usize,
  sumRow: usize,
  y: usize,
  yRow: usize,
  h: usize,
  width: usize,
): void {
  const rowBytes = width * F64;
  for (let at: usize = 0; at < rowBytes; at += 2 * PAIR) {
    for (let m: usize = 0; m < outputs; m++) {
      const factors = y + m * yRow * F64;
      let left = f64x2.splat(0);
      let right = left;
      for (let i: usize = 0; i < count; i++) {
        const entries = h + integerAt(picks, i) * rowBytes + at;
        const factor = v128.load64_splat(factors + i * F64);
        left = multiplyAdd(left, factor, v128.load(entries));
        right = multiplyAdd(right, factor, v128.load(entries, PAIR));
      }
      const out = sum + m * sumRow * F64 + at;
      v128.store(out, f64x2.add(v128.load(out), left));
      v128.store(out, f64x2.add(v128.load(out, PAIR), right), PAIR);
    }
  }
}

export function sparseOutputs(
  count: usize,
  picks: usize,
  outputs: usize,
  beta: usize,
  betaRow: usize,
  y: usize,
  yRow: usize,
  offsets: usize,
  sources: usize,
  weights: usize,
): void {
  for (let m: usize = 0; m < outputs; m++, beta += betaRow * F64, y += yRow * F64) {
    for (let i: usize = 0; i < count; i++) {
      const row = integerAt(picks, i);
      let sum: f64 = 0;
      for (let k = integerAt(offsets, row), end = integerAt(offsets, row + 1); k < end; k++)
        sum += load<f64>(weights + k * F64) * load<f64>(beta + integerAt(sources, k) * F64);
      store<f64>(y + i * F64, sum);
    }
  }
}

export function addSparseRows(
  count: usize,
  picks: usize,
  outputs: usize,
  sum: usize,
  sumRow: usize,
  y: usize,
  yRow: usize,
  offsets: usize,
  sources: usize,
  weights: usize,
): void {
  for (let m: usize = 0; m < outputs; m++, sum += sumRow * F64, y += yRow * F64) {
    for (let i: usize = 0; i < count; i++) {
      const row = integerAt(picks, i);
      const factor = load<f64>(y + i * F64);
      for (let k = integerAt(offsets, row), end = integerAt(offsets, row + 1); k < end; k++) {
        const out = sum + integerAt(sources, k) * F64;
        store<f64>(out, load<f64>(out) + factor * load<f64>(weights + k * F64));
      }
    }
  }
}

export function addSparseGram(
  rows: usize,
  offsets: usize,
  sources: usize,
  weights: usize,
  factors: usize,
  sum: usize,
  sumRow: usize,
  upperOnly: bool,
): void {
  for (let row: usize = 0; row < rows; row++) {
    const start = integerAt(offsets, row);
    for (let i = start, end = integerAt(offsets, row + 1); i < end; i++) {
      const factor = load<f64>(factors + row * F64) * load<f64>(weights + i * F64);
      const line = sum + integerAt(sources, i) * sumRow * F64;
      for (let j = upperOnly ? i : start; j < end; j++) {
        const out = line + integerAt(sources, j) * F64;
        store<f64>(out, load<f64>(out) + factor * load<f64>(weights + j * F64));
      }
    }
  }
}
