import { F64, multiplyAdd, PAIR } from './lanes';

export function clear(address: usize, bytes: usize): void {
  memory.fill(address, 0, bytes);
}

export function combine(count: usize, a: f64, x: usize, b: f64, y: usize, out: usize): void {
  const aa = f64x2.splat(a);
  const bb = f64x2.splat(b);
  const paired = (count & ~1) * F64;
  for (let at: usize = 0; at < paired; at += PAIR) {
    v128.store(out + at, multiplyAdd(f64x2.mul(aa, v128.load(x + at)), bb, v128.load(y + at)));
  }
  if (count & 1) store<f64>(out + paired, a * load<f64>(x + paired) + b * load<f64>(y + paired));
}

export function substitute(
  size: i32,
  columns: usize,
  triangle: usize,
  triangleRow: i32,
  triangleColumn: i32,
  x: usize,
  xRow: i32,
): void {
  for (let i = 0; i < size; i++) {
    const row = x + i * xRow * F64;
    const factors = triangle + i * triangleRow * F64;
    for (let k = 0; k < i; k++) {
      combine(columns, 1, row, -load<f64>(factors + k * triangleColumn * F64), x + k * xRow * F64, row);
    }
    combine(columns, 1 / load<f64>(factors + i * triangleColumn * F64), row, 0, row, row);
  }
}
