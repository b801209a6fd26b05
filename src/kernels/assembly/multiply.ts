import { F64, multiplyAdd, PAIR } from './lanes';

/** A 4 × 4 tile of the product fills eight vector registers; more would spill. */
const TILE: usize = 4;
// Blocks of A (ROWS × DEPTH) and B (DEPTH × COLUMNS) are sized for the second and third caches.
const ROWS: usize = 96;
const DEPTH: usize = 256;
const COLUMNS: usize = 1024;

/** Copies `lines` × `depth` numbers into strips of TILE lines, in the order that `addTile` reads. */
function pack(lines: usize, depth: usize, from: usize, lineStep: usize, depthStep: usize, to: usize): void {
  for (let line: usize = 0; line < lines; line += TILE) {
    const present = lines - line;
    let source = from + line * lineStep;
    for (const end = to + depth * TILE * F64; to < end; to += TILE * F64) {
      store<f64>(to, load<f64>(source));
      store<f64>(to, present > 1 ? load<f64>(source + lineStep) : 0, F64);
      store<f64>(to, present > 2 ? load<f64>(source + 2 * lineStep) : 0, 2 * F64);
      store<f64>(to, present > 3 ? load<f64>(source + 3 * lineStep) : 0, 3 * F64);
      source += depthStep;
    }
  }
}

/** Adds `scale` times one row of a tile to C, stopping at C's right edge. */
function addRow(c: usize, columns: usize, scale: v128, left: v128, right: v128): void {
  if (columns >= TILE) {
    v128.store(c, multiplyAdd(v128.load(c), scale, left));
    v128.store(c, multiplyAdd(v128.load(c, PAIR), scale, right), PAIR);
    return;
  }
  if (columns >= 2) v128.store(c, multiplyAdd(v128.load(c), scale, left));
  if (columns & 1) {
    const last = c + (columns - 1) * F64;
    v128.store64_lane(last, multiplyAdd(v128.load64_zero(last), scale, columns === 1 ? left : right), 0);
  }
}

function addTile(
  rows: usize,
  columns: usize,
  depth: usize,
  alpha: f64,
  a: usize,
  b: usize,
  c: usize,
  cRow: usize,
): void {
  const zero = f64x2.splat(0);
  let left0 = zero;
  let left1 = zero;
  let left2 = zero;
  let left3 = zero;
  let right0 = zero;
  let right1 = zero;
  let right2 = zero;
  let right3 = zero;
  const end = a + depth * TILE * F64;
  do {
    const left = v128.load(b);
    const right = v128.load(b, PAIR);
    const a0 = v128.load64_splat(a);
    left0 = multiplyAdd(left0, a0, left);
    right0 = multiplyAdd(right0, a0, right);
    const a1 = v128.load64_splat(a, F64);
    left1 = multiplyAdd(left1, a1, left);
    right1 = multiplyAdd(right1, a1, right);
    const a2 = v128.load64_splat(a, 2 * F64);
    left2 = multiplyAdd(left2, a2, left);
    right2 = multiplyAdd(right2, a2, right);
    const a3 = v128.load64_splat(a, 3 * F64);
    left3 = multiplyAdd(left3, a3, left);
    right3 = multiplyAdd(right3, a3, right);
    a += TILE * F64;
    b += TILE * F64;
  } while (a < end);

  const scale = f64x2.splat(alpha);
  addRow(c, columns, scale, left0, right0);
  if (rows > 1) addRow(c + cRow, columns, scale, left1, right1);
  if (rows > 2) addRow(c + 2 * cRow, columns, scale, left2, right2);
  if (rows > 3) addRow(c + 3 * cRow, columns, scale, left3, right3);
}

export function multiply(
  m: usize,
  n: usize,
  k: usize,
  alpha: f64,
  a: usize,
  aRow: usize,
  aColumn: usize,
  b: usize,
  bRow: usize,
  bColumn: usize,
  c: usize,
  cRow: usize,
  upperOnly: bool,
  workspace: usize,
): void {
  const packedA = workspace;
  const packedB = workspace + ROWS * DEPTH * F64;
  for (let left: usize = 0; left < n; left += COLUMNS) {
    const columns = min(COLUMNS, n - left);
    const bottom = upperOnly ? min(m, left + columns) : m;
    for (let front: usize = 0; front < k; front += DEPTH) {
      const depth = min(DEPTH, k - front);
      pack(columns, depth, b + (front * bRow + left * bColumn) * F64, bColumn * F64, bRow * F64, packedB);
      for (let top: usize = 0; top < bottom; top += ROWS) {
        const rows = min(ROWS, bottom - top);
        pack(rows, depth, a + (top * aRow + front * aColumn) * F64, aRow * F64, aColumn * F64, packedA);
        for (let j: usize = 0; j < columns; j += TILE) {
          for (let i: usize = 0; i < rows; i += TILE) {
            if (upperOnly && top + i >= left + j + TILE) break;
            const stripA = packedA + i * depth * F64;
            const stripB = packedB + j * depth * F64;
            const corner = c + ((top + i) * cRow + left + j) * F64;
            addTile(rows - i, columns - j, depth, alpha, stripA, stripB, corner, cRow * F64);
          }
        }
      }
    }
  }
}
