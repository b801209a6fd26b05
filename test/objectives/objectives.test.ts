import fc from 'fast-check';
import { EigenvalueDecomposition, Matrix } from 'ml-matrix';
import { describe, expect, test } from 'vitest';
import { sequence } from '../../src/arrays.js';
import { unscaledInput, unscaledOutput } from '../../src/model/architecture.js';
import { Features } from '../../src/model/features.js';
import { Shard } from '../../src/model/shard.js';
import { HeldSquares } from '../../src/objectives/held-squares.js';
import { huber } from '../../src/objectives/huber.js';
import { logistic, softmax } from '../../src/objectives/logistic.js';
import { SquaredError } from '../../src/objectives/squared-error.js';
import { SummedLoss } from '../../src/objectives/summed-loss.js';
import { sparseOf } from '../../src/preprocessing/joining.js';
import { LOSSES, signsOf, summed } from '../support/linear.js';
import { backends, mirrored, randomMatrix, relativeError, toBlock, toMatrix } from '../support/matrices.js';
import { tableOf } from '../support/training.js';

const withLoss = (loss) => (shard) => new SummedLoss(shard, loss);
const [two, several] = [fc.constant(2), fc.integer({ min: 3, max: 7 })];

/** Each has its loss, its bound κ, its numbers of classes, and how it is made. */
const OBJECTIVES = {
  logistic: [LOSSES.logistic, 1 / 4, two, withLoss(logistic)],
  softmax: [LOSSES.softmax, 1 / 2, several, withLoss(softmax)],
  huber: [LOSSES.huber, 1, fc.oneof(two, several), withLoss(huber(0.5))],
  'a loss with no kernel': [LOSSES.softmax, 1 / 2, several, withLoss({ ...softmax, kernel: undefined })],
  'squared error': [LOSSES.squared, 1, fc.oneof(two, several), (shard) => new SquaredError(shard)],
  'squared error of held rows': [
    LOSSES.squared,
    1,
    fc.oneof(two, several),
    (shard) => new HeldSquares(shard),
  ],
};

function problemOf(kernels, { rows, inputs, isSparse, isBinary, intercept, isWeighted }, count) {
  const classes = Array.from({ length: count }, (_, label) => String(label));
  const x = new Matrix(
    randomMatrix(rows, inputs, 1, 2)
      .to2DArray()
      .map((row) => row.map((value) => (isSparse && Math.abs(value) < 1.7 ? 0 : isBinary ? 1 : value))),
  );
  const labels = Array.from({ length: rows }, (_, row) => (row * row + 1) % count);
  const classWeights = isWeighted ? Float64Array.from(classes, (_, label) => 0.3 + label) : undefined;
  const architecture = {
    input: unscaledInput(Array.from({ length: inputs }, String)),
    output: unscaledOutput(['y'], classes),
    intercept,
    classWeights,
  };
  const examples = {
    inputs: isSparse ? sparseOf(tableOf(x)) : tableOf(x),
    targets: tableOf(Matrix.columnVector(labels)),
  };
  return {
    shard: new Shard(new Features(kernels, architecture), examples, sequence(rows)),
    h: intercept ? x.clone().addColumn(Array(rows).fill(1)) : x,
    t: labels.map((label) => signsOf(classes[label], classes)),
    weights: labels.map((label) => classWeights?.[label] ?? 1),
  };
}

const shapes = fc.record({
  rows: fc.integer({ min: 1, max: 35 }),
  inputs: fc.integer({ min: 1, max: 21 }),
  isSparse: fc.boolean(),
  isBinary: fc.boolean(),
  intercept: fc.boolean(),
  isWeighted: fc.boolean(),
});

