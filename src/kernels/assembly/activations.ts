import { F64, multiplyAdd, PAIR } from './lanes';

// Numbered as in ACTIVATIONS of ../backend.ts.
const SIGMOID = 0;
const GAUSSIAN = 1;
const TANH = 2;
const RELU = 3;
const FOURIER = 4;

/** e⁻²³⁰ is 1e-100. Anything smaller becomes 0, so that later products stay clear of slow subnormals. */
const EXP_RANGE: f64 = 230;
/** Adding this rounds to a whole number, and leaves that number in the low bits. */
const ROUNDER: f64 = 6755399441055744;
// ln 2 in two parts; the first has few enough bits that whole multiples of it are exact.
const LN2_HIGH: f64 = 0.6931471803691238;
const LN2_LOW: f64 = 1.9082149292705877e-10;

/** a + b·x */
function line(a: f64, b: f64, x: v128): v128 {
  return multiplyAdd(f64x2.splat(a), f64x2.splat(b), x);
}

/** eˣ = 2ⁿ · eʳ with |r| ≤ ½ ln 2, where Taylor's series to r¹³ is exact to rounding. */
export function exp(x: v128): v128 {
  const capped = f64x2.pmin(x, f64x2.splat(EXP_RANGE));
  const shifted = line(ROUNDER, Math.LOG2E, capped);
  const n = f64x2.sub(shifted, f64x2.splat(ROUNDER));
  const r = multiplyAdd(multiplyAdd(capped, n, f64x2.splat(-LN2_HIGH)), n, f64x2.splat(-LN2_LOW));
  // Terms are summed in pairs, since one long chain of products would leave the processor idle.
  const r2 = f64x2.mul(r, r);
  let series = line(1.0 / 479001600, 1.0 / 6227020800, r);
  series = multiplyAdd(line(1.0 / 3628800, 1.0 / 39916800, r), series, r2);
  series = multiplyAdd(line(1.0 / 40320, 1.0 / 362880, r), series, r2);
  series = multiplyAdd(line(1.0 / 720, 1.0 / 5040, r), series, r2);
  series = multiplyAdd(line(1.0 / 24, 1.0 / 120, r), series, r2);
  series = multiplyAdd(line(1.0 / 2, 1.0 / 6, r), series, r2);
  series = f64x2.add(f64x2.splat(1), multiplyAdd(r, series, r2));
  const scaled = i64x2.add(series, i64x2.shl(shifted, 52));
  return v128.andnot(scaled, f64x2.lt(x, f64x2.splat(-EXP_RANGE)));
}

function sigmoid(z: v128): v128 {
  const one = f64x2.splat(1);
  const value = f64x2.div(one, f64x2.add(one, exp(f64x2.neg(z))));
  return v128.andnot(value, f64x2.lt(z, f64x2.splat(-EXP_RANGE)));
}

/** cos z = sin r, with r = π/2 − |z| once z is within half a turn of 0; then Taylor's series to r²¹. */
function cos(z: v128): v128 {
  const turns = f64x2.mul(z, f64x2.splat(0.5 / Math.PI));
  const r = line(Math.PI / 2, -2 * Math.PI, f64x2.abs(f64x2.sub(turns, f64x2.nearest(turns))));
  const r2 = f64x2.mul(r, r);
  let series = f64x2.splat(1);
  for (let power = 21; power > 1; power -= 2)
    series = line(1, -1.0 / (power * (power - 1)), f64x2.mul(series, r2));
  return f64x2.mul(series, r);
}

function activation(kind: i32, z: v128): v128 {
  if (kind === SIGMOID) return sigmoid(z);
  if (kind === GAUSSIAN) return exp(f64x2.neg(f64x2.mul(z, z)));
  if (kind === TANH) return line(-1, 2, sigmoid(f64x2.add(z, z)));
  if (kind === FOURIER) return cos(z);
  const positive = f64x2.pmax(z, f64x2.splat(0));
  return kind === RELU ? positive : f64x2.sqrt(positive);
}

export function activate(kind: i32, rows: usize, width: usize, x: usize, bias: usize): void {
  const rowBytes = width * F64;
  for (let row = x, end = x + rows * rowBytes; row < end; row += rowBytes) {
    for (let at: usize = 0; at < rowBytes; at += PAIR) {
      v128.store(row + at, activation(kind, f64x2.add(v128.load(row + at), v128.load(bias + at))));
    }
  }
}
