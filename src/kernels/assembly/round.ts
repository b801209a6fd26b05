import { F64, multiplyAdd, PAIR } from './lanes';
import { applyLowRank, applySymmetric } from './operators';
import { WeightedSum } from './weighted-sum';

/** An entry of the operator table: the matrix's address, its rank (−1 if symmetric), its diagonal. */
const OPERATOR_BYTES: usize = 16;

function mixRow(
  row: usize,
  width: usize,
  offsets: usize,
  sources: usize,
  weights: usize,
  x: usize,
  xRow: usize,
  out: usize,
): void {
  const first = load<u32>(offsets + row * sizeof<u32>());
  const terms = load<u32>(offsets + (row + 1) * sizeof<u32>()) - first;
  WeightedSum.row(width, sources + first * sizeof<u32>(), weights + first * F64, terms, x, xRow * F64, out);
}

function applyOperator(
  operator: usize,
  width: usize,
  outputs: usize,
  x: usize,
  base: usize,
  out: usize,
): void {
  const matrix = load<u32>(operator);
  const rank = load<i32>(operator, 4);
  for (let at: usize = 0; at < outputs * width * F64; at += width * F64) {
    if (rank < 0) applySymmetric(matrix, width, x + at, base + at, out + at);
    else applyLowRank(matrix, rank, load<f64>(operator, 8), width, x + at, base + at, out + at);
  }
}

export function mix(
  rows: usize,
  width: usize,
  offsets: usize,
  sources: usize,
  weights: usize,
  x: usize,
  xRow: usize,
  out: usize,
  outRow: usize,
): void {
  for (let row: usize = 0; row < rows; row++) {
    mixRow(row, width, offsets, sources, weights, x, xRow, out + row * outRow * F64);
  }
}

export function pool(
  rows: usize,
  width: usize,
  offsets: usize,
  sources: usize,
  weights: usize,
  x: usize,
  shareOffsets: usize,
  shareTargets: usize,
  shares: usize,
  out: usize,
  workspace: usize,
): void {
  for (let row: usize = 0; row < rows; row++) {
    const entry = row * sizeof<u32>();
    if (load<u32>(offsets + entry) === load<u32>(offsets + entry, 4)) continue;
    mixRow(row, width, offsets, sources, weights, x, width, workspace);
    for (let term = load<u32>(shareOffsets + entry); term < load<u32>(shareOffsets + entry, 4); term++) {
      const target = out + load<u32>(shareTargets + term * sizeof<u32>()) * width * F64;
      const share = v128.load64_splat(shares + term * F64);
      for (let at: usize = 0; at < width * F64; at += PAIR) {
        const rectified = f64x2.pmax(v128.load(workspace + at), f64x2.splat(0));
        v128.store(target + at, multiplyAdd(v128.load(target + at), share, rectified));
      }
    }
  }
}

export function transform(
  nodes: usize,
  width: usize,
  outputs: usize,
  operators: usize,
  x: usize,
  base: usize,
  out: usize,
): void {
  for (let node: usize = 0; node < nodes; node++) {
    const at = node * outputs * width * F64;
    applyOperator(operators + node * OPERATOR_BYTES, width, outputs, x + at, base + at, out + at);
  }
}

export function round(
  nodes: usize,
  width: usize,
  outputs: usize,
  operators: usize,
  offsets: usize,
  sources: usize,
  weights: usize,
  x: usize,
  out: usize,
  workspace: usize,
): void {
  const size = outputs * width;
  for (let node: usize = 0; node < nodes; node++) {
    const at = node * size * F64;
    mixRow(node, size, offsets, sources, weights, x, size, workspace);
    applyOperator(operators + node * OPERATOR_BYTES, width, outputs, workspace, x + at, out + at);
  }
}
