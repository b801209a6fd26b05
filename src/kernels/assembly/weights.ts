// DFOG's weights under a penalty. L2 and L1 are applied lazily, so that a step costs only as much as its
// rows' non-zeros: L2 as a common factor, and L1 as a running total of shrinkage that a weight pays when used.
import { F64 } from './lanes';

// Numbered as in PENALTIES of ../../solvers/dfog/penalties.ts.
const L2 = 0;
const L1 = 1;

/** The KL penalty keeps weights above this. */
const FLOOR: f64 = 1e-12;
/** A common factor this small is folded into the weights, long before it underflows. */
const SMALLEST_SCALE: f64 = 1e-30;

let penalty = L2;
let prior: f64 = 0;
/** Once settled, a weight is `scale` times its stored entry. */
export let scale: f64 = 1;
let shrinkage: f64 = 0;
let stored: usize = 0;
let paid: usize = 0;
let count: usize = 0;

export function setPenalty(kind: i32, p: f64): void {
  penalty = kind;
  prior = p;
}

export function setWeights(howMany: usize, storedAt: usize, paidAt: usize): void {
  count = howMany;
  stored = storedAt;
  paid = paidAt;
}

export function owedScale(): f64 {
  return scale;
}

export function owedShrinkage(): f64 {
  return shrinkage;
}

export function setOwed(factor: f64, total: f64): void {
  scale = factor;
  shrinkage = total;
}

/** Changes nothing, so that observing a run cannot change its bits. */
export function weightOf(input: usize): f64 {
  const entry = load<f64>(stored + input * F64);
  if (penalty === L2) return scale * entry;
  if (penalty !== L1) return max(FLOOR, entry);
  const owed = shrinkage - load<f64>(paid + input * F64);
  return copysign(max(0, abs(entry) - owed), entry);
}

/** Applies the pending penalty to a weight's stored entry, as `subtract` requires, and returns the weight. */
export function settle(input: usize): f64 {
  if (penalty === L2) return scale * load<f64>(stored + input * F64);
  const weight = weightOf(input);
  store<f64>(stored + input * F64, weight);
  store<f64>(paid + input * F64, shrinkage);
  return weight;
}

/** w −= scale · amount */
export function subtract(input: usize, amount: f64): void {
  store<f64>(stored + input * F64, load<f64>(stored + input * F64) - amount);
}

/** The penalty's part of a step: w −= rate · ∇r(w). */
export function decay(rate: f64): void {
  const end = stored + count * F64;
  if (penalty === L1) shrinkage += rate;
  else if (penalty === L2) {
    scale *= 1 - rate;
    if (abs(scale) > SMALLEST_SCALE) return;
    for (let at = stored; at < end; at += F64) store<f64>(at, load<f64>(at) * scale);
    scale = 1;
  } else {
    for (let at = stored; at < end; at += F64) {
      const weight = max(FLOOR, load<f64>(at));
      store<f64>(at, weight - rate * Math.log(weight / prior));
    }
  }
}
