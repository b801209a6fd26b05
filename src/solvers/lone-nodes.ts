import { norm, relative } from '../arrays.js';
import { local, solveAlone } from './local.js';
import { startingWeights, weightsIn } from './shared/weights.js';
import type { SolverDefinition } from './solver.js';

/**
 * Solves for all the nodes that faults have left with no links, in one job. Each is a network of its own, and so
 * bears the whole penalty. Users cannot choose this solver.
 */
export const loneNodes: SolverDefinition = {
  name: '\0lone nodes',
  endsAt: 'exact',
  refuses: {},
  usualRounds: 0,
  memory: (sizes) => local.memory(sizes),
  start(site) {
    const { kernels, sums } = site;
    const betas = startingWeights(site);

    // A cost that curves by at least 1/C has its minimiser within C times its gradient.
    function errorAt(node: number, c: number): number {
      const beta = weightsIn(site, betas, node);
      const gradient = kernels.combine(kernels.memory.copy(beta), 1 / c, beta);
      site.objective(node).addGradient(gradient, beta);
      return relative(c * norm(gradient.values), norm(beta.values));
    }

    return {
      solve: (c: number) =>
        kernels.memory.scoped(() => {
          betas.values.fill(0);
          solveAlone(site, betas, 1 / c);
          const worst = sums.largest(kernels.memory.block(1, 1), (node, part) =>
            part.set(0, 0, errorAt(node, c)),
          );
          return { c, error: worst.get(0, 0) };
        }),
      estimates: () => betas,
    };
  },
};
