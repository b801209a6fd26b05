import { addScaled, dot } from '../arrays.js';

const REMEMBERED_STEPS = 20;
const MOST_STEPS = 500;
const SHORTEST_STEP = 1e-14;
/** A step that gains less than this share of the cost ends the search. */
const LEAST_GAIN = 1e-11;

/** Returns the cost at `point`, and adds its gradient to the zeroed `gradient`. */
type Cost = (point: Float64Array, gradient: Float64Array) => number;

interface Step {
  readonly move: Float64Array;
  /** Of the gradient, along the move. */
  readonly change: Float64Array;
  readonly curvature: number;
}

/** Where a smooth cost is least, by limited-memory BFGS. */
export function minimise(start: Float64Array, costOf: Cost): Float64Array {
  const probe = (point: Float64Array): { point: Float64Array; gradient: Float64Array; cost: number } => {
    const gradient = new Float64Array(point.length);
    return { point, gradient, cost: costOf(point, gradient) };
  };
  const steps: Step[] = [];
  let here = probe(start);
  for (let count = 0; count < MOST_STEPS; count++) {
    const { point, gradient, cost } = here;
    const uphill = newtonDirection(gradient, steps);
    const promised = dot(uphill, gradient);
    for (let length = 1; ; length /= 3) {
      if (length < SHORTEST_STEP) return point;
      here = probe(point.map((value, i) => value - length * uphill[i]));
      if (here.cost <= cost - 1e-4 * length * promised) break;
    }
    if (cost - here.cost <= LEAST_GAIN * cost) break;
    const move = here.point.map((value, i) => value - point[i]);
    const change = here.gradient.map((value, i) => value - gradient[i]);
    const curvature = dot(move, change);
    if (curvature > 0 && steps.unshift({ move, change, curvature }) > REMEMBERED_STEPS) steps.pop();
  }
  return here.point;
}

/** The gradient times the inverse Hessian that the steps imply, newest first. */
function newtonDirection(gradient: Float64Array, steps: readonly Step[]): Float64Array {
  const direction = gradient.slice();
  const shares = steps.map(({ move, change, curvature }) => {
    const share = dot(move, direction) / curvature;
    addScaled(direction, -share, change);
    return share;
  });
  if (steps.length > 0)
    addScaled(direction, steps[0].curvature / dot(steps[0].change, steps[0].change) - 1, direction);
  for (let i = steps.length - 1; i >= 0; i--) {
    const { move, change, curvature } = steps[i];
    addScaled(direction, shares[i] - dot(change, direction) / curvature, move);
  }
  return direction;
}
