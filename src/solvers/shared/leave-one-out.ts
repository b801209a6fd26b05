import type { Block } from '../../kernels/block.js';
import { tridiagonalise } from '../../kernels/tridiagonal.js';
import type { Moments } from '../../objectives/moments.js';
import type { Site } from '../site.js';

/** Powers of 4, counted down from the largest C that float64 can solve to about 1e-6. */
const CANDIDATES = 14;
const LARGEST_CONDITION = 2 ** 32;
const LARGEST_C = 2 ** 20;
/** With more rows than this, an even sample of them is scored. */
const MOST_SCORED_ROWS = 50_000;

export function sampleStride(rows: number): number {
  return Math.ceil(rows / MOST_SCORED_ROWS);
}

/**
 * The C with the least leave-one-out error, Σ ‖(t − hβ) / (1 − h (I/C + P)⁻¹ hᵀ)‖². The root reduces
 * P = BᵀTB to tridiagonal form and passes that down, after which a row costs O(L) for each candidate.
 * `moments` and the answer are the root's; elsewhere they mean nothing.
 */
export function chooseC(site: Site, moments: Moments): number {
  const { tree } = site.sums;
  const { kernels, features, problem } = site;
  const { memory } = kernels;
  const basis = memory.block(features.size, features.size);
  const bands = memory.block(2, features.size);
  const q = memory.block(features.outputs, features.size);
  if (tree.holdsRoot) {
    memory.scoped(() => tridiagonalise(memory.copy(moments.p), basis, bands));
    kernels.addProduct(q, moments.q, basis.transposed);
  }
  tree.passDown([basis, bands, q].flatMap((block) => block.rowViews));

  const trace = bands.row(0).reduce((sum, value) => sum + value);
  const largest = Math.min(LARGEST_C, 4 ** Math.floor(Math.log2(LARGEST_CONDITION / trace) / 2));
  const candidates = Array.from({ length: CANDIDATES }, (_, i) => largest / 4 ** (CANDIDATES - 1 - i));
  const systems = new ShiftedSystems(bands, candidates);
  const weights = systems.solve(q, memory.block(CANDIDATES * features.outputs, features.size));

  const errors = new Float64Array(CANDIDATES);
  const stride = sampleStride(problem.rows);
  tree.sumUp([errors], (local) => {
    const sample = site.sample(local, stride);
    sample.forEachChunk((chunk) => {
      const [h, t] = sample.matrices(chunk);
      const z = kernels.product(h, basis.transposed);
      addErrors(errors, systems, z, t, kernels.product(z, weights.transposed));
    });
  });
  return candidates[errors.reduce((best, error, i) => (error < errors[best] ? i : best), 0)];
}

function addErrors(errors: Float64Array, systems: ShiftedSystems, z: Block, t: Block, fitted: Block): void {
  for (let row = 0; row < z.rows; row++) {
    const leverages = systems.quadraticForms(z.row(row));
    for (let k = 0; k < CANDIDATES; k++) {
      for (let m = 0; m < t.columns; m++) {
        errors[k] += ((t.get(row, m) - fitted.get(row, k * t.columns + m)) / (1 - leverages[k])) ** 2;
      }
    }
  }
}

/** T + I/C = L D Lᵀ for every candidate, interleaved so that their recurrences run side by side. */
class ShiftedSystems {
  readonly #below: Float64Array;
  readonly #inversePivots: Float64Array;
  readonly #partial = new Float64Array(CANDIDATES);
  readonly #forms = new Float64Array(CANDIDATES);

  constructor(bands: Block, candidates: readonly number[]) {
    this.#below = new Float64Array((bands.columns + 1) * CANDIDATES);
    this.#inversePivots = new Float64Array(bands.columns * CANDIDATES);
    candidates.forEach((c, k) => {
      for (let i = 0, at = k, owed = 0; i < bands.columns; i++, at += CANDIDATES) {
        this.#inversePivots[at] = 1 / (bands.get(0, i) + 1 / c - owed);
        this.#below[at + CANDIDATES] = bands.get(1, i) * this.#inversePivots[at];
        owed = this.#below[at + CANDIDATES] * bands.get(1, i);
      }
    });
  }

  /** Row k·M + m of `out` becomes candidate k's solution for row m of `q`. */
  solve(q: Block, out: Block): Block {
    out.rowViews.forEach((x, row) => {
      const k = Math.floor(row / q.rows);
      x.set(q.row(row % q.rows));
      for (let i = 1; i < x.length; i++) x[i] -= this.#below[i * CANDIDATES + k] * x[i - 1];
      for (let i = x.length - 1, next = 0; i >= 0; i--) {
        next = x[i] * this.#inversePivots[i * CANDIDATES + k] - this.#below[(i + 1) * CANDIDATES + k] * next;
        x[i] = next;
      }
    });
    return out;
  }

  /** zᵀ (T + I/C)⁻¹ z for each candidate, valid until the next call. */
  quadraticForms(z: Float64Array): Float64Array {
    const [below, inversePivots] = [this.#below, this.#inversePivots];
    const partial = this.#partial.fill(0);
    const forms = this.#forms.fill(0);
    for (let i = 0, at = 0; i < z.length; i++) {
      for (let k = 0; k < CANDIDATES; k++, at++) {
        const y = z[i] - below[at] * partial[k];
        partial[k] = y;
        forms[k] += y * y * inversePivots[at];
      }
    }
    return forms;
  }
}
