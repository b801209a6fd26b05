import type { Block } from '../../kernels/block.js';
import { Cholesky } from '../../kernels/cholesky.js';
import { Operators } from '../../kernels/operators.js';
import type { Site } from '../site.js';
import { localRidge } from '../site.js';
import { weightRows, weightsIn } from './weights.js';

/** ADMM's penalty G = RᵀR, and each node's dᵢ. */
export interface PenaltyMatrix {
  readonly matrix: Block;
  readonly basis: Cholesky;
  readonly degrees: Float64Array;
}

/**
 * How each node answers a pull x: bᵢ = restᵢ + Kᵢ x. With Aᵢ = I/(VC) + Pᵢ + dᵢG,
 *
 *     Kᵢ = R Aᵢ⁻¹ Rᵀ        restᵢ = R Aᵢ⁻¹ Qᵢ
 *
 * Without a penalty, G = 0 and R = I, so that Kᵢ is the paper's Ωᵢ.
 */
export class Responses {
  readonly operators: Operators;
  readonly rest: Block;

  constructor(
    readonly site: Site,
    readonly penalty?: PenaltyMatrix,
  ) {
    const { kernels, nodes, features } = site;
    this.rest = weightRows(site);
    this.operators = new Operators(kernels.memory, nodes.length, features.size, features.outputs);
  }

  respond(out: Block, pulls: Block): void {
    this.site.kernels.transform(out, this.rest, this.operators, pulls);
  }

  /** Works out one node's answers from its rows. Returns Aᵢ's factor and Qᵢ, in the caller's scope. */
  factor(local: number): { factor: Cholesky; q: Block } {
    const { site, penalty } = this;
    const { kernels, problem } = site;
    const { memory } = kernels;
    const { p, q } = site.squaredError(local).moments();
    p.addToDiagonal(localRidge(problem));
    if (penalty) kernels.combine(p, 1, p, penalty.degrees[site.nodes[local]], penalty.matrix);
    const factor = new Cholesky(kernels, p);
    const half = factor.forward(memory.copy(q.transposed));
    const rest = weightsIn(site, this.rest, local);
    if (penalty) {
      // With Aᵢ = UᵀU and W = U⁻ᵀRᵀ: K = WᵀW, and rest = WᵀU⁻ᵀQ.
      const w = factor.forward(memory.copy(penalty.basis.triangle().transposed));
      this.operators.setSymmetric(local, kernels.addGram(memory.block(w.rows, w.rows), w), 1);
      rest.copyFrom(kernels.product(half.transposed, w));
    } else {
      this.operators.setSymmetric(local, factor.inverse(), 1);
      rest.copyFrom(factor.backward(half).transposed);
    }
    return { factor, q };
  }
}
