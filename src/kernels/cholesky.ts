import { roundUp } from '../arrays.js';
import { RunError } from '../errors.js';
import type { Block } from './block.js';
import type { Kernels } from './kernels.js';

/** Triangles are halved down to this size, so that nearly all the work falls in matrix products. */
const SMALL = 16;
/** Columns of an inverse that are found together. */
const PANEL = 96;

/** A = UᵀU for a symmetric positive definite A. */
export class Cholesky {
  readonly #kernels: Kernels;
  /** U, in the upper triangle; the rest is undefined. */
  readonly upper: Block;

  /** Reads A from the upper triangle of `matrix`, and overwrites it with U, unless it holds U already. */
  constructor(kernels: Kernels, matrix: Block, isFactored = false) {
    this.#kernels = kernels;
    this.upper = matrix;
    if (!isFactored) this.#factor(matrix);
  }

  /** U, with zeros below its diagonal. */
  triangle(): Block {
    for (let i = 1; i < this.upper.rows; i++) this.upper.row(i).fill(0, 0, i);
    return this.upper;
  }

  /** x ← U⁻ᵀ x */
  forward(x: Block): Block {
    this.#solveDown(this.upper.transposed, x);
    return x;
  }

  /** x ← U⁻¹ x */
  backward(x: Block): Block {
    this.#solveUp(this.upper, x);
    return x;
  }

  /** x ← A⁻¹ x */
  solve(x: Block): Block {
    return this.backward(this.forward(x));
  }

  /** The upper triangle of A⁻¹ = WᵀW with W = U⁻ᵀ, newly allocated. W's zeros are skipped by panels. */
  inverse(): Block {
    const { memory } = this.#kernels;
    const size = this.upper.rows;
    const inverse = memory.block(size, size);
    memory.scoped(() => {
      const w = memory.block(size, size).addToDiagonal(1);
      for (let left = 0; left < size; left += PANEL) {
        const right = Math.min(size, left + PANEL);
        const panel = w.window(left, left, size - left, right - left);
        this.#solveDown(this.upper.window(left, left).transposed, panel);
        const found = w.window(left, 0, size - left, right);
        this.#kernels.addProduct(inverse.window(0, left, right, right - left), found.transposed, panel);
      }
    });
    return inverse;
  }

  #factor(a: Block): void {
    if (a.rows <= SMALL) {
      factorSmall(a);
      return;
    }
    const half = split(a);
    const [first, beside, rest] = [a.window(0, 0, half, half), a.window(0, half, half), a.window(half, half)];
    this.#factor(first);
    this.#solveDown(first.transposed, beside);
    this.#kernels.addGram(rest, beside, -1);
    this.#factor(rest);
  }

  #solveDown(lower: Block, x: Block): void {
    if (lower.rows <= SMALL) {
      this.#kernels.substituteDown(lower, x);
      return;
    }
    const half = split(lower);
    const [top, bottom] = [x.window(0, 0, half), x.window(half, 0)];
    this.#solveDown(lower.window(0, 0, half, half), top);
    this.#kernels.addProduct(bottom, lower.window(half, 0, bottom.rows, half), top, -1);
    this.#solveDown(lower.window(half, half), bottom);
  }

  #solveUp(upper: Block, x: Block): void {
    if (upper.rows <= SMALL) {
      this.#kernels.substituteUp(upper, x);
      return;
    }
    const half = split(upper);
    const [top, bottom] = [x.window(0, 0, half), x.window(half, 0)];
    this.#solveUp(upper.window(half, half), bottom);
    this.#kernels.addProduct(top, upper.window(0, half, half), bottom, -1);
    this.#solveUp(upper.window(0, 0, half, half), top);
  }
}

function split(square: Block): number {
  return roundUp(square.rows / 2, 8);
}

function factorSmall(a: Block): void {
  const { numbers } = a.memory;
  const size = a.rows;
  for (let i = 0; i < size; i++) {
    const row = a.indexOf(i, 0);
    const pivot = Math.sqrt(numbers[row + i]);
    if (!(pivot > 0 && pivot < Infinity)) {
      throw new RunError('A system of equations is singular in float64. Lower --c or --hidden.');
    }
    numbers[row + i] = pivot;
    for (let j = i + 1; j < size; j++) numbers[row + j] /= pivot;
    for (let k = i + 1; k < size; k++) {
      const below = a.indexOf(k, 0);
      for (let j = k; j < size; j++) numbers[below + j] -= numbers[row + k] * numbers[row + j];
    }
  }
}
