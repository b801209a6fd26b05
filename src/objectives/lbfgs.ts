import { addScaled, dot } from '../arrays.js';

export const REMEMBERED_STEPS = 20;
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

/** The inverse Hessian that limited-memory BFGS infers from its last steps. */
export class InverseHessian {
  /** Newest first: each step's curvature, move and change. A place whose curvature is 0 is empty. */
  readonly state: Float64Array;
  readonly #size: number;

  constructor(size: number, steps = REMEMBERED_STEPS) {
    this.#size = size;
    this.state = new Float64Array(steps * (2 * size + 1));
  }

  remember(move: Float64Array, change: Float64Array): void {
    const curvature = dot(move, change);
    if (!(curvature > 0) || this.state.length === 0) return;
    this.state.copyWithin(2 * this.#size + 1, 0);
    this.state[0] = curvature;
    this.state.set(move, 1);
    this.state.set(change, 1 + this.#size);
  }

  /** `precondition` gives a new array: its argument times a first guess at the inverse Hessian, which the steps correct. */
  times(gradient: Float64Array, precondition = (x: Float64Array): Float64Array => x.slice()): Float64Array {
    const steps = this.#steps();
    const rest = gradient.slice();
    const shares = steps.map(({ move, change, curvature }) => {
      const share = dot(move, rest) / curvature;
      addScaled(rest, -share, change);
      return share;
    });
    const direction = precondition(rest);
    if (steps.length > 0) {
      const [{ change, curvature }] = steps;
      addScaled(direction, curvature / dot(change, precondition(change)) - 1, direction);
    }
    for (let i = steps.length - 1; i >= 0; i--) {
      const { move, change, curvature } = steps[i];
      addScaled(direction, shares[i] - dot(change, direction) / curvature, move);
    }
    return direction;
  }

  #steps(): Step[] {
    const [{ state }, size] = [this, this.#size];
    const steps: Step[] = [];
    for (let at = 1; state[at - 1] > 0; at += 2 * size + 1) {
      const [move, change] = [state.subarray(at, at + size), state.subarray(at + size, at + 2 * size)];
      steps.push({ move, change, curvature: state[at - 1] });
    }
    return steps;
  }
}

/** Where a smooth cost is least, by limited-memory BFGS. */
export function minimise(start: Float64Array, costOf: Cost): Float64Array {
  const probe = (point: Float64Array): { point: Float64Array; gradient: Float64Array; cost: number } => {
    const gradient = new Float64Array(point.length);
    return { point, gradient, cost: costOf(point, gradient) };
  };
  const inverseHessian = new InverseHessian(start.length);
  let here = probe(start);
  for (let count = 0; count < MOST_STEPS; count++) {
    const { point, gradient, cost } = here;
    const uphill = inverseHessian.times(gradient);
    const promised = dot(uphill, gradient);
    for (let length = 1; ; length /= 3) {
      if (length < SHORTEST_STEP) return point;
      here = probe(point.map((value, i) => value - length * uphill[i]));
      if (here.cost <= cost - 1e-4 * length * promised) break;
    }
    if (cost - here.cost <= LEAST_GAIN * cost) break;
    inverseHessian.remember(
      here.point.map((value, i) => value - point[i]),
      here.gradient.map((value, i) => value - gradient[i]),
    );
  }
  return here.point;
}
