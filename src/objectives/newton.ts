import { dot, norm } from '../arrays.js';
import { NodeError } from '../errors.js';
import type { Block } from '../kernels/block.js';
import { Cholesky } from '../kernels/cholesky.js';
import type { Kernels } from '../kernels/kernels.js';

const MOST_STEPS = 1000;
/** Relative to β: a step this short is the last, and one this short may be all rounding. */
const LAST_STEP = 1e-11;
const ROUNDING = 1e-7;
/** An old Hessian serves while each step is at most this share of the one before. */
const GOOD_PROGRESS = 0.1;
/** A step may pass the lowest point on its line until the slope has regained this share. */
const OVERSHOOT = 0.1;
const MOST_HALVINGS = 60;

/** A loss that depends on β only through its rows' outputs, which a line search can then move without a product. */
export interface LossOfOutputs {
  readonly kernels: Kernels;
  outputs(beta: Block): Block;
  slopes(outputs: Block): Block;
  addGradientFrom(gradient: Block, outputs: Block): Block;
  addHessian(hessian: Block, outputs: Block): Block;
}

/** hessian⁻¹ gradient, in the gradient's shape. */
function newtonDirection(kernels: Kernels, hessian: Cholesky, gradient: Block): Block {
  const { values } = gradient;
  const column = hessian.solve(kernels.memory.block(values.length, 1).load(values));
  const direction = kernels.memory.block(gradient.rows, gradient.columns);
  column.store(direction.values);
  return direction;
}

/** Solves ridge · β + ∇loss(β) = flow by Newton's method, keeping one Hessian for as long as it serves. */
export class Newton {
  /** The factor of the Hessian in use. */
  readonly factor: Block;
  readonly #ridge: number;
  #hessian?: Cholesky;

  /** Improves `beta` in place. */
  constructor(
    readonly loss: LossOfOutputs,
    ridge: number,
    readonly beta: Block,
  ) {
    this.#ridge = ridge;
    this.factor = loss.kernels.memory.block(beta.values.length, beta.values.length);
  }

  solve(flow: Block): void {
    const { memory } = this.loss.kernels;
    let [last, renews] = [Infinity, !this.#hessian];
    for (let count = 0; count < MOST_STEPS; count++) {
      const length = memory.scoped(() => this.#step(flow, renews));
      const size = norm(this.beta.values);
      const isSlow = length > GOOD_PROGRESS * last;
      if (!(length > LAST_STEP * size) || (renews && length >= last && length < ROUNDING * size)) return;
      [last, renews] = [length, isSlow];
    }
    throw new NodeError(
      `Newton's method did not settle in ${MOST_STEPS} steps. Lower --c; for a loss of your own, check that it is convex and that its Hessian fits its gradient.`,
    );
  }

  /** Returns the length of the whole step, of which it may have taken less. */
  #step(flow: Block, renews: boolean): number {
    const { loss, beta } = this;
    const { kernels } = loss;
    const outputs = loss.outputs(beta);
    if (renews) {
      this.factor.values.fill(0);
      this.#hessian = new Cholesky(kernels, loss.addHessian(this.factor, outputs).addToDiagonal(this.#ridge));
    }
    const linear = kernels.combine(kernels.memory.copy(beta), this.#ridge, beta, -1, flow);
    const gradient = loss.addGradientFrom(kernels.memory.copy(linear), outputs);
    const step = newtonDirection(kernels, this.#hessian as Cholesky, gradient);
    const length = norm(step.values);
    const share =
      length > ROUNDING * norm(beta.values) ? this.#shareToTake(step, outputs, linear, gradient) : 1;
    kernels.combine(beta, 1, beta, -share, step);
    return length;
  }

  /** A user's loss comes without its value, so the line is searched by its slope. */
  #shareToTake(step: Block, outputs: Block, linear: Block, gradient: Block): number {
    const { loss } = this;
    const { kernels } = loss;
    const change = loss.outputs(step);
    const moved = kernels.memory.block(outputs.rows, outputs.columns);
    const descentAt = (share: number): number =>
      dot(linear.values, step.values) -
      share * this.#ridge * dot(step.values, step.values) +
      kernels.memory.scoped(() =>
        dot(loss.slopes(kernels.combine(moved, 1, outputs, -share, change)).values, change.values),
      );
    const first = dot(gradient.values, step.values);
    if (descentAt(1) >= -OVERSHOOT * first) return 1;
    let [short, long] = [0, 1];
    for (let halving = 0; halving < MOST_HALVINGS; halving++) {
      const middle = (short + long) / 2;
      const descent = descentAt(middle);
      if (descent < 0) long = middle;
      else if (descent > OVERSHOOT * first) short = middle;
      else return middle;
    }
    return short;
  }
}
