// Two-class problems, and their answers by ml-matrix, for tests that combine many features.
import { Matrix, solve } from 'ml-matrix';
import { hiddenOutput } from './algebra.js';

/** Rows whose label follows from their two inputs, with some noise. The first two have different labels. */
export const labelledRows = (count, random) =>
  Array.from({ length: count }, (_, row) => {
    const [a, b, c, d, e] = Array.from({ length: 5 }, () => random.uniform(-1, 1));
    return { a, b, c, d, e, y: (row < 2 ? row : a - b * b + random.normal() / 3) > 0 ? 'yes' : 'no' };
  });

/** The minimiser of ‖β‖²/(2C) plus the run's loss over `rows`, by Newton's method. */
export function optimumOf(run, rows, c = run.result.settings.c) {
  const { hidden, loss } = run.result.settings;
  let beta = Matrix.zeros(hidden, 1);
  if (rows.length === 0) return beta;
  const h = hiddenOutput(
    run.model.architecture,
    new Matrix(rows.map(({ a, b, c, d, e }) => [a, b, c, d, e])),
  );
  const t = rows.map(({ y }) => (y === 'yes' ? 1 : -1));
  for (let step = 0; step < (loss ? 12 : 1); step++) {
    const outputs = h.mmul(beta).to1DArray();
    const slopes = outputs.map((y, row) => (loss ? -t[row] / (1 + Math.exp(t[row] * y)) : y - t[row]));
    const curvatures = outputs.map((y) => (loss ? 1 / (2 + 2 * Math.cosh(y)) : 1));
    const hessian = h.transpose().mmul(h.clone().mulColumnVector(curvatures)).add(Matrix.eye(hidden).div(c));
    const gradient = h.transpose().mmul(Matrix.columnVector(slopes)).add(Matrix.div(beta, c));
    beta = Matrix.sub(beta, solve(hessian, gradient));
  }
  return beta;
}

/** How far a node's weights are from `answer`, relative to it unless that is 0. */
export const missOf = (run, node, answer) =>
  Matrix.columnVector([...run.betaOf(node)])
    .sub(answer)
    .norm() / (answer.norm() || 1);
