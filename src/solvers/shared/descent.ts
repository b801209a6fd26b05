import type { Block } from '../../kernels/block.js';
import { Operators } from '../../kernels/operators.js';
import type { Site } from '../site.js';
import { localRidge } from '../site.js';
import { weightRows, weightsIn } from './weights.js';

/** Gradient steps on each node's cost fᵢ = ‖β‖²/(2VC) + ½‖Hᵢβ − Tᵢ‖², for the two baselines that take them. */
export class Descent {
  readonly #site: Site;
  /** −∇fᵢ(β) = Qᵢ − (I/(VC) + Pᵢ) β */
  readonly #q: Block;
  readonly #negatedHessians: Operators;
  readonly #downhill: Block;
  /** 1 / (the largest trace of a node's Hessian): no step this short can overshoot. */
  readonly #firstStep: number;

  constructor(site: Site) {
    const { kernels, features, nodes, problem } = site;
    this.#site = site;
    this.#q = weightRows(site);
    this.#downhill = weightRows(site);
    this.#negatedHessians = new Operators(kernels.memory, nodes.length, features.size, features.outputs);
    const traces = Array.from(nodes, (_, local) =>
      kernels.memory.scoped(() => {
        const { p, q } = site.squaredError(local).moments();
        weightsIn(site, this.#q, local).copyFrom(q);
        this.#negatedHessians.setSymmetric(local, p.addToDiagonal(localRidge(problem)), -1);
        return p.trace;
      }),
    );
    const largest = site.sums.largest(kernels.memory.block(1, 1), (local, part) =>
      part.set(0, 0, traces[local]),
    );
    this.#firstStep = 1 / largest.get(0, 0);
  }

  /** Takes the `k`th step, of length α₁/√k, in place. Row 0 of `betas` is that of node `firstLocal`. */
  step(betas: Block, k: number, firstLocal = 0): void {
    const { kernels } = this.#site;
    const q = this.#q.window(firstLocal, 0, betas.rows);
    kernels.transform(this.#downhill, q, this.#negatedHessians, betas, firstLocal);
    kernels.combine(betas, 1, betas, this.#firstStep / Math.sqrt(k), this.#downhill);
  }
}
