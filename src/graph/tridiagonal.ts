/** Enough halvings to narrow any interval to its rounding error. */
const BISECTIONS = 54;

/** The symmetric tridiagonal matrix that Lanczos's method builds, a row each step. */
export class Tridiagonal {
  readonly #diagonal: number[] = [];
  /** Entry k joins rows k and k + 1, so the last one leads out of the matrix. */
  readonly #couplings: number[] = [];
  /** No eigenvalue is larger than this in size (Gershgorin). */
  #bound = 0;

  get size(): number {
    return this.#diagonal.length;
  }

  addRow(diagonal: number, coupling: number): void {
    this.#bound = Math.max(this.#bound, Math.abs(diagonal) + coupling + (this.#couplings.at(-1) ?? 0));
    this.#diagonal.push(diagonal);
    this.#couplings.push(coupling);
  }

  /** The eigenvalue at this place in ascending order, by bisection. One below 0 comes out as 0. */
  eigenvalue(index: number): number {
    let low = 0;
    let high = this.#bound;
    for (let halving = 0; halving < BISECTIONS; halving++) {
      const middle = (low + high) / 2;
      if (this.#countBelow(middle) > index) high = middle;
      else low = middle;
    }
    return low;
  }

  /**
   * The full matrix has an eigenvalue at most this far from the given one of ours: the last coupling
   * times the last entry of the unit eigenvector. That entry is tiny, so the recurrence starts from it.
   */
  errorBound(eigenvalue: number): number {
    const diagonal = this.#diagonal;
    const couplings = this.#couplings;
    let entry = 1;
    let later = 0;
    let squares = 1;
    for (let row = this.size - 1; row > 0 && squares < 1e100; row--) {
      const earlier = ((eigenvalue - diagonal[row]) * entry - couplings[row] * later) / couplings[row - 1];
      later = entry;
      entry = earlier;
      squares += entry * entry;
    }
    return couplings[this.size - 1] / Math.sqrt(squares);
  }

  /** As many eigenvalues lie below `shift` as the shifted matrix has negative pivots (Sylvester). */
  #countBelow(shift: number): number {
    const diagonal = this.#diagonal;
    const couplings = this.#couplings;
    let count = 0;
    let carried = 0;
    for (let row = 0; row < diagonal.length; row++) {
      const pivot = diagonal[row] - shift - carried;
      if (pivot < 0) count++;
      carried = (couplings[row] * couplings[row]) / pivot;
    }
    return count;
  }
}
