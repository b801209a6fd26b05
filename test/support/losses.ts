// Each kind of loss by its gradient alone, and its minimiser by ml-matrix.
import { Matrix, solve } from 'ml-matrix';
import { betasOf, hiddenOutput } from './algebra.js';
import { scratchFile } from './files.js';
import { smoothData } from './training.js';

const { x, t } = smoothData(90, 3, 2);
export const inputs = x;
export const values = t.to2DArray();
export const OPTIONS = { nodes: 4, hidden: 5, c: 0.3, testFraction: 0, reference: true };

const LOG_COSH = `
  gradient: (y, t) => y.map((value, m) => Math.tanh(value - t[m])),
  hessian: (y, t) => [...y].map((value, m) => y.map((_, n) => (m === n ? 1 / Math.cosh(value - t[m]) ** 2 : 0))),`;

/** The file of a user's loss, with any more fields. */
export const logCosh = (more = '') => scratchFile('loss.mjs', `export default {${LOG_COSH}${more}};`);

const scaled = (row, { shift, scale }) => values[row].map((value, m) => (value - shift[m]) / scale[m]);
const signs = values.map(([value]) => value > 0);
const thirds = values.map(([value]) => (value < -0.4 ? 'a' : value < 0.4 ? 'b' : 'c'));

/** `labels` are the rows', and `classes` are sorted. */
export const softmaxSlope = (labels, classes) => (y, row) =>
  y.map(
    (own, m) => 1 / y.reduce((sum, other) => sum + Math.exp(other - own), 0) - (labels[row] === classes[m]),
  );

export const huberSlope = (delta) => (y, row, output) =>
  scaled(row, output).map((target, m) => Math.sign(y[m] - target) * Math.min(delta, Math.abs(y[m] - target)));

/** `slope` is the loss's gradient in one row's outputs. */
export const CASES = {
  logistic: { y: signs, loss: () => 'logistic', slope: ([y], row) => [1 / (1 + Math.exp(-y)) - signs[row]] },
  softmax: { y: thirds, loss: () => 'logistic', slope: softmaxSlope(thirds, 'abc') },
  huber: { y: values, loss: () => 'huber:0.5', slope: huberSlope(0.5) },
  own: {
    y: values,
    loss: () => logCosh(),
    slope: (y, row, output) => scaled(row, output).map((target, m) => Math.tanh(y[m] - target)),
  },
};

/** ∇ of ridge · ‖β‖²/2 plus the summed loss of the rows that `has` accepts. */
export function gradientOf(
  run,
  slope,
  beta,
  ridge,
  has = () => true,
  h = hiddenOutput(run.model.architecture, x),
) {
  const slopes = h
    .mmul(beta)
    .to2DArray()
    .map((y, row) => (has(row) ? slope(y, row, run.model.architecture.output) : y.map(() => 0)));
  return h.transpose().mmul(new Matrix(slopes)).add(Matrix.mul(beta, ridge));
}

/** Damped Newton on the pooled rows, with the Hessian by differences. */
export function centralNewton(run, slope, has) {
  const { rows, columns } = betasOf(run)[0];
  const [h, ridge] = [hiddenOutput(run.model.architecture, x), 1 / run.result.settings.c];
  const at = (point) =>
    gradientOf(run, slope, Matrix.from1DArray(rows, columns, point), ridge, has, h).to1DArray();
  let point = Array(rows * columns).fill(0);
  for (let count = 0; count < 40; count++) {
    const gradient = at(point);
    const hessian = point.map((_, i) =>
      at(point.with(i, point[i] + 1e-6)).map((value, j) => (value - gradient[j]) / 1e-6),
    );
    const step = solve(new Matrix(hessian), Matrix.columnVector(gradient));
    point = point.map((value, i) => value - (count < 30 ? 0.3 : 1) * step.get(i, 0));
  }
  return Matrix.from1DArray(rows, columns, point);
}

/** A true bound on the first node's distance from β*, for problems too large for `centralNewton`. */
export function boundOf(run, slope) {
  const [[beta], { c }] = [betasOf(run), run.result.settings];
  return (c * gradientOf(run, slope, beta, 1 / c).norm()) / beta.norm();
}
