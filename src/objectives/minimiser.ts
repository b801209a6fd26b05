import { addScaled, dot, norm, relative } from '../arrays.js';
import type { Block } from '../kernels/block.js';
import type { Kernels } from '../kernels/kernels.js';
import type { Segments } from '../kernels/segments.js';
import { type Curvature, curvatureFor, type WeightShape } from './curvature.js';
import { InverseHessian, REMEMBERED_STEPS } from './lbfgs.js';
import type { Objective } from './objective.js';

/** A step must gain this share of what its first slope promised. */
const LEAST_GAIN = 1e-4;
/** Where the cost cannot tell, a step may pass the lowest point on its line until the slope has regained this share. */
const OVERSHOOT = 0.1;
/** A change of less than this share of the cost may be all rounding. */
const RESOLUTION = 1e-12;
/** The search ends after this many trials in a row that lower neither the cost nor the gradient. */
const PATIENCE = { newton: 3, lbfgs: 60 };
/** L-BFGS renews its preconditioner after this many steps, and whenever their number has doubled. */
const FIRST_RENEWAL = 4;
/** The error at which a minimiser that has no `--tol` stops. */
const NEAR_ENOUGH = 1e-10;

/** The summed loss at one point, with its gradient and, if it is asked for, its curvature. Allocates in its caller's scope. */
export class Evaluation {
  readonly value = new Float64Array(1);
  readonly gradient: Block;
  readonly matrix?: Block;
  isValueRough = false;
  readonly #curvature: Curvature;

  constructor(
    { memory }: Kernels,
    readonly point: Block,
    hasCurvature: boolean,
  ) {
    this.#curvature = curvatureFor(shapeOf(point));
    this.gradient = memory.block(point.rows, point.columns);
    if (hasCurvature) this.matrix = memory.block(this.#curvature.rows, this.#curvature.columns);
  }

  /** All of it as one message. */
  get segments(): Segments {
    const curvature = this.matrix ? this.#curvature.segments(this.matrix) : [];
    return [this.value, ...this.gradient.rowViews, ...curvature];
  }

  add(objective: Objective): this {
    this.isValueRough = objective.isValueRough === true;
    this.value[0] += objective.value(this.point);
    objective.addGradient(this.gradient, this.point);
    if (this.matrix) this.#curvature.add(this.matrix, objective, this.point);
    return this;
  }
}

/** The places of a `Minimiser`'s single numbers. They lie in an array so that a checkpoint can save them. */
const [STEPS, COST, SHARE, LEAST_GRADIENT, IDLE_TRIALS, IGNORES_SHIFT] = [0, 1, 2, 3, 4, 5];

/**
 * Minimises a loss plus ridge · ‖β‖²/2, by Newton's method or, where the Hessian is too large, by preconditioned L-BFGS.
 * It sees no rows: it names a trial point, and is told the `Evaluation` there. A step that does not lower the cost is cut.
 */
export class Minimiser {
  /** The best so far, as β's padded `values`. */
  readonly point: Float64Array;
  readonly #gradient: Float64Array;
  /** The trial point is `point − share · uphill`. */
  readonly #uphill: Float64Array;
  readonly #numbers = Float64Array.of(0, 0, 0, Infinity, 0, 0);
  readonly #kernels: Kernels;
  readonly #ridge: number;
  readonly #curvature: Curvature;
  readonly #factor: Block;
  readonly #inverseHessian: InverseHessian;

  constructor(kernels: Kernels, start: Block, ridge: number) {
    const { length } = start.values;
    this.point = start.values.slice();
    this.#gradient = new Float64Array(length);
    this.#uphill = new Float64Array(length);
    this.#kernels = kernels;
    this.#ridge = ridge;
    this.#curvature = curvatureFor(shapeOf(start));
    const { rows, columns, isHessian } = this.#curvature;
    this.#factor = kernels.memory.block(rows, columns);
    this.#inverseHessian = new InverseHessian(length, isHessian ? 0 : REMEMBERED_STEPS);
  }

  /** All that trials change. */
  get state(): Record<string, Float64Array> {
    return {
      numbers: this.#numbers,
      point: this.point,
      gradient: this.#gradient,
      uphill: this.#uphill,
      steps: this.#inverseHessian.state,
      preconditioner: this.#curvature.isHessian ? new Float64Array() : this.#factor.values,
    };
  }

  /** Whether the next evaluation must have the curvature. */
  get needsCurvature(): boolean {
    const steps = this.#numbers[STEPS];
    const isRenewal = steps === 0 || (steps >= FIRST_RENEWAL && Number.isInteger(Math.log2(steps)));
    return this.#curvature.isHessian || isRenewal;
  }

