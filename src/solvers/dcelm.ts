import { Operators } from '../kernels/operators.js';
import { differenceMatrix, weightMessages, weightsIn } from './mixing.js';
import { hasFewRows, localRidge, solveDual, solvePrimal } from './ridge.js';
import type { Site, SolverState } from './solver.js';

/**
 * DC-ELM (Ai and Chen, Algorithm 1):
 *
 *     Ωᵢ = (I/(VC) + HᵢᵀHᵢ)⁻¹        βᵢ = Ωᵢ HᵢᵀTᵢ
 *     βᵢ += γ/(VC) · Ωᵢ Σⱼ aᵢⱼ (βⱼ − βᵢ)     each round
 */
export function dcelm(site: Site): SolverState {
  const { kernels, features, nodes, problem } = site;
  const ridge = localRidge(problem);
  const mail = site.openMail(weightMessages(site));
  const differences = differenceMatrix(site, mail);

  const steps = new Operators(kernels.memory, nodes.length, features.size, features.outputs, (local) => {
    const shard = site.shard(local);
    return hasFewRows(shard) ? shard.rows.length : undefined;
  });
  for (let local = 0; local < nodes.length; local++) {
    const shard = site.shard(local);
    const beta = weightsIn(site, mail.outbox, local);
    kernels.memory.scoped(() => {
      if (hasFewRows(shard)) steps.setLowRank(local, solveDual(shard, ridge, beta), problem.gamma);
      else steps.setSymmetric(local, solvePrimal(shard, ridge, beta).inverse(), problem.gamma * ridge);
    });
  }

  return {
    step: () => kernels.round(mail.outbox, steps, differences, mail.inbox),
    estimates: () => mail.outbox,
  };
}
