// A DFOG round. `../agent-kernels.ts` says what each kernel does.
import { F64 } from './lanes';
import { decay, scale, settle, subtract } from './weights';

/** One non-zero of a row. `../../solvers/dfog/own-rows.ts` writes them. */
@unmanaged
class Entry {
  value!: f64;
  input!: u32;
  holder!: u32;
}

const ENTRY: usize = offsetof<Entry>();
/** Bytes between two agents' single estimates. */
const SLOT: usize = 4 * F64;

// Numbered as in MARGIN_LOSSES of ../../objectives/margin-losses.ts.
const LOGISTIC = 0;
const HINGE = 1;

let loss = LOGISTIC;
let mu: f64 = 0;
let lambda: f64 = 0;
let agents: f64 = 1;
let held: usize = 0;

let offsets: usize = 0;
let labels: usize = 0;
let entries: usize = 0;
let terms: usize = 0;
let caps: usize = 0;

let starts: usize = 0;
let sources: usize = 0;
let weights: usize = 0;

export function setRule(
  lossKind: i32,
  stepSize: f64,
  penaltyWeight: f64,
  agentCount: f64,
  heldCount: usize,
): void {
  loss = lossKind;
  mu = stepSize;
  lambda = penaltyWeight;
  agents = agentCount;
  held = heldCount;
}

export function setRows(offsetsAt: usize, labelsAt: usize, entriesAt: usize, termsAt: usize): void {
  offsets = offsetsAt;
  labels = labelsAt;
  entries = entriesAt;
  terms = termsAt;
}

export function setCaps(capsAt: usize): void {
  caps = capsAt;
}

function firstOf(row: usize): usize {
  return load<u32>(offsets + row * sizeof<u32>());
}

function entryAt(index: usize): Entry {
  return changetype<Entry>(entries + index * ENTRY);
}

export function estimate(top: usize, end: usize, z: usize, zRow: usize): void {
  for (let at = z, last = z + held * zRow * F64; at < last; at += F64) store<f64>(at, 0);
  for (let row = top; row < end; row++, z += F64) {
    for (let k = firstOf(row), last = firstOf(row + 1); k < last; k++) {
      const entry = entryAt(k);
      const term = entry.value * settle(entry.input);
      const sum = z + entry.holder * zRow * F64;
      store<f64>(terms + k * F64, term);
      store<f64>(sum, load<f64>(sum) + agents * term);
    }
  }
}

export function learn(top: usize, end: usize, t: f64, z: usize, zRow: usize): void {
  const rate = mu / sqrt(t);
  decay(rate * lambda);
  for (let row = top; row < end; row++, z += F64) {
    const share = (caps ? min(rate, load<f64>(caps + row * F64)) : rate) / (f64(end - top) * scale);
    const label = load<f64>(labels + row * F64);
    for (let k = firstOf(row), last = firstOf(row + 1); k < last; ) {
      // An agent's entries mostly lie together, and one with none in this row needs no slope.
      const holder = entryAt(k).holder;
      const step = share * slopeAt(load<f64>(z + holder * zRow * F64), label);
      for (; k < last && entryAt(k).holder === holder; k++)
        subtract(entryAt(k).input, step * entryAt(k).value);
    }
  }
}

function slopeAt(z: f64, label: f64): f64 {
  if (loss === LOGISTIC) return -label / (1 + Math.exp(label * z));
  if (loss === HINGE) return label * z < 1 ? -label : 0;
  return z - label;
}

export function setMixing(heldCount: usize, startsAt: usize, sourcesAt: usize, weightsAt: usize): void {
  held = heldCount;
  starts = startsAt;
  sources = sourcesAt;
  weights = weightsAt;
}

export function mixSingly(omega: f64, x: usize, out: usize): void {
  let source = sources;
  let weight = weights;
  for (
    let row = starts, last = starts + held * sizeof<u32>();
    row < last;
    row += sizeof<u32>(), out += SLOT
  ) {
    let sum: f64 = 0;
    for (const end = weights + load<u32>(row, sizeof<u32>()) * F64; weight < end; weight += F64) {
      sum += load<f64>(weight) * load<f64>(x + load<u32>(source) * SLOT);
      source += sizeof<u32>();
    }
    store<f64>(out, omega === 1 ? sum : omega * sum + (1 - omega) * load<f64>(out));
  }
}

export function runAlone(
  top: usize,
  end: usize,
  t: f64,
  omegas: usize,
  steps: usize,
  z: usize,
  spare: usize,
): void {
  for (let row = top; row < end; row++, t++) {
    estimate(row, row + 1, z, SLOT / F64);
    for (let step: usize = 0; step < steps; step++) {
      const mixed = spare;
      mixSingly(load<f64>(omegas + step * F64), z, mixed);
      spare = z;
      z = mixed;
    }
    learn(row, row + 1, t, z, SLOT / F64);
  }
}
