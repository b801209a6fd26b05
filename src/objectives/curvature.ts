// How much of a cost's Hessian is worth summing and factoring, which depends on the size of β.

import { roundUp } from '../arrays.js';
import { NodeError, RunError } from '../errors.js';
import { PADDING } from '../kernels/backend.js';
import type { Block } from '../kernels/block.js';
import { Cholesky } from '../kernels/cholesky.js';
import type { Kernels } from '../kernels/kernels.js';
import { type Segments, upperTriangle } from '../kernels/segments.js';
import type { Objective } from './objective.js';

/** With more weights than this, the whole Hessian costs more time than the trips that it saves. */
const MOST_NEWTON_WEIGHTS = 2048;
/** An L × L matrix of this size takes 134 MB. */
export const MOST_SQUARE_UNITS = 4096;
const MOST_BLOCK_ENTRIES = 2 * MOST_SQUARE_UNITS ** 2;

/** L and M. */
export interface WeightShape {
  readonly size: number;
  readonly outputs: number;
}

/** The Hessian, or a matrix that stands for it. */
export interface Curvature {
  readonly isHessian: boolean;
  /** Of the block that holds it. */
  readonly rows: number;
  readonly columns: number;
  /** Of its `segments`. */
  readonly length: number;
  add(matrix: Block, objective: Objective, beta: Block): void;
  /** Its distinct numbers, as a message. */
  segments(matrix: Block): Segments;
  /** Adds ridge · I, and overwrites the matrix with what `solve` needs. */
  factor(kernels: Kernels, matrix: Block, ridge: number): void;
  /** x ← matrix⁻¹ x, for an x of β's shape. */
  solve(kernels: Kernels, factor: Block, x: Block): void;
}

/** Whether a linear model has so many inputs that even squared error is better minimised in steps than through P. */
export function isWide({ hidden, isLinear }: { hidden: number; isLinear?: boolean }): boolean {
  return isLinear === true && hidden > MOST_SQUARE_UNITS;
}

export function curvatureFor(shape: WeightShape): Curvature {
  if (shape.size * shape.outputs <= MOST_NEWTON_WEIGHTS) return wholeHessian(shape);
  return (shape.size <= MOST_SQUARE_UNITS ? diagonalBlocks : diagonal)(shape);
}

/** It has a row and a column for each of β's padded `values`. */
function wholeHessian({ size, outputs }: WeightShape): Curvature {
  const width = roundUp(size, PADDING);
  return {
    isHessian: true,
    rows: outputs * width,
    columns: outputs * width,
    length: (outputs * size * (outputs * size + 1)) / 2,
    add: (matrix, objective, beta) => objective.addHessianAt(matrix, beta),
    segments(matrix): Segments {
      const pieces: Segments[] = [];
      for (let m = 0; m < outputs; m++) {
        for (let n = m; n < outputs; n++) {
          const tile = matrix.window(m * width, n * width, size, size);
          pieces.push(m === n ? upperTriangle(tile) : tile.rowViews);
        }
      }
      return pieces.flat();
    },
    factor: factorSquare,
    solve(kernels, factor, { values }): void {
      const column = kernels.memory.block(values.length, 1).load(values);
      new Cholesky(kernels, factor, true).solve(column).store(values);
    },
  };
}

/** The Hessian's L × L diagonal blocks, one above the other: one for each output, or else their mean for all. */
function diagonalBlocks({ size, outputs }: WeightShape): Curvature {
  const count = outputs * size ** 2 <= MOST_BLOCK_ENTRIES ? outputs : 1;
  const share = outputs / count;
  const blocksOf = (matrix: Block): Block[] =>
    Array.from({ length: count }, (_, k) => matrix.window(k * size, 0, size));
  return {
    isHessian: false,
    rows: count * size,
    columns: size,
    length: (count * size * (size + 1)) / 2,
    add: (matrix, objective, beta) => objective.addHessianBlocks(blocksOf(matrix), beta),
    segments: (matrix) => blocksOf(matrix).flatMap(upperTriangle),
    factor(kernels, matrix, ridge): void {
      for (const block of blocksOf(matrix)) factorSquare(kernels, block, ridge);
    },
    solve(kernels, factor, x): void {
      for (const [k, block] of blocksOf(factor).entries()) {
        const own = x.window(k * share, 0, share).transposed;
        own.copyFrom(new Cholesky(kernels, block, true).solve(kernels.memory.copy(own)));
      }
    },
  };
}

/** The Hessian's diagonal, in β's shape. */
export function diagonal({ size, outputs }: WeightShape): Curvature {
  return {
    isHessian: false,
    rows: outputs,
    columns: size,
    length: outputs * size,
    add: (matrix, objective, beta) => objective.addHessianDiagonal(matrix, beta),
    segments: (matrix) => matrix.rowViews,
    factor(_, { values }, ridge): void {
      for (let i = 0; i < values.length; i++) values[i] += ridge;
    },
    solve(_, { values: entries }, { values }): void {
      for (let i = 0; i < values.length; i++) values[i] /= entries[i];
    },
  };
}

/** At a very large C, rounding would leave the matrix singular if the ridge alone were added. */
function factorSquare(kernels: Kernels, matrix: Block, ridge: number): void {
  matrix.addToDiagonal(Math.max(ridge, 4 * Number.EPSILON * matrix.trace));
  try {
    new Cholesky(kernels, matrix);
  } catch (cause) {
    if (!(cause instanceof RunError)) throw cause;
    throw new NodeError(
      'The Hessian of the cost is not positive definite. A loss of your own must be convex; if it is, lower --c.',
      { cause },
    );
  }
}
