import { norm } from '../arrays.js';
import type { Block } from '../kernels/block.js';
import { Cholesky } from '../kernels/cholesky.js';
import type { Kernels } from '../kernels/kernels.js';
import type { Operators } from '../kernels/operators.js';
import { encodeTargets } from '../model/encode.js';
import { Shard } from '../model/shard.js';
import { huber } from './huber.js';
import { largestEigenvalue } from './lanczos.js';
import { Moments } from './moments.js';
import type { Objective } from './objective.js';
import { SummedLoss } from './summed-loss.js';

/** A place in which one node's P is kept. */
export interface HessianSlot {
  readonly operators: Operators;
  readonly node: number;
}

/** ½‖Hβ − T‖², which P = HᵀH and Q = TᵀH describe completely. Methods allocate in their caller's scope. */
export class SquaredError implements Objective {
  readonly #kernels: Kernels;
  readonly #slot?: HessianSlot;
  #hasHessian = false;

  /** With a `slot`, P is kept once it has been summed, and a Hessian product then needs no pass over the rows. */
  constructor(
    readonly shard: Shard,
    slot?: HessianSlot,
  ) {
    this.#kernels = shard.features.kernels;
    this.#slot = slot;
  }

  /** Whether N × L numbers describe (ridge · I + P)⁻¹ more cheaply than half of L × L. */
  get hasFewRows(): boolean {
    return 2 * this.shard.rows.length < this.shard.features.size;
  }

  value(beta: Block): number {
    let sum = 0;
    this.#forEachResidual(beta, (_, residuals) => {
      sum += norm(residuals.store()) ** 2 / 2;
    });
    return sum;
  }

  addGradient(gradient: Block, beta: Block): void {
    this.#forEachResidual(beta, (h, residuals) =>
      this.#kernels.addProduct(gradient, residuals.transposed, h, -1),
    );
  }

  /** Returns the value and adds the gradient, in one pass over the rows. */
  valueWithGradient(gradient: Block, beta: Block): number {
    let sum = 0;
    this.#forEachResidual(beta, (h, residuals) => {
      sum += norm(residuals.store()) ** 2 / 2;
      this.#kernels.addProduct(gradient, residuals.transposed, h, -1);
    });
    return sum;
  }

  /** ½‖T‖², which is all that P and Q leave out of the value. */
  valueAtZero(): number {
    const { features, examples, rows } = this.shard;
    const { output } = features.architecture;
    // A class's targets are all ±1.
    if (output.classes)
      return (features.outputs * (this.shard.weightsOf(rows)?.reduce((a, b) => a + b, 0) ?? rows.length)) / 2;
    let sum = 0;
    this.shard.forEachChunk((chunk) => {
      const t = this.#kernels.memory.block(chunk.length, features.outputs);
      sum += norm(encodeTargets(output, examples.targets, chunk, t).values) ** 2 / 2;
    });
    return sum;
  }

  addBatchGradient(gradient: Block, beta: Block, picks: Int32Array, scale: number): void {
    const [h, t] = this.shard.matrices(picks.map((pick) => this.shard.rows[pick]));
    const residuals = this.#kernels.addProduct(t, h, beta.transposed, -1);
    this.#kernels.addProduct(gradient, residuals.transposed, h, -scale);
  }

  addCurvatureBound(bound: Block): void {
    this.#kernels.combine(bound, 1, bound, 1, this.moments().p);
  }

  /** HHᵀ has the same largest eigenvalue as P, and may be far smaller. */
  largestCurvature(): number {
    const kernels = this.#kernels;
    return kernels.memory.scoped(() => {
      const h = this.hasFewRows ? this.shard.matrices()[0] : undefined;
      const gram = h ? kernels.product(h, h.transposed) : this.moments().p.mirrored();
      return largestEigenvalue(kernels, gram.rows, (product, x) => kernels.addProduct(product, x, gram));
    });
  }

  addHessianAt(hessian: Block, beta: Block): void {
    this.#forEachChunk((rows) => rows.addHessianAt(hessian, beta));
  }

  addHessianBlocks(blocks: readonly Block[], beta: Block): void {
    this.#forEachChunk((rows) => rows.addHessianBlocks(blocks, beta));
  }

  addHessianDiagonal(diagonal: Block, beta: Block): void {
    this.#forEachChunk((rows) => rows.addHessianDiagonal(diagonal, beta));
  }

  addHessianProduct(product: Block, direction: Block): void {
    const kernels = this.#kernels;
    if (this.#slot && this.#hasHessian) {
      const { operators, node } = this.#slot;
      kernels.combine(product, 1, product, 1, kernels.applyOperator(operators, node, direction));
      return;
    }
    this.shard.forEachChunk((rows) => {
      const [h] = this.shard.matrices(rows);
      kernels.addProduct(product, kernels.product(direction, h.transposed), h);
    });
  }

  minimise(ridge: number, beta: Block): void {
    if (this.hasFewRows) this.solveDual(ridge, beta);
    else this.moments().solve(ridge, beta);
  }

  /** Sums P and Q into zeroed `moments`. */
  moments(moments = new Moments(this.shard.features)): Moments {
    this.shard.forEachChunk((rows) => {
      const [h, t] = this.shard.matrices(rows);
      this.#kernels.addGram(moments.p, h);
      this.#kernels.addProduct(moments.q, t.transposed, h);
    });
    this.#slot?.operators.setSymmetric(this.#slot.node, moments.p, 1);
    this.#hasHessian = true;
    return moments;
  }

  /**
   * Minimises through the N × N system, adding to a zeroed β. Returns S = chol(ridge · I + HHᵀ)⁻¹ H, for which
   * (ridge · I + P)⁻¹ = (I − SᵀS) / ridge. An explicit inverse in S's place would lose four digits on SinC.
   */
  solveDual(ridge: number, beta: Block): Block {
    const kernels = this.#kernels;
    const [h, t] = this.shard.matrices();
    if (h.rows === 0) return h;
    const gram = kernels.addGram(kernels.memory.block(h.rows, h.rows), h.transposed);
    const factor = new Cholesky(kernels, gram.addToDiagonal(ridge));
    const s = factor.forward(h);
    kernels.addProduct(beta, factor.forward(t).transposed, s);
    return s;
  }

  /** Visits the same loss in its general form, a chunk of rows at a time. */
  #forEachChunk(visit: (rows: Objective) => void): void {
    const { features, examples } = this.shard;
    this.shard.forEachChunk((rows) =>
      visit(new SummedLoss(new Shard(features, examples, rows), huber(Infinity))),
    );
  }

  /** Visits H and T − Hβ, a chunk of rows at a time. */
  #forEachResidual(beta: Block, visit: (h: Block, residuals: Block) => void): void {
    this.shard.forEachChunk((rows) => {
      const [h, t] = this.shard.matrices(rows);
      visit(h, this.#kernels.addProduct(t, h, beta.transposed, -1));
    });
  }
}
