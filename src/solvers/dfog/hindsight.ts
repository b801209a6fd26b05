import { type LabelledRows, marginsOf } from '../../data/labelled-rows.js';
import { minimise } from '../../objectives/lbfgs.js';
import { lossAt, slopeAt } from '../../objectives/margin-losses.js';
import { penaltyOf } from '../../objectives/penalties.js';
import type { Rule } from './agents.js';

/** The corners of the hinge and of |w| are rounded off by each of these in turn. */
const SMOOTHING = [1, 1e-1, 1e-2, 1e-3, 1e-4, 1e-5];

/** Non-zeros and weights that a search gets through in about a second. */
const QUICK_SIZE = 600_000;

function smoothingFor({ loss, penalty }: Rule): readonly number[] {
  return loss === 'hinge' || penalty === 'l1' ? SMOOTHING : [1];
}

export function isQuickInHindsight({ values, columns }: LabelledRows, rule: Rule): boolean {
  // Corners, and a weak penalty, both take many more steps.
  const slowness = smoothingFor(rule).length ** 2 * (rule.lambda < 1e-4 ? 4 : 1);
  return (values.length + 10 * columns) * slowness < QUICK_SIZE;
}

/** Returns each row's loss f under the best fixed weights in hindsight, and the λr that every row adds to it. */
export function bestFixedCosts(rows: LabelledRows, rule: Rule): { losses: Float64Array; held: number } {
  const { loss, penalty, prior, lambda } = rule;
  const weights = bestFixedWeights(rows, rule);
  const held = lambda * weights.reduce((sum, weight) => sum + penaltyOf(penalty, weight, prior), 0);
  return { losses: marginsOf(rows, weights).map((z, row) => lossAt(loss, z, rows.labels[row])), held };
}

export function bestFixedWeights(rows: LabelledRows, rule: Rule): Float64Array {
  const { penalty, prior } = rule;
  // Under KL the search is over √w, which keeps w above 0.
  const weightsAt = (point: Float64Array): Float64Array =>
    penalty === 'kl' ? point.map((root) => root * root) : point;
  let point: Float64Array = new Float64Array(rows.columns).fill(penalty === 'kl' ? Math.sqrt(prior) : 0);
  for (const smoothing of smoothingFor(rule)) {
    point = minimise(point, (at, gradient) => {
      const weights = weightsAt(at);
      const cost =
        meanLoss(rows, rule, weights, smoothing, gradient) + addPenalty(rule, weights, smoothing, gradient);
      if (penalty === 'kl') for (let i = 0; i < at.length; i++) gradient[i] *= 2 * at[i];
      return cost;
    });
  }
  return weightsAt(point);
}

function meanLoss(
  rows: LabelledRows,
  { loss }: Rule,
  weights: Float64Array,
  smoothing: number,
  gradient: Float64Array,
): number {
  const { offsets, indices, values, labels } = rows;
  // A logistic loss that is moved to the hinge's corner, and narrowed, tends to the hinge.
  const [corner, width] = loss === 'hinge' ? [1, smoothing] : [0, 1];
  const smooth = loss === 'hinge' ? 'logistic' : loss;
  return marginsOf(rows, weights).reduce((sum, margin, row) => {
    const z = (margin - corner * labels[row]) / width;
    const slope = slopeAt(smooth, z, labels[row]) / rows.rows;
    for (let k = offsets[row]; k < offsets[row + 1]; k++) gradient[indices[k]] += slope * values[k];
    return sum + (width * lossAt(smooth, z, labels[row])) / rows.rows;
  }, 0);
}

function addPenalty(
  { penalty, prior, lambda }: Rule,
  weights: Float64Array,
  smoothing: number,
  gradient: Float64Array,
): number {
  return weights.reduce((sum, weight, i) => {
    if (penalty === 'l1') {
      const size = Math.hypot(weight, smoothing);
      gradient[i] += (lambda * weight) / size;
      return sum + lambda * size;
    }
    gradient[i] += lambda * (penalty === 'l2' ? weight : Math.log((weight || Number.MIN_VALUE) / prior));
    return sum + lambda * penaltyOf(penalty, weight, prior);
  }, 0);
}
