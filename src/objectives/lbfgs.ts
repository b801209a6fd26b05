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
  /** One number: their product. */
  readonly curvature: Float64Array;
}

interface Slope {
  readonly point: Float64Array;
  readonly gradient: Float64Array;
}

/** The inverse Hessian that limited-memory BFGS infers from its last steps. */
export class InverseHessian {
  /** The number of steps so far, and then a ring of the last few. */
  readonly state: Float64Array;
  readonly #ring: Step[];

  constructor(size: number, steps = REMEMBERED_STEPS) {
    this.state = new Float64Array(1 + steps * (2 * size + 1));
    this.#ring = Array.from({ length: steps }, (_, place) => {
      const own = this.state.subarray(1 + place * (2 * size + 1));
      const [move, change] = [own.subarray(1, 1 + size), own.subarray(1 + size, 1 + 2 * size)];
      return { curvature: own.subarray(0, 1), move, change };
    });
  }

  remember(from: Slope, to: Slope): void {
    const [move, change] = [to.point.slice(), to.gradient.slice()];
    addScaled(move, -1, from.point);
    addScaled(change, -1, from.gradient);
    const curvature = dot(move, change);
    if (!(curvature > 0) || this.#ring.length === 0) return;
    const step = this.#ring[this.state[0]++ % this.#ring.length];
    step.curvature[0] = curvature;
    step.move.set(move);
    step.change.set(change);
  }

  /** `precondition` gives a new array: its argument times a first guess at the inverse Hessian, which the steps correct. */
  times(gradient: Float64Array, precondition = (x: Float64Array): Float64Array => x.slice()): Float64Array {
    const [ring, [count]] = [this.#ring, this.state];
    const newestFirst = ring.slice(0, count).map((_, age) => ring[(count - 1 - age) % ring.length]);
    const rest = gradient.slice();
    const shares = newestFirst.map(({ move, change, curvature }) => {
      const share = dot(move, rest) / curvature[0];
      addScaled(rest, -share, change);
      return share;
    });
    const direction = precondition(rest);
    if (count > 0) {
      const [{ change, curvature }] = newestFirst;
      addScaled(direction, curvature[0] / dot(change, precondition(change)) - 1, direction);
    }
    for (let age = newestFirst.length - 1; age >= 0; age--) {
      const { move, change, curvature } = newestFirst[age];
      addScaled(direction, shares[age] - dot(change, direction) / curvature[0], move);
    }
    return direction;
  }
}

/** Where a smooth cost is least, by limited-memory BFGS. */
export function minimise(start: Float64Array, costOf: Cost): Float64Array {
  const probe = (point: Float64Array): Slope & { cost: number } => {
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
    inverseHessian.remember({ point, gradient }, here);
  }
  return here.point;
}
