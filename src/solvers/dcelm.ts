import { Operators } from '../kernels/operators.js';
import { followFlows, startingFlows } from './flows.js';
import { changingDifferences, weightMessages, weightRows, weightsIn } from './mixing.js';
import { Responses } from './responses.js';
import { hasFewRows, localRidge, solveDual, solvePrimal } from './ridge.js';
import type { Site, SolverState } from './solver.js';
import { Woodbury } from './woodbury.js';

/**
 * DC-ELM (Ai and Chen, Algorithm 1):
 *
 *     Ωᵢ = (I/(VC) + HᵢᵀHᵢ)⁻¹        βᵢ = Ωᵢ HᵢᵀTᵢ
 *     βᵢ += γ/(VC) · Ωᵢ Σⱼ aᵢⱼ (βⱼ − βᵢ)     each round
 */
export function dcelm(site: Site): SolverState {
  const { kernels, features, nodes, problem } = site;
  if (problem.editable) return onlineDcelm(site);
  const ridge = localRidge(problem);
  const mail = site.openMail(weightMessages(site));
  const differencesIn = changingDifferences(site, mail);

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
  if (site.earlier) {
    // βᵢ = Ωᵢ (Qᵢ + flowᵢ)
    kernels.memory.scoped(() => {
      const flows = startingFlows(site);
      const alone = weightRows(site).copyFrom(mail.outbox);
      kernels.transform(
        mail.outbox,
        alone,
        steps,
        kernels.combine(flows, 1 / (problem.gamma * ridge), flows),
      );
    });
  }

  return {
    step: (round) => kernels.round(mail.outbox, steps, differencesIn(round), mail.inbox),
    estimates: () => mail.outbox,
  };
}

/** Algorithm 2, in the form βᵢ = Ωᵢ (Qᵢ + flowᵢ), which keeps the agreement reached when rows change. */
function onlineDcelm(site: Site): SolverState {
  const responses = new Responses(site);
  const woodbury = new Woodbury(responses);
  const flows = startingFlows(site);
  const state = followFlows(site, flows, (betas) => responses.respond(betas, flows));
  return {
    ...state,
    edit(edits, restart): void {
      for (const edit of edits) woodbury.edit(edit);
      if (restart) flows.values.fill(0);
      state.respondAgain();
    },
  };
}
