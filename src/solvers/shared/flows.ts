import type { Block } from '../../kernels/block.js';
import type { Site } from '../site.js';
import { localRidge } from '../site.js';
import { weightRows, weightsIn } from './weights.js';

/**
 * A node's flow is its cost's gradient at its β. While the flows sum to zero, agreement means β*.
 *
 * The nodes start with flows of 0, or with those that gave their earlier β. Links to nodes that have left took
 * part of those with them, so all nodes take an equal share of the sum back.
 */
export function startingFlows(site: Site): Block {
  const { kernels, features, nodes, problem, earlier } = site;
  const flows = weightRows(site);
  if (!earlier) return flows;
  kernels.combine(flows, localRidge(problem), earlier.betas);
  kernels.memory.scoped(() => {
    const total = site.sums.add(kernels.memory.block(features.outputs, features.size), (local, part) => {
      const flow = weightsIn(site, flows, local);
      earlier.objective(local).addGradient(flow, weightsIn(site, earlier.betas, local));
      part.copyFrom(flow);
    });
    for (let local = 0; local < nodes.length; local++) {
      const flow = weightsIn(site, flows, local);
      kernels.combine(flow, 1, flow, -1 / problem.graph.nodes, total);
    }
  });
  return flows;
}