describe.each(backends)('$name', ({ kernels }) => {
  const { memory } = kernels;
  const expectNear = (block, expected) =>
    expect(relativeError(toMatrix(block), expected)).toBeLessThan(1e-11);

  function check([loss, curvature, , make], shape, classes) {
    const problem = problemOf(kernels, shape, classes);
    const { h, t, weights, shard } = problem;
    const objective = make(shard);
    const [beta, direction, start] = [2, 3, 4].map((seed) => randomMatrix(t[0].length, h.columns, seed));
    const at = toBlock(kernels, beta);
    /** What `add` adds to a sum that is already under way. Its padding must stay 0. */
    const expectAdded = (add, expected) => {
      const sum = toBlock(kernels, start);
      add(sum);
      expectNear(sum, Matrix.add(start, expected));
      expect(sum.values.filter((value) => value !== 0).length).toBe(start.size);
    };
    const { value, gradient, hessian } = summed(loss, problem, beta);

    expect(objective.value(at) / value).toBeCloseTo(1, 11);
    expectAdded((sum) => objective.addGradient(sum, at), gradient);
    const product = hessian.mmul(Matrix.columnVector(direction.to1DArray())).to1DArray();
    expectAdded(
      (sum) => objective.addHessianProduct(sum, toBlock(kernels, direction), at),
      Matrix.from1DArray(beta.rows, beta.columns, product),
    );

    const picks = Array.from({ length: 11 }, (_, i) => (i * i * 7) % h.rows);
    const batch = {
      h: h.subMatrixRow(picks),
      t: picks.map((row) => t[row]),
      weights: picks.map((row) => 2.5 * weights[row]),
    };
    expectAdded(
      (sum) => objective.addBatchGradient(sum, at, Int32Array.from(picks), 2.5),
      summed(loss, batch, beta).gradient,
    );

    const bound = h.transpose().mmul(h.clone().mulColumnVector(weights)).mul(curvature);
    const square = memory.block(h.columns, h.columns);
    objective.addCurvatureBound(square);
    expect(relativeError(mirrored(toMatrix(square)), bound)).toBeLessThan(1e-12);
    const largest = Math.max(
      ...new EigenvalueDecomposition(bound, { assumeSymmetric: true }).realEigenvalues,
    );
    expect(objective.largestCurvature()).toBeGreaterThanOrEqual(largest * (1 - 1e-13));
    expect(objective.largestCurvature()).toBeLessThanOrEqual(largest * (1 + 1e-8));

    if (!(objective instanceof SummedLoss)) return;
    const whole = memory.block(at.values.length, at.values.length);
    objective.addHessianAt(whole, at);
    const places = [...sequence(at.values.length)].filter((place) => place % at.rowStep < h.columns);
    expect(relativeError(mirrored(toMatrix(whole)).selection(places, places), hessian)).toBeLessThan(1e-11);
  }

  test.each(Object.keys(OBJECTIVES))(
    '%s agrees with its formulas, on dense, sparse and weighted rows',
    (name) => {
      const holds = (shape, classes) => memory.scoped(() => check(OBJECTIVES[name], shape, classes));
      fc.assert(fc.property(shapes, OBJECTIVES[name][2], holds), { numRuns: 12 });
      for (const isSparse of [false, true].filter(() => name === 'logistic'))
        holds({ rows: 2100, inputs: 9, isSparse, intercept: true, isWeighted: true }, 2);
    },
  );

  test('logistic loss keeps its digits at any margin', () => {
    memory.scoped(() => {
      const { shard, h, t } = problemOf(kernels, { rows: 1, inputs: 1 }, 2);
      const objective = new SummedLoss(shard, logistic);
      const valueAt = (margin) => objective.value(memory.block(1, 1).load([margin / h.get(0, 0) / t[0][0]]));
      for (const margin of [-30, -1, 0, 1e-9, 0.3, 0.9, 20, 200])
        expect(valueAt(margin) / Math.log1p(Math.exp(-margin))).toBeCloseTo(1, 12);
      expect([valueAt(-1e200) / 1e200, valueAt(1e200), valueAt(Number.NaN)]).toEqual([
        expect.closeTo(1, 12),
        0,
        Number.NaN,
      ]);
    });
  });
});
