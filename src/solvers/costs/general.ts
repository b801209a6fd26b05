import { norm } from '../../arrays.js';
import type { Block } from '../../kernels/block.js';
import { Cholesky } from '../../kernels/cholesky.js';
import { followFlows, startingFlows } from '../flows.js';
import { weightRows, weightsIn } from '../mixing.js';
import { localRidge } from '../ridge.js';
import type { Site, SolverState } from '../solver.js';
import type { Cost } from './cost.js';
import { Newton, newtonDirection } from './newton.js';
import { ShardLoss } from './shard-loss.js';

/**
 * DC-ELM for any convex loss (Ai and Chen, equations 15–17). With uᵢ = ½‖β‖² + VC · (the node's summed loss),
 * a node starts at uᵢ's minimiser, and each round solves
 *
 *     ∇uᵢ(βᵢ′) = ∇uᵢ(βᵢ) + γ Σⱼ aᵢⱼ (βⱼ − βᵢ)
 */
export function generalDcelm(site: Site, cost: Cost): SolverState {
  const { kernels, nodes, problem, earlier } = site;
  const { memory } = kernels;
  const betas = weightRows(site);
  if (earlier) betas.copyFrom(earlier.betas);
  const newtons = Array.from(
    nodes,
    (_, local) =>
      new Newton(new ShardLoss(site.shard(local), cost), localRidge(problem), weightsIn(site, betas, local)),
  );
  const flows = startingFlows(site, (shard, gradient, beta) => {
    const loss = new ShardLoss(shard, cost);
    loss.addGradient(gradient, loss.outputs(beta));
  });

  const { step, estimates } = followFlows(site, flows, (outbox) => {
    for (const [local, newton] of newtons.entries()) newton.solve(weightsIn(site, flows, local));
    outbox.values.set(betas.values);
  });
  return {
    step,
    estimates,
    kept: (local) => [betas.row(local), flows.row(local), newtons[local].factor.values],
    // Ĝ stands in only for the curvature of squared error, so the nodes add up their own.
    newtonStep: (mean) =>
      memory.scoped(() => {
        const sum = (total: Block, add: 'addGradient' | 'addHessian'): Block =>
          site.reduce(total, (local, part) =>
            newtons[local].loss[add](part, newtons[local].loss.outputs(mean)),
          );
        const gradient = sum(memory.block(mean.rows, mean.columns), 'addGradient');
        const hessian = sum(memory.block(mean.values.length, mean.values.length), 'addHessian');
        const factor = new Cholesky(kernels, hessian.addToDiagonal(1 / problem.c));
        kernels.combine(gradient, 1, gradient, 1 / problem.c, mean);
        return norm(newtonDirection(kernels, factor, gradient).values);
      }),
  };
}
