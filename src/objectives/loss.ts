import type { KERNEL_LOSSES } from '../kernels/backend.js';

/** The loss of one row, given by its derivatives in the row's M outputs. It must be convex in them. */
export interface Cost {
  /** M numbers. `target` has ±1 for each class's output, or the scaled targets. */
  gradient(output: Float64Array, target: Float64Array): ArrayLike<number>;
  /** M rows of M numbers. */
  hessian(output: Float64Array, target: Float64Array): ArrayLike<ArrayLike<number>>;
  /** The loss itself. Without it, a run reports no cost. */
  value?(output: Float64Array, target: Float64Array): number;
  /** κ: the largest eigenvalue that the Hessian can have. Without it, the Hessian is probed for one. */
  readonly curvature?: number;
}

export interface Loss extends Required<Cost> {
  /** Whether `value` has only the right order of size, which is enough to show that a cost is running away. */
  readonly isValueRough?: boolean;
  /** The kernel that does the same for many rows at once, if there is one. */
  readonly kernel?: { readonly name: (typeof KERNEL_LOSSES)[number]; readonly delta?: number };
}
