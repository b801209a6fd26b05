import { norm } from '../../arrays.js';
import { RunError } from '../../errors.js';
import type { Block } from '../../kernels/block.js';
import { Cholesky } from '../../kernels/cholesky.js';
import { Random } from '../../random.js';
import { type Edit, LEAST_SHARE_LEFT } from '../solver.js';
import type { Responses } from './responses.js';
import { weightsIn } from './weights.js';

const ROWS_AT_ONCE = 64;
/** A node refactors once its probe is this far out, and this many times as far as when fresh. */
const MOST_DRIFT = 1e-9;
const MOST_GROWTH = 10;

/**
 * Keeps the nodes' responses in step with their rows (Ai and Chen, Algorithm 2). With upper signs to add,
 *
 *     Ω ← Ω ∓ Ω ΔHᵀ (I ± ΔH Ω ΔHᵀ)⁻¹ ΔH Ω        Q ← Q ± ΔHᵀ ΔT
 *
 * Removal is ill-conditioned. So each node also keeps A v for a fixed probe v, and refactors from its rows
 * when Ω no longer turns that back into v.
 */
export class Woodbury {
  readonly #responses: Responses;
  readonly #probe: Block;
  /** For each node: the M rows of Q, then A v. */
  readonly #sums: Block[];
  readonly #allowedDrift: number[] = [];
  readonly #longestQ: number[] = [];

  constructor(responses: Responses) {
    const { kernels, features, nodes } = responses.site;
    const random = new Random(0, 'drift probe');
    this.#responses = responses;
    this.#probe = kernels.memory.block(1, features.size);
    this.#probe.load(Array.from({ length: features.size }, () => random.normal()));
    this.#sums = Array.from(nodes, () => kernels.memory.block(features.outputs + 1, features.size));
    for (let local = 0; local < nodes.length; local++) this.refactor(local);
  }

  edit({ local, added, removed }: Edit): void {
    const isQuicker = added.rows.length + removed.rows.length < this.#responses.site.shard(local).rows.length;
    if (
      !(isQuicker && this.#update(local, added, 1) && this.#update(local, removed, -1) && this.#settle(local))
    )
      this.refactor(local);
  }

  refactor(local: number): void {
    const { kernels, features } = this.#responses.site;
    kernels.memory.scoped(() => {
      const { factor, q } = this.#responses.factor(local);
      const u = factor.triangle();
      const sums = this.#sums[local];
      sums.window(0, 0, features.outputs).copyFrom(q);
      sums
        .window(features.outputs, 0)
        .copyFrom(kernels.product(kernels.product(this.#probe, u.transposed), u));
      this.#allowedDrift[local] = Math.max(MOST_DRIFT, MOST_GROWTH * this.#drift(this.#answers(local)));
      this.#longestQ[local] = norm(q.values);
    });
  }

  /** False if rounding has left no positive definite system to solve. */
  #update(local: number, shard: Edit['added'], sign: number): boolean {
    const { operators, site } = this.#responses;
    const { kernels, features } = site;
    const { memory } = kernels;
    const sums = this.#sums[local];
    const takeIn = (rows: Int32Array): void => {
      const [h, t] = shard.matrices(rows);
      kernels.addProduct(sums.window(0, 0, features.outputs), t.transposed, h, sign);
      kernels.addProduct(
        sums.window(features.outputs, 0),
        kernels.product(this.#probe, h.transposed),
        h,
        sign,
      );
      this.#longestQ[local] = Math.max(this.#longestQ[local], this.#lengthOfQ(local));
      const inBasis = this.#inBasis(h);
      const reach = kernels.applyOperator(operators, local, inBasis);
      const small = kernels.addProduct(memory.block(h.rows, h.rows), inBasis, reach.transposed, sign);
      const w = new Cholesky(kernels, small.addToDiagonal(1)).forward(reach);
      operators.addSymmetric(local, kernels.addGram(memory.block(w.columns, w.columns), w), -sign);
    };
    try {
      shard.forEachChunk(takeIn, ROWS_AT_ONCE);
      return true;
    } catch (error) {
      if (error instanceof RunError) return false;
      throw error;
    }
  }

  /** Renews the node's `rest`. False if it cannot be trusted. */
  #settle(local: number): boolean {
    const { site, rest } = this.#responses;
    return site.kernels.memory.scoped(() => {
      const answers = this.#answers(local);
      weightsIn(site, rest, local).copyFrom(answers);
      return (
        this.#drift(answers) <= this.#allowedDrift[local] &&
        this.#lengthOfQ(local) >= LEAST_SHARE_LEFT * this.#longestQ[local]
      );
    });
  }

  /** R A⁻¹ times each of the node's sums. */
  #answers(local: number): Block {
    const { site, operators } = this.#responses;
    return site.kernels.applyOperator(operators, local, this.#inBasis(this.#sums[local]));
  }

  #drift(answers: Block): number {
    const { site, penalty } = this.#responses;
    const found = site.kernels.memory.copy(answers.window(answers.rows - 1, 0).transposed);
    penalty?.basis.backward(found);
    return norm(found.store(), this.#probe.row(0)) / norm(this.#probe.row(0));
  }

  #lengthOfQ(local: number): number {
    const sums = this.#sums[local];
    return norm(sums.window(0, 0, sums.rows - 1).values);
  }

  /** x R⁻¹, newly allocated. */
  #inBasis(x: Block): Block {
    const { site, penalty } = this.#responses;
    const { memory } = site.kernels;
    return memory.copy(penalty ? penalty.basis.forward(memory.copy(x.transposed)).transposed : x);
  }
}
