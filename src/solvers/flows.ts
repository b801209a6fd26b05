// A node's flow is its cost's gradient at its β. While the flows sum to zero, agreement means β*.

import type { Block } from '../kernels/block.js';
import type { Shard } from '../model/shard.js';
import { changingDifferences, weightMessages, weightRows, weightsIn } from './mixing.js';
import { localRidge } from './ridge.js';
import type { Site, SolverState } from './solver.js';

type AddGradient = (shard: Shard, gradient: Block, beta: Block) => void;

/**
 * The flows with which the nodes set out: 0, or those that gave their earlier β. Links to nodes that have
 * left took part of those with them, so all nodes take an equal share of the sum back.
 */
export function startingFlows(
  site: Site,
  addGradient: AddGradient = (shard, gradient, beta) => shard.addGradient(gradient, beta),
): Block {
  const { kernels, features, nodes, problem, earlier } = site;
  const flows = weightRows(site);
  if (!earlier) return flows;
  kernels.combine(flows, localRidge(problem), earlier.betas);
  kernels.memory.scoped(() => {
    const total = site.reduce(kernels.memory.block(features.outputs, features.size), (local, part) => {
      const flow = weightsIn(site, flows, local);
      addGradient(earlier.shard(local), flow, weightsIn(site, earlier.betas, local));
      part.copyFrom(flow);
    });
    for (let local = 0; local < nodes.length; local++) {
      const flow = weightsIn(site, flows, local);
      kernels.combine(flow, 1, flow, -1 / problem.graph.nodes, total);
    }
  });
  return flows;
}

/**
 * DC-ELM with its flows kept, so that an error in one round's β is not handed on to the next:
 *
 *     flowᵢ += γ/(VC) · Σⱼ aᵢⱼ (βⱼ − βᵢ)        then `respond` finds the βᵢ with that gradient
 */
export function followFlows(
  site: Site,
  flows: Block,
  respond: (betas: Block) => void,
): SolverState & { respondAgain(): void } {
  const { kernels, problem } = site;
  const mail = site.openMail(weightMessages(site));
  const differencesIn = changingDifferences(site, mail);
  const pull = weightRows(site);
  respond(mail.outbox);
  return {
    step(round: number): void {
      kernels.mix(pull, differencesIn(round), mail.inbox);
      kernels.combine(flows, 1, flows, problem.gamma * localRidge(problem), pull);
      respond(mail.outbox);
    },
    respondAgain: () => respond(mail.outbox),
    estimates: () => mail.outbox,
  };
}
