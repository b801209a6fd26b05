import type { Block } from '../../kernels/block.js';
import { Cholesky } from '../../kernels/cholesky.js';
import { Operators } from '../../kernels/operators.js';
import type { Site } from '../site.js';
import { localRidge } from '../site.js';
import type { PenaltyMatrix } from './responses.js';
import { startingWeights, vectorsIn, weightRows, weightsIn } from './weights.js';

/**
 * How each node answers ADMM's pull x under any loss. In place of its cost fᵢ it minimises a quadratic that lies above
 * it, and touches it at the last βᵢ. With the bound Bᵢ = I/(VC) + κPᵢ on fᵢ's curvature,
 *
 *     βᵢ += (Bᵢ + dᵢG)⁻¹ (G (x − dᵢβᵢ) − ∇fᵢ(βᵢ))
 */
export class ModelResponses {
  readonly betas: Block;
  readonly #penalty: PenaltyMatrix;
  readonly #inverses: Operators;
  readonly #gaps: Block;
  readonly #uphill: Block;

  constructor(
    readonly site: Site,
    penalty: PenaltyMatrix,
  ) {
    const { kernels, nodes, features, problem } = site;
    const { matrix, degrees } = penalty;
    this.#penalty = penalty;
    this.betas = startingWeights(site);
    this.#gaps = weightRows(site);
    this.#uphill = weightRows(site);
    this.#inverses = new Operators(kernels.memory, nodes.length, features.size, features.outputs);
    nodes.forEach((node, local) => {
      kernels.memory.scoped(() => {
        const bound = kernels.combine(kernels.memory.copy(matrix), degrees[node], matrix);
        site.objective(local).addCurvatureBound(bound.addToDiagonal(localRidge(problem)));
        this.#inverses.setSymmetric(local, new Cholesky(kernels, bound).inverse(), -1);
      });
    });
    // Each round multiplies by the whole of G.
    matrix.mirrored();
  }

  respond(out: Block, pulls: Block): void {
    const { site, betas } = this;
    const { kernels, nodes, problem } = site;
    const [gaps, uphill, { matrix, degrees }] = [this.#gaps, this.#uphill, this.#penalty];
    kernels.combine(uphill, localRidge(problem), betas);
    nodes.forEach((node, local) => {
      kernels.combine(gaps.rowBlock(local), degrees[node], betas.rowBlock(local), -1, pulls.rowBlock(local));
      site.objective(local).addGradient(weightsIn(site, uphill, local), weightsIn(site, betas, local));
    });
    kernels.addProduct(vectorsIn(site, uphill), vectorsIn(site, gaps), matrix);
    kernels.transform(out, betas, this.#inverses, uphill);
    kernels.combine(betas, 1, out);
  }
}
