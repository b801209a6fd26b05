import type { Block } from '../kernels/block.js';

/**
 * The loss of some rows, weighted and summed, as a function of β (M × L). The penalty ‖β‖²/(2C) is not part of it, since each
 * node's share of that depends on the size of the network.
 */
export interface Objective {
  /** Whether `value` has only the right order of size, as under a user's loss that gives none. */
  readonly isValueRough?: boolean;
  value(beta: Block): number;
  addGradient(gradient: Block, beta: Block): void;
  /** Adds `scale` times the gradient of some of the rows' loss. `picks` are places among the rows, and may repeat. */
  addBatchGradient(gradient: Block, beta: Block, picks: Int32Array, scale: number): void;
  /** Adds κP to the upper triangle of an L × L matrix. No output's loss curves by more than that, at any β. */
  addCurvatureBound(bound: Block): void;
  /** The largest eigenvalue of κP, to nine digits and from above. Rows that are held need no L × L matrix for it. */
  largestCurvature(): number;
  /** Adds the Hessian at `beta` to the upper triangle of a matrix with a row and a column for each of β's padded `values`. */
  addHessianAt(hessian: Block, beta: Block): void;
  /** Adds only its M diagonal blocks, to the upper triangles of L × L matrices. A lone matrix gets their mean. */
  addHessianBlocks(blocks: readonly Block[], beta: Block): void;
  /** Adds only its diagonal, in β's shape. */
  addHessianDiagonal(diagonal: Block, beta: Block): void;
  /** Adds the Hessian at `beta`, times `direction`. */
  addHessianProduct(product: Block, direction: Block, beta: Block): void;
  /** Fills a zeroed `beta` with the minimiser of the loss plus ridge · ‖β‖²/2. */
  minimise(ridge: number, beta: Block): void;
}
