import type { Block } from '../kernels/block.js';
import { weightRows, weightsIn } from './mixing.js';
import { hasFewRows, localRidge, solveDual, solvePrimal } from './ridge.js';
import type { Site, SolverState } from './solver.js';

/** A baseline with no messages: each node keeps βᵢ = (I/(VC) + Pᵢ)⁻¹ Qᵢ. */
export function local(site: Site): SolverState {
  const betas = solveAlone(site, weightRows(site));
  return { step: () => {}, estimates: () => betas };
}

/** Fills each local node's zeroed row with its own solution. */
export function solveAlone(site: Site, betas: Block): Block {
  for (let local = 0; local < site.nodes.length; local++) {
    const shard = site.shard(local);
    const solve = hasFewRows(shard) ? solveDual : solvePrimal;
    site.kernels.memory.scoped(() => solve(shard, localRidge(site.problem), weightsIn(site, betas, local)));
  }
  return betas;
}
