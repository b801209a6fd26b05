// Linear problems, and their answers by ml-matrix.
import { Matrix, solve } from 'ml-matrix';
import { Random } from '../../src/random.js';
import { scratchFile } from './files.js';

const clip = (error) => Math.max(-0.5, Math.min(0.5, error));
const chancesOf = (y) => y.map((own) => 1 / y.reduce((sum, other) => sum + Math.exp(other - own), 0));
const diagonal = (entries) => Matrix.diag(entries).to2DArray();

/** Each loss of one row's outputs `y` and targets `t`, with its derivatives. Huber's δ is 0.5. */
export const LOSSES = {
  squared: {
    value: (y, t) => y.reduce((sum, own, m) => sum + (own - t[m]) ** 2 / 2, 0),
    slope: (y, t) => y.map((own, m) => own - t[m]),
    hessian: (y) => diagonal(y.map(() => 1)),
  },
  huber: {
    value: (y, t) =>
      y.reduce((sum, own, m) => sum + ((own - t[m]) ** 2 - (own - t[m] - clip(own - t[m])) ** 2) / 2, 0),
    slope: (y, t) => y.map((own, m) => clip(own - t[m])),
    hessian: (y, t) => diagonal(y.map((own, m) => Number(Math.abs(own - t[m]) <= 0.5))),
  },
  logistic: {
    value: ([y], [t]) => Math.log1p(Math.exp(-t * y)),
    slope: ([y], [t]) => [-t / (1 + Math.exp(t * y))],
    hessian: ([y]) => [[1 / (2 + 2 * Math.cosh(y))]],
  },
  softmax: {
    value: (y, t) => -Math.log(chancesOf(y)[t.indexOf(1)]),
    slope: (y, t) => chancesOf(y).map((chance, m) => chance - (t[m] + 1) / 2),
    hessian: (y) => chancesOf(y).map((own, m, all) => all.map((other, n) => own * ((m === n) - other))),
  },
};

/** ±1 for each class's output. */
export const signsOf = (label, classes) =>
  (classes.length === 2 ? classes.slice(1) : classes).map((own) => (own === label ? 1 : -1));

/** The summed loss at β, which is M × L, with its gradient, and its Hessian in β's entries row by row. */
export function summed(loss, { h, t, weights }, beta) {
  const y = h.mmul(beta.transpose()).to2DArray();
  const weighted = (term) => y.map((own, row) => [weights?.[row] ?? 1, loss[term](own, t[row])]);
  const curvatures = weighted('hessian');
  const hessian = Matrix.zeros(beta.size, beta.size);
  for (let m = 0; m < beta.rows; m++) {
    for (let n = 0; n < beta.rows; n++) {
      const scaled = h.clone().mulColumnVector(curvatures.map(([weight, own]) => weight * own[m][n]));
      hessian.setSubMatrix(h.transpose().mmul(scaled), m * h.columns, n * h.columns);
    }
  }
  const slopes = new Matrix(weighted('slope').map(([weight, own]) => own.map((slope) => weight * slope)));
  const value = weighted('value').reduce((sum, [weight, own]) => sum + weight * own, 0);
  return { value, gradient: slopes.transpose().mmul(h), hessian };
}

/** The minimiser of ‖β‖²/(2C) plus the summed loss, as L × M, by damped Newton steps. */
export function minimiserOf(loss, problem, c) {
  const beta = Matrix.zeros(problem.t[0].length, problem.h.columns);
  for (let count = 0; count < 20; count++) {
    const { gradient, hessian } = summed(loss, problem, beta);
    const downhill = Matrix.columnVector(gradient.add(Matrix.div(beta, c)).to1DArray());
    const step = solve(hessian.add(Matrix.eye(beta.size).div(c)), downhill).to1DArray();
    beta.sub(Matrix.from1DArray(beta.rows, beta.columns, step).mul(count < 10 ? 0.4 : 1));
  }
  return beta.transpose();
}

/** Rows of which most entries are 0, each with a quantity, and a class out of two and out of three. */
export function thinRows(count, width = 12, seed = 1) {
  const random = new Random(seed, 'thin rows');
  return Array.from({ length: count }, (_, row) => {
    const x = Array.from({ length: width }, (_, i) =>
      random.uniform() < 0.2 || (row === 0 && i === width - 1) ? (1 + random.integer(40)) / 16 : 0,
    );
    const quantity = x.reduce((sum, value, i) => sum + value * Math.cos(i), 3) + random.normal() / 2;
    return {
      x,
      quantity,
      two: quantity > 3.8 ? '1' : '-1',
      three: String(1 + (quantity > 2) + (quantity > 3.5)),
    };
  });
}

/** Every other line has its features in descending order. */
export function libsvmLines(rows, target) {
  return rows.map((row, place) => {
    const features = row.x.flatMap((value, i) => (value ? `${i + 1}:${value}` : []));
    return `${row[target]} ${(place % 2 ? features.reverse() : features).join(' ')}\n`;
  });
}

export const thinFile = (rows, target) => scratchFile('rows.svm', libsvmLines(rows, target).join(''));
