// The cost that the solvers on split columns minimise: the mean of f(x·w, y) over the rows, plus λ r(w).

import { addScaled, dot, norm } from '../arrays.js';
import { type LabelledRows, marginsOf } from '../data/labelled-rows.js';
import { curvatureAt, lossAt, type MarginLoss, slopeAt } from './margin-losses.js';
import { type Penalty, penaltyOf } from './penalties.js';

const MOST_NEWTON_STEPS = 50;
const MOST_CONJUGATE_STEPS = 500;
const SHORTEST_STEP = 1e-10;
/** The search ends when the gradient has fallen to this share of its first size. */
const GRADIENT_LEFT = 1e-13;
/** Costs that differ by this share are equal but for rounding. */
const ROUNDING = 1e-13;

export interface MeanCost {
  readonly loss: MarginLoss;
  readonly penalty: Penalty;
  readonly lambda: number;
  /** The KL penalty's p: 1/d. */
  readonly prior: number;
}

/** Whether the cost has a gradient and a Hessian everywhere. It is then λ-strongly convex, too. */
export function isSmooth<Cost extends Pick<MeanCost, 'loss' | 'penalty'>>(
  cost: Cost,
): cost is Cost & { loss: Exclude<MarginLoss, 'hinge'> } {
  return cost.loss !== 'hinge' && cost.penalty === 'l2';
}

export function costAt(
  { loss, penalty, lambda, prior }: MeanCost,
  labels: Float64Array,
  margins: Float64Array,
  weights: Float64Array,
): number {
  let [losses, penalties] = [0, 0];
  for (let row = 0; row < margins.length; row++) losses += lossAt(loss, margins[row], labels[row]);
  for (let i = 0; i < weights.length; i++) penalties += penaltyOf(penalty, weights[i], prior);
  return losses / margins.length + lambda * penalties;
}

/** f′ for each row. */
export function slopesAt(loss: MarginLoss, labels: Float64Array, margins: Float64Array): Float64Array {
  const slopes = new Float64Array(margins.length);
  for (let row = 0; row < slopes.length; row++) slopes[row] = slopeAt(loss, margins[row], labels[row]);
  return slopes;
}

/** Xᵀ slopes / N + λ w, which is the gradient of a smooth cost. */
export function gradientAt(
  { rows, offsets, indices, values }: LabelledRows,
  slopes: Float64Array,
  lambda: number,
  weights: Float64Array,
): Float64Array {
  const gradient = new Float64Array(weights.length);
  for (let row = 0; row < rows; row++) {
    const share = slopes[row] / rows;
    for (let k = offsets[row], end = offsets[row + 1]; k < end; k++)
      gradient[indices[k]] += share * values[k];
  }
  addScaled(gradient, lambda, weights);
  return gradient;
}

/** Where a smooth cost is least, by Newton's method. Each step is found by conjugate gradients, so no matrix is formed. */
export function smoothOptimum(
  rows: LabelledRows,
  cost: MeanCost & { loss: Exclude<MarginLoss, 'hinge'> },
): Float64Array {
  const { loss, lambda } = cost;
  const probe = (weights: Float64Array) => {
    const margins = marginsOf(rows, weights);
    const slopes = slopesAt(loss, rows.labels, margins);
    const gradient = gradientAt(rows, slopes, lambda, weights);
    return { weights, slopes, gradient, value: costAt(cost, rows.labels, margins, weights) };
  };
  let here = probe(new Float64Array(rows.columns));
  const first = norm(here.gradient);
  for (let count = 0; count < MOST_NEWTON_STEPS; count++) {
    const { weights, slopes, gradient, value } = here;
    const left = norm(gradient) / first;
    if (!(left > GRADIENT_LEFT)) break;
    const curvatures = slopes.map((slope) => curvatureAt(loss, slope));
    const hessianTimes = (vector: Float64Array): Float64Array => {
      const changes = marginsOf(rows, vector);
      for (let row = 0; row < changes.length; row++) changes[row] *= curvatures[row];
      return gradientAt(rows, changes, lambda, vector);
    };
    const share = Math.max(Math.min(0.1, Math.sqrt(left)), GRADIENT_LEFT / left / 2);
    const uphill = conjugateGradients(hessianTimes, gradient, share);
    const promised = dot(uphill, gradient);
    for (let length = 1; ; length /= 2) {
      if (length < SHORTEST_STEP) return weights;
      here = probe(weights.map((weight, i) => weight - length * uphill[i]));
      if (here.value <= value * (1 + ROUNDING) - 1e-4 * length * promised) break;
    }
    if (promised < ROUNDING * value && norm(here.gradient) > norm(gradient) / 2) break;
  }
  return here.weights;
}

/** Solves A x = b until the residual is this `share` of b. */
function conjugateGradients(
  times: (vector: Float64Array) => Float64Array,
  b: Float64Array,
  share: number,
): Float64Array {
  const [x, residual] = [new Float64Array(b.length), b.slice()];
  let direction = b;
  let square = dot(b, b);
  const enough = share * share * square;
  for (let count = 0; count < MOST_CONJUGATE_STEPS && square > enough; count++) {
    const product = times(direction);
    const length = square / dot(direction, product);
    if (!(length > 0 && length < Infinity)) break;
    addScaled(x, length, direction);
    addScaled(residual, -length, product);
    const before = square;
    square = dot(residual, residual);
    direction = direction.map((value, i) => residual[i] + (square / before) * value);
  }
  return x;
}
