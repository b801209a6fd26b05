import type { Block } from '../kernels/block.js';

/**
 * The loss of some rows, weighted and summed, as a function of β (M × L). The penalty ‖β‖²/(2C) is not part of it, since each
 * node's share of that depends on the size of the network.
 */
export interface Objective {
  value(beta: Block): number;
  addGradient(gradient: Block, beta: Block): void;
  /** Adds `scale` times the gradient of some of the rows' loss. `picks` are places among the rows, and may repeat. */
  addBatchGradient(gradient: Block, beta: Block, picks: Int32Array, scale: number): void;
  /** Adds κP to the upper triangle of an L × L matrix. No output's loss curves by more than that, at any β. */
  addCurvatureBound(bound: Block): void;
  /** The largest eigenvalue of κP, to nine digits and from above. Rows that are held need no L × L matrix for it. */
  largestCurvature(): number;
  /** Adds the Hessian at `beta`, times `direction`. */
  addHessianProduct(product: Block, direction: Block, beta: Block): void;
  /** Fills a zeroed `beta` with the minimiser of the loss plus ridge · ‖β‖²/2. */
  minimise(ridge: number, beta: Block): void;
}
