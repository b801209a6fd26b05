import { norm } from '../arrays.js';
import type { Block } from '../kernels/block.js';
import { Cholesky } from '../kernels/cholesky.js';
import { weightsIn } from './mixing.js';
import type { Site } from './solver.js';
import { surrogateHessian } from './surrogate.js';

/** What the nodes can find out, by `reduce`, about how far they are from done. */
export class Agreement {
  /** β̄, as of the last `spread`. */
  readonly mean: Block;
  readonly #site: Site;
  #curvature?: Cholesky;

  constructor(site: Site) {
    this.#site = site;
    this.mean = site.kernels.memory.block(site.features.outputs, site.features.size);
  }

  /** Finds β̄, and returns the largest ‖βᵢ − β̄‖ among the local nodes. */
  spread(estimates: Block): number {
    const site = this.#site;
    const share = 1 / site.problem.graph.nodes;
    site.reduce(this.mean, (local, part) =>
      site.kernels.combine(part, share, weightsIn(site, estimates, local)),
    );
    return farthest(estimates, this.mean);
  }

  /**
   * ‖(V Ĝ)⁻¹ g‖ for the whole network's gradient g at β̄: about how far β̄ is from β*.
   * Agreement alone proves little, since nodes can agree long before they are right.
   */
  newtonStep(hessian?: Block): number {
    const site = this.#site;
    const { kernels, features, problem } = site;
    this.#curvature ??= new Cholesky(
      kernels,
      hessian ? kernels.memory.copy(hessian) : surrogateHessian(site),
    );
    const curvature = this.#curvature;
    return kernels.memory.scoped(() => {
      const gradient = kernels.memory.block(features.outputs, features.size);
      site.reduce(gradient, (local, part) => site.shard(local).addGradient(part, this.mean));
      kernels.combine(gradient, 1, gradient, 1 / problem.c, this.mean);
      const columns = kernels.memory.copy(gradient.transposed);
      return norm(curvature.solve(columns).values) / problem.graph.nodes;
    });
  }
}

/** The largest distance from a row of `estimates` to `point`. NaN if any is. */
export function farthest(estimates: Block, point: Block): number {
  const { numbers } = estimates.memory;
  const length = point.rows * point.rowStep;
  let largest = 0;
  for (let local = 0; local < estimates.rows; local++) {
    const start = estimates.indexOf(local, 0);
    let squares = 0;
    for (let i = 0; i < length; i++) squares += (numbers[start + i] - numbers[point.start + i]) ** 2;
    largest = Math.max(largest, squares);
  }
  return Math.sqrt(largest);
}
