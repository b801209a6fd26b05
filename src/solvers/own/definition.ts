import { loadOwnModule } from '../../files/own-module.js';
import { GAMMA } from '../shared/gamma.js';
import type { SolverDefinition } from '../solver.js';
import type { Solver } from './types.js';

const METHODS = ['init', 'message', 'update', 'estimate'] as const;

/** A user's solver, which describes one node. Its module is loaded only when the nodes are set up. */
export function ownSolver(path: string): SolverDefinition {
  return {
    name: path,
    endsAt: 'optimum',
    parameters: { gamma: { ...GAMMA, blame: undefined } },
    refuses: { otherLoss: 'it is given H and T, and chooses its loss itself' },
    memory: ({ beta, hidden, outputs }) => ({
      node: (rows) => 8 * rows * (hidden + outputs) + 4 * beta,
      slot: beta,
      squares: 2,
    }),
    async start(site) {
      const { runPerNode } = await import('./adapter.js');
      return runPerNode(site, await loadOwnSolver(path), path);
    },
  };
}

export function loadOwnSolver(path: string): Promise<Solver<unknown>> {
  return loadOwnModule(path, 'solver', METHODS);
}
