import type { KERNEL_LOSSES } from '../kernels/backend.js';

/** The loss of one row, given by its derivatives in the row's M outputs. It must be convex in them. */
export interface Cost {
  /** M numbers. `target` has ±1 for each class's output, or the scaled targets. */
  gradient(output: Float64Array, target: Float64Array): ArrayLike<number>;
  /** M rows of M numbers. */
  hessian(output: Float64Array, target: Float64Array): ArrayLike<ArrayLike<number>>;
}

/** A loss of one row, with its value. */
export interface Loss extends Cost {
  /** κ: the largest eigenvalue that the Hessian can have. */
  readonly curvature: number;
  /** The kernel that does the same for many rows at once, if there is one. */
  readonly kernel?: { readonly name: (typeof KERNEL_LOSSES)[number]; readonly delta?: number };
  value(output: Float64Array, target: Float64Array): number;
}