  /** A true bound on ‖point − β*‖ / ‖β*‖. A cost that curves by at least the ridge is least within ‖gradient‖ / ridge. */
  get error(): number {
    const bound = norm(this.#gradient) / this.#ridge;
    return relative(bound, Math.max(0, norm(this.point) - bound));
  }

  /** Whether rounding hides any further progress. */
  get hasStalled(): boolean {
    const patience = PATIENCE[this.#curvature.isHessian ? 'newton' : 'lbfgs'];
    return this.#numbers[IDLE_TRIALS] >= patience || !(norm(this.#uphill) > 0);
  }

  /** Learns from the evaluation, and moves its point to the next trial. Returns whether the last became `point`. */
  take(evaluation: Evaluation): boolean {
    const numbers = this.#numbers;
    const [trial, gradient] = [evaluation.point.values, evaluation.gradient.values];
    if (numbers[STEPS] === 0 && !this.#curvature.isHessian)
      numbers[IGNORES_SHIFT] = Number(norm(meanRow(evaluation.gradient)) < 1e-8 * norm(gradient));
    addScaled(gradient, this.#ridge, trial);
    const cost = evaluation.value[0] + (this.#ridge * dot(trial, trial)) / 2;
    const promised = numbers[SHARE] * dot(this.#gradient, this.#uphill);
    const isResolved = promised > RESOLUTION * Math.abs(numbers[COST]);
    const cut = this.#cutFor({
      promised,
      left: numbers[SHARE] * dot(gradient, this.#uphill),
      gain: isResolved && !evaluation.isValueRough ? numbers[COST] - cost : undefined,
    });
    const isAccepted = numbers[STEPS] === 0 || cut === 1;

    const isFlatter = isAccepted && norm(gradient) < 0.99 * numbers[LEAST_GRADIENT];
    if (isFlatter) numbers[LEAST_GRADIENT] = norm(gradient);
    numbers[IDLE_TRIALS] = isResolved || isFlatter ? 0 : numbers[IDLE_TRIALS] + 1;

    if (isAccepted) this.#moveTo(evaluation, cost);
    else numbers[SHARE] *= cut;
    trial.set(this.point);
    addScaled(trial, -numbers[SHARE], this.#uphill);
    return isAccepted;
  }

  /**
   * The share of a step to try in its place, or 1 if it will do. Over the whole step, the slope at its start `promised`
   * one fall in the cost and the slope at its end `left` another. `gain` is the true fall, where that is known.
   */
  #cutFor({ promised, left, gain }: { promised: number; left: number; gain?: number }): number {
    // A convex cost that is still falling has fallen.
    if (left >= 0) return 1;
    if (gain === undefined ? left >= -OVERSHOOT * promised : gain >= LEAST_GAIN * promised) return 1;
    // Without values, aim at the slope's zero. With them, at least halve the step, or go to where the two tangents meet.
    const cut =
      gain === undefined ? promised / (promised - left) : Math.min(0.5, (gain - left) / (promised - left));
    // An overflow at the trial point leaves no number to go by.
    return Math.max(0.01, cut || 0);
  }

  #moveTo({ point, gradient, matrix }: Evaluation, cost: number): void {
    const [kernels, numbers] = [this.#kernels, this.#numbers];
    if (numbers[STEPS]++ > 0)
      this.#inverseHessian.remember(
        { point: this.point, gradient: this.#gradient },
        { point: point.values, gradient: gradient.values },
      );
    this.point.set(point.values);
    this.#gradient.set(gradient.values);
    if (matrix) this.#curvature.factor(kernels, kernels.combine(this.#factor, 1, matrix), this.#ridge);
    const precondition = (vector: Float64Array): Float64Array =>
      kernels.memory.scoped(() => {
        const x = kernels.memory.block(point.rows, point.columns);
        x.values.set(vector);
        return this.#precondition(x).values.slice();
      });
    this.#uphill.set(this.#inverseHessian.times(this.#gradient, precondition));
    numbers[COST] = cost;
    numbers[SHARE] = 1;
  }

  /**
   * Softmax ignores a shift of all its outputs alike, which shows in a gradient whose rows add up to 0. Along such a shift
   * only the ridge curves. The diagonal blocks cannot know that, and L-BFGS would take ten times the steps to learn it.
   */
  #precondition(x: Block): Block {
    const shift = this.#numbers[IGNORES_SHIFT] ? meanRow(x) : undefined;
    if (shift) addToRows(x, -1, shift);
    this.#curvature.solve(this.#kernels, this.#factor, x);
    if (shift) addToRows(addToRows(x, -1, meanRow(x)), 1 / this.#ridge, shift);
    return x;
  }
}

/** The numbers that a `Minimiser` and an `Evaluation` hold, in units of L². */
export function minimiserSquares(shape: WeightShape): number {
  const { rows, columns } = curvatureFor(shape);
  return (2 * rows * columns + (2 * REMEMBERED_STEPS + 12) * shape.outputs * shape.size) / shape.size ** 2;
}

/** Improves `beta` in place, where all the rows are at hand. */
export function minimiseAlone(kernels: Kernels, objective: Objective, ridge: number, beta: Block): void {
  const minimiser = new Minimiser(kernels, beta, ridge);
  do {
    kernels.memory.scoped(() =>
      minimiser.take(new Evaluation(kernels, beta, minimiser.needsCurvature).add(objective)),
    );
  } while (minimiser.error > NEAR_ENOUGH && !minimiser.hasStalled);
  beta.values.set(minimiser.point);
}

function meanRow(x: Block): Float64Array {
  const mean = new Float64Array(x.columns);
  for (const row of x.rowViews) addScaled(mean, 1 / x.rows, row);
  return mean;
}

function addToRows(x: Block, scale: number, values: Float64Array): Block {
  for (const row of x.rowViews) addScaled(row, scale, values);
  return x;
}

function shapeOf(beta: Block): WeightShape {
  return { size: beta.columns, outputs: beta.rows };
}
