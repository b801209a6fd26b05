// What is observed of the nodes' weights. `../measure-kernels.ts` says what each kernel does.
import { F64, multiplyAdd, PAIR } from './lanes';

/** Two classes need only a sign, so two models are judged at once, with no branch. */
export function addSignMistakes(models: usize, y: usize, label: f64, losses: usize): void {
  const zero = f64x2.splat(0);
  const one = f64x2.splat(1);
  const ifPositive = f64x2.eq(f64x2.splat(label), one);
  const ifNot = f64x2.eq(f64x2.splat(label), zero);
  for (let at: usize = 0; at < models * F64; at += PAIR) {
    const outputs = v128.load(y + at);
    const isRight = v128.or(
      v128.and(ifPositive, f64x2.gt(outputs, zero)),
      v128.and(ifNot, f64x2.le(outputs, zero)),
    );
    v128.store(losses + at, f64x2.add(v128.load(losses + at), v128.andnot(one, isRight)));
  }
}

export function addSquaredErrors(
  models: usize,
  y: usize,
  yStep: usize,
  scale: f64,
  shift: f64,
  target: f64,
  unit: f64,
  losses: usize,
): void {
  for (const end = losses + models * F64; losses < end; losses += F64, y += yStep * F64) {
    const error = (load<f64>(y) * scale + shift - target) / unit;
    store<f64>(losses, load<f64>(losses) + error * error);
  }
}

export function farthest(rows: usize, width: usize, x: usize, points: usize, out: usize): void {
  let most = f64x2.splat(0);
  for (let row: usize = 0; row < rows; row++) {
    let squares = f64x2.splat(0);
    for (let pair = points, end = x + width * F64; x < end; x += F64, pair += PAIR) {
      const gaps = f64x2.sub(v128.load64_splat(x), v128.load(pair));
      squares = multiplyAdd(squares, gaps, gaps);
    }
    most = f64x2.max(most, squares);
  }
  v128.store(out, f64x2.sqrt(most));
}
