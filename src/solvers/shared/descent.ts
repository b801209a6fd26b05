import type { Block } from '../../kernels/block.js';
import { Operators } from '../../kernels/operators.js';
import type { Site } from '../site.js';
import { localRidge } from '../site.js';
import type { MemoryNeeds, Sizes } from '../solver.js';
import { weightRows, weightsIn } from './weights.js';

interface Slopes {
  /** For each local node, a bound on its cost's curvature. */
  readonly bounds: readonly number[];
  /** Writes −∇fᵢ at each row of `betas`, the first of which is that of node `firstLocal`. */
  findDownhill(out: Block, betas: Block, firstLocal: number): void;
}

/** Gradient steps on each node's cost fᵢ = ‖β‖²/(2VC) + its summed loss, for the two baselines that take them. */
export class Descent {
  readonly #site: Site;
  readonly #slopes: Slopes;
  readonly #downhill: Block;
  /** 1 / (the largest bound): no step this short can overshoot. */
  readonly #firstStep: number;

  constructor(site: Site) {
    this.#site = site;
    this.#downhill = weightRows(site);
    this.#slopes = site.loss ? fromRows(site) : fromMoments(site);
    const largest = site.sums.largest(site.kernels.memory.block(1, 1), (local, part) =>
      part.set(0, 0, this.#slopes.bounds[local]),
    );
    this.#firstStep = 1 / largest.get(0, 0);
  }

  /** Takes the `k`th step, of length α₁/√k, in place. Row 0 of `betas` is that of node `firstLocal`. */
  step(betas: Block, k: number, firstLocal = 0): void {
    this.#slopes.findDownhill(this.#downhill, betas, firstLocal);
    this.#site.kernels.combine(betas, 1, betas, this.#firstStep / Math.sqrt(k), this.#downhill);
  }
}

export function descentMemory(sizes: Sizes): Pick<MemoryNeeds, 'node' | 'squares'> {
  const { beta, triangle, row, hidden, isQuadratic } = sizes;
  const squares = isQuadratic || row >= 8 * hidden ? 2 : 0;
  return { node: (rows) => 3 * beta + (isQuadratic ? triangle : rows * row), squares };
}

/** Under squared error, −∇fᵢ(β) = Qᵢ − (I/(VC) + Pᵢ) β. */
function fromMoments(site: Site): Slopes {
  const { kernels, features, nodes, problem } = site;
  const qs = weightRows(site);
  const negatedHessians = new Operators(kernels.memory, nodes.length, features.size, features.outputs);
  return {
    bounds: Array.from(nodes, (_, local) =>
      kernels.memory.scoped(() => {
        const { p, q } = site.squaredError(local).moments();
        weightsIn(site, qs, local).copyFrom(q);
        negatedHessians.setSymmetric(local, p.addToDiagonal(localRidge(problem)), -1);
        return p.trace;
      }),
    ),
    findDownhill: (out, betas, first) =>
      kernels.transform(out, qs.window(first, 0, betas.rows), negatedHessians, betas, first),
  };
}

function fromRows(site: Site): Slopes {
  const { kernels, nodes, problem } = site;
  const ridge = localRidge(problem);
  return {
    bounds: Array.from(nodes, (_, local) =>
      kernels.memory.scoped(() => ridge + site.objective(local).largestCurvature()),
    ),
    findDownhill(out, betas, first): void {
      const gradients = kernels.combine(out.window(0, 0, betas.rows), ridge, betas);
      for (let row = 0; row < betas.rows; row++)
        kernels.memory.scoped(() =>
          site
            .objective(first + row)
            .addGradient(weightsIn(site, gradients, row), weightsIn(site, betas, row)),
        );
      kernels.combine(gradients, -1, gradients);
    },
  };
}
