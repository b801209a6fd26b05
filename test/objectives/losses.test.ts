import { Matrix, solve } from 'ml-matrix';
import { describe, expect, test } from 'vitest';
import { betasOf, distanceOf, hiddenOutput } from '../support/algebra.js';
import { expectRefusal } from '../support/command.js';
import { scratchFile } from '../support/files.js';
import { train } from '../support/library.js';
import { smoothData } from '../support/training.js';

const { x, t } = smoothData(90, 3, 2);
const values = t.to2DArray();
const OPTIONS = { nodes: 4, hidden: 5, c: 0.3, testFraction: 0, reference: true };

const LOG_COSH = `export default {
  gradient: (y, t) => y.map((value, m) => Math.tanh(value - t[m])),
  hessian: (y, t) => [...y].map((value, m) => y.map((_, n) => (m === n ? 1 / Math.cosh(value - t[m]) ** 2 : 0))),
};`;

const scaled = (row, { shift, scale }) => values[row].map((value, m) => (value - shift[m]) / scale[m]);
const signs = values.map(([value]) => value > 0);
const thirds = values.map(([value]) => (value < -0.4 ? 'a' : value < 0.4 ? 'b' : 'c'));

/** `slope` is the loss's gradient in one row's outputs. */
const CASES = {
  logistic: { y: signs, loss: () => 'logistic', slope: ([y], row) => [1 / (1 + Math.exp(-y)) - signs[row]] },
  softmax: {
    y: thirds,
    loss: () => 'logistic',
    slope: (y, row) =>
      y.map(
        (own, m) => 1 / y.reduce((sum, other) => sum + Math.exp(other - own), 0) - (thirds[row] === 'abc'[m]),
      ),
  },
  huber: {
    y: values,
    loss: () => 'huber:0.5',
    slope: (y, row, output) =>
      scaled(row, output).map(
        (target, m) => Math.sign(y[m] - target) * Math.min(0.5, Math.abs(y[m] - target)),
      ),
  },
  own: {
    y: values,
    loss: () => scratchFile('loss.mjs', LOG_COSH),
    slope: (y, row, output) => scaled(row, output).map((target, m) => Math.tanh(y[m] - target)),
  },
};

/** ∇ of ridge · ‖β‖²/2 plus the summed loss of the rows that `has` accepts. */
function gradientOf(run, slope, beta, ridge, has = () => true) {
  const h = hiddenOutput(run.model.architecture, x);
  const slopes = h
    .mmul(beta)
    .to2DArray()
    .map((y, row) => (has(row) ? slope(y, row, run.model.architecture.output) : y.map(() => 0)));
  return h.transpose().mmul(new Matrix(slopes)).add(Matrix.mul(beta, ridge));
}

/** Damped Newton on the pooled rows, with the Hessian by differences. */
function centralNewton(run, slope, has) {
  const { rows, columns } = betasOf(run)[0];
  const at = (point) =>
    gradientOf(run, slope, Matrix.from1DArray(rows, columns, point), 1 / OPTIONS.c, has).to1DArray();
  let point = Array(rows * columns).fill(0);
  for (let count = 0; count < 60; count++) {
    const gradient = at(point);
    const hessian = point.map((_, i) =>
      at(point.with(i, point[i] + 1e-6)).map((value, j) => (value - gradient[j]) / 1e-6),
    );
    const step = solve(new Matrix(hessian), Matrix.columnVector(gradient));
    point = point.map((value, i) => value - (count < 30 ? 0.3 : 1) * step.get(i, 0));
  }
  return Matrix.from1DArray(rows, columns, point);
}

describe.each(Object.entries(CASES))('%s', (_name, { y, loss, slope }) => {
  test('the nodes, and the reference, reach what centralised Newton does', async () => {
    const run = await train({ x, y }, { ...OPTIONS, loss: loss(), tol: 1e-9, workers: 2 });
    expect(run.result).toMatchObject({ status: 'converged', settings: { solver: 'dcelm' } });
    expect(distanceOf(run, centralNewton(run, slope))).toBeLessThan(1e-7);
    expect(run.result.distance).toBeLessThan(1e-7);
  });

  test("the nodes' gradients sum to zero in every round", async () => {
    for (let rounds = 0; rounds <= 6; rounds++) {
      const run = await train({ x, y }, { ...OPTIONS, loss: loss(), rounds, tol: 0, linkLoss: 0.2 });
      const gradients = betasOf(run).map((beta, node) =>
        gradientOf(run, slope, beta, 1 / (4 * OPTIONS.c), (row) => run.owner[row] === node),
      );
      expect(gradients.reduce((sum, own) => Matrix.add(sum, own)).norm()).toBeLessThan(1e-9);
      if (rounds > 1) expect(gradients[0].norm()).toBeGreaterThan(1e-3);
    }
  });
});

test('the survivors of a fault reach the answer for their rows', async () => {
  const run = await train({ x, y: signs }, { ...OPTIONS, loss: 'logistic', tol: 1e-9, fail: '3@20' });
  const answer = centralNewton(run, CASES.logistic.slope, (row) => run.owner[row] < 3);
  expect(Matrix.sub(betasOf(run)[0], answer).norm()).toBeLessThan(1e-7);
  const [[output], [no, yes]] = [run.model.outputs(x)[0], run.model.probabilities(x)[0]];
  expect(Math.log(yes / no)).toBeCloseTo(output, 12);
});

test("a fault in a user's loss is reported with its place", async () => {
  const loss = scratchFile('loss.mjs', 'export default { gradient: () => [0, 0], hessian: () => [1, 1] };');
  await expect(train({ x, y: values }, { ...OPTIONS, loss })).rejects.toThrow(
    /loss\.mjs: hessian failed: it must return an array of 2 arrays/,
  );
});

test.each([
  ['--loss logistic', /is for classes/],
  ['--loss huber --solver admm', /admm cannot take another --loss.* use --solver dcelm/],
  ['--loss huber:0', /neither a file nor one of/],
  ['--loss hinge', /neither a file nor one of/],
])('refuses %s', (flags, cause) => expectRefusal(`run sinc ${flags}`, cause));
