import type { Block } from '../kernels/block.js';
import { minimiserSquares } from '../objectives/minimiser.js';
import { weightRows, weightsIn } from './shared/weights.js';
import type { Site } from './site.js';
import { localRidge } from './site.js';
import type { SolverDefinition } from './solver.js';

/** A baseline with no messages: each node minimises its own loss, with its share of the penalty. */
export const local: SolverDefinition = {
  name: 'local',
  endsAt: 'start',
  refuses: {},
  ignores: ['asynchronous', 'compress'],
  usualRounds: 0,
  solvesLoneNodes: true,
  memory: ({ beta, row, hidden, outputs, isQuadratic }) => ({
    node: (rows) => beta + (isQuadratic ? 0 : rows * row),
    slot: 0,
    squares: isQuadratic && row >= 8 * hidden ? 1 : minimiserSquares({ size: hidden, outputs }),
  }),
  start(site) {
    const betas = solveAlone(site, weightRows(site), localRidge(site.problem));
    return { estimates: () => betas };
  },
};

/** Fills each local node's zeroed row with its own solution. */
export function solveAlone(site: Site, betas: Block, ridge: number): Block {
  for (const node of site.nodes.keys())
    site.kernels.memory.scoped(() => site.objective(node).minimise(ridge, weightsIn(site, betas, node)));
  return betas;
}
