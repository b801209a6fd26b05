// The built-in losses and their derivatives, for two rows at a time. `../backend.ts` says what `lossTerms` does.
import { exp } from './activations';
import { F64, integerAt, multiplyAdd } from './lanes';

// Numbered as in KERNEL_LOSSES and LOSS_TERMS.
const HUBER = 0;
const LOGISTIC = 1;
const VALUE = 0;
const SLOPE = 1;

// The two rows in hand: their first outputs, directions and targets, and the bytes from one output to the next.
let y: usize = 0;
let direction: usize = 0;
let yStep: usize = 0;
let firstTargets: usize = 0;
let secondTargets: usize = 0;
let targetStep: usize = 0;

function outputAt(m: usize): v128 {
  return v128.load(y + m * yStep);
}

function directionAt(m: usize): v128 {
  return v128.load(direction + m * yStep);
}

function targetAt(m: usize): v128 {
  return v128.load64_lane(secondTargets + m * targetStep, v128.load64_zero(firstTargets + m * targetStep), 1);
}

function put(m: usize, weight: v128, term: v128): void {
  v128.store(y + m * yStep, f64x2.mul(weight, term));
}

function logOfOnePlus(u: v128): v128 {
  return f64x2(Math.log1p(f64x2.extract_lane(u, 0)), Math.log1p(f64x2.extract_lane(u, 1)));
}

function huberTerms(outputs: usize, term: i32, weight: v128, delta: f64): void {
  let sum = f64x2.splat(0);
  for (let m: usize = 0; m < outputs; m++) {
    const error = f64x2.sub(outputAt(m), targetAt(m));
    const clipped = f64x2.pmax(f64x2.pmin(error, f64x2.splat(delta)), f64x2.splat(-delta));
    if (term === VALUE) sum = multiplyAdd(sum, clipped, multiplyAdd(error, clipped, f64x2.splat(-0.5)));
    else put(m, weight, term === SLOPE ? clipped : v128.and(directionAt(m), f64x2.eq(clipped, error)));
  }
  if (term === VALUE) put(0, weight, sum);
}

function logisticTerms(term: i32, weight: v128): void {
  const zero = f64x2.splat(0);
  const one = f64x2.splat(1);
  const sign = targetAt(0);
  const margin = f64x2.mul(sign, outputAt(0));
  const odds = exp(f64x2.neg(f64x2.abs(margin)));
  const total = f64x2.add(one, odds);
  if (term === VALUE) put(0, weight, f64x2.sub(logOfOnePlus(odds), f64x2.pmin(margin, zero)));
  else if (term === SLOPE) {
    const missed = f64x2.div(v128.bitselect(one, odds, f64x2.lt(margin, zero)), total);
    put(0, weight, f64x2.mul(f64x2.neg(sign), missed));
  } else put(0, weight, f64x2.div(f64x2.mul(odds, directionAt(0)), f64x2.mul(total, total)));
}

function softmaxTerms(outputs: usize, term: i32, weight: v128): void {
  const zero = f64x2.splat(0);
  const one = f64x2.splat(1);
  let largest = outputAt(0);
  for (let m: usize = 1; m < outputs; m++) largest = f64x2.pmax(largest, outputAt(m));
  let total = zero;
  let own = zero;
  let mean = zero;
  for (let m: usize = 0; m < outputs; m++) {
    const gap = f64x2.sub(outputAt(m), largest);
    const odds = exp(gap);
    total = f64x2.add(total, odds);
    put(m, one, odds);
    if (term === VALUE) own = f64x2.add(own, v128.and(gap, f64x2.gt(targetAt(m), zero)));
    else if (term !== SLOPE) mean = multiplyAdd(mean, odds, directionAt(m));
  }
  if (term === VALUE) {
    put(0, weight, f64x2.sub(logOfOnePlus(f64x2.sub(total, one)), own));
    return;
  }
  const share = f64x2.div(one, total);
  for (let m: usize = 0; m < outputs; m++) {
    const chance = f64x2.mul(share, outputAt(m));
    if (term === SLOPE) put(m, weight, f64x2.sub(chance, v128.and(one, f64x2.gt(targetAt(m), zero))));
    else put(m, weight, f64x2.mul(chance, f64x2.sub(directionAt(m), f64x2.mul(share, mean))));
  }
}

export function lossTerms(
  count: usize,
  picks: usize,
  outputs: usize,
  targets: usize,
  targetRow: usize,
  firstY: usize,
  yRow: usize,
  firstDirection: usize,
  loss: i32,
  delta: f64,
  term: i32,
  scale: f64,
): void {
  yStep = yRow * F64;
  targetStep = targetRow * F64;
  for (let top: usize = 0; top < count; top += 2) {
    y = firstY + top * F64;
    direction = firstDirection + top * F64;
    firstTargets = targets + integerAt(picks, top) * F64;
    secondTargets = targets + integerAt(picks, min(top + 1, count - 1)) * F64;
    const weight = f64x2.mul(f64x2.splat(scale), targetAt(outputs));
    if (loss === HUBER) huberTerms(outputs, term, weight, delta);
    else if (loss === LOGISTIC) logisticTerms(term, weight);
    else softmaxTerms(outputs, term, weight);
  }
}
