// The two forms of a node's matrix. A symmetric one is its lower triangle in strips of four rows, each
// stored two columns at a time up to the end of its 4 × 4 diagonal tile.
import { F64, laneSums, multiplyAdd, PAIR } from './lanes';
import { combine } from './vectors';

const QUAD: usize = 4 * F64;
const TILE_BYTES: usize = 4 * QUAD;

export function packSymmetric(size: usize, upper: usize, upperRow: usize, scale: f64, out: usize): void {
  for (let column: usize = 0; column < size; column++) {
    for (let row = column & ~3; row < size; row++) {
      const top = row & ~3;
      const value = load<f64>(upper + (min(row, column) * upperRow + max(row, column)) * F64);
      const place = (top * (top + 4)) / 2 + 4 * (column & ~1) + 2 * (row & 3) + (column & 1);
      store<f64>(out + place * F64, scale * value);
    }
  }
}

/** out = base + A x, for a symmetric A. Each tile below the diagonal also stands for its mirror image. */
export function applySymmetric(tile: usize, width: usize, x: usize, base: usize, out: usize): void {
  for (let strip: usize = 0; strip < width * F64; strip += QUAD) {
    const x0 = v128.load64_splat(x + strip);
    const x1 = v128.load64_splat(x + strip, F64);
    const x2 = v128.load64_splat(x + strip, 2 * F64);
    const x3 = v128.load64_splat(x + strip, 3 * F64);
    let dot0 = f64x2.splat(0);
    let dot1 = dot0;
    let dot2 = dot0;
    let dot3 = dot0;
    for (let at: usize = 0; at < strip; at += PAIR) {
      const pair = v128.load(x + at);
      const row0 = v128.load(tile);
      dot0 = multiplyAdd(dot0, row0, pair);
      let mirror = f64x2.mul(row0, x0);
      const row1 = v128.load(tile, PAIR);
      dot1 = multiplyAdd(dot1, row1, pair);
      mirror = multiplyAdd(mirror, row1, x1);
      const row2 = v128.load(tile, 2 * PAIR);
      dot2 = multiplyAdd(dot2, row2, pair);
      mirror = multiplyAdd(mirror, row2, x2);
      const row3 = v128.load(tile, 3 * PAIR);
      dot3 = multiplyAdd(dot3, row3, pair);
      mirror = multiplyAdd(mirror, row3, x3);
      v128.store(out + at, f64x2.add(v128.load(out + at), mirror));
      tile += TILE_BYTES / 2;
    }
    let upper = multiplyAdd(laneSums(dot0, dot1), v128.load(tile), x0);
    upper = multiplyAdd(upper, v128.load(tile, PAIR), x1);
    upper = multiplyAdd(upper, v128.load(tile, 2 * PAIR), x2);
    upper = multiplyAdd(upper, v128.load(tile, 3 * PAIR), x3);
    v128.store(out + strip, f64x2.add(v128.load(base + strip), upper));
    let lower = multiplyAdd(laneSums(dot2, dot3), v128.load(tile, 4 * PAIR), x0);
    lower = multiplyAdd(lower, v128.load(tile, 5 * PAIR), x1);
    lower = multiplyAdd(lower, v128.load(tile, 6 * PAIR), x2);
    lower = multiplyAdd(lower, v128.load(tile, 7 * PAIR), x3);
    v128.store(out + strip, f64x2.add(v128.load(base + strip, PAIR), lower), PAIR);
    tile += TILE_BYTES;
  }
}

/** out = base + (diagonal · I − SᵀS) x, two rows of S at a time. */
export function applyLowRank(
  s: usize,
  rank: usize,
  diagonal: f64,
  width: usize,
  x: usize,
  base: usize,
  out: usize,
): void {
  combine(width, 1, base, diagonal, x, out);
  const rowBytes = width * F64;
  for (const end = s + rank * rowBytes; s < end; s += 2 * rowBytes) {
    const next = s + rowBytes;
    let left0 = f64x2.splat(0);
    let left1 = left0;
    let right0 = left0;
    let right1 = left0;
    for (let at: usize = 0; at < rowBytes; at += QUAD) {
      const left = v128.load(x + at);
      const right = v128.load(x + at, PAIR);
      left0 = multiplyAdd(left0, v128.load(s + at), left);
      right0 = multiplyAdd(right0, v128.load(s + at, PAIR), right);
      left1 = multiplyAdd(left1, v128.load(next + at), left);
      right1 = multiplyAdd(right1, v128.load(next + at, PAIR), right);
    }
    const dots = laneSums(f64x2.add(left0, right0), f64x2.add(left1, right1));
    const dot0 = f64x2.shuffle(dots, dots, 0, 0);
    const dot1 = f64x2.shuffle(dots, dots, 1, 1);
    for (let at: usize = 0; at < rowBytes; at += PAIR) {
      const back = multiplyAdd(f64x2.mul(v128.load(s + at), dot0), v128.load(next + at), dot1);
      v128.store(out + at, f64x2.sub(v128.load(out + at), back));
    }
  }
}
