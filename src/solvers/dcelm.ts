import type { Block } from '../kernels/block.js';
import { Operators } from '../kernels/operators.js';
import { Newton } from '../objectives/newton.js';
import type { SummedLoss } from '../objectives/summed-loss.js';
import { startingFlows } from './shared/flows.js';
import { GAMMA } from './shared/gamma.js';
import { differenceWeights, mixer } from './shared/mixing.js';
import { Responses } from './shared/responses.js';
import { startingWeights, weightMessages, weightRows, weightsIn } from './shared/weights.js';
import { Woodbury } from './shared/woodbury.js';
import type { Site } from './site.js';
import { localRidge } from './site.js';
import type { SolverDefinition, SolverState } from './solver.js';
import { NEEDS_REPLIES } from './solver.js';

/**
 * DC-ELM (Ai and Chen, Algorithm 1):
 *
 *     Ωᵢ = (I/(VC) + HᵢᵀHᵢ)⁻¹        βᵢ = Ωᵢ HᵢᵀTᵢ
 *     βᵢ += γ/(VC) · Ωᵢ Σⱼ aᵢⱼ (βⱼ − βᵢ)     each round
 */
export const dcelm: SolverDefinition = {
  name: 'dcelm',
  endsAt: 'optimum',
  parameters: { gamma: GAMMA },
  refuses: { oneWayLinks: NEEDS_REPLIES },
  solvesLoneNodes: true,
  memory({ beta, triangle, row, hidden, outputs, isQuadratic, editable }) {
    if (!isQuadratic) {
      const node = (rows: number): number => rows * row + 4 * beta + beta ** 2 / 8;
      return { node, slot: beta, squares: 3 * outputs ** 2 };
    }
    const node = (rows: number): number =>
      editable ? triangle + 5 * beta : Math.min(triangle, Operators.bytes(hidden, rows));
    return { node, slot: beta, squares: 3 };
  },
  start(site) {
    if (site.problem.loss) return withAnyLoss(site);
    return site.problem.editable ? withChangingRows(site) : withFixedRows(site);
  },
};

/** A round is one kernel call. */
function withFixedRows(site: Site): SolverState {
  const { kernels, features, nodes, problem } = site;
  const { gamma } = problem.parameters;
  const ridge = localRidge(problem);
  const mail = site.openMail(weightMessages(site));
  const differences = mixer(site, mail, differenceWeights);

  const steps = new Operators(kernels.memory, nodes.length, features.size, features.outputs, (local) => {
    const { hasFewRows, shard } = site.squaredError(local);
    return hasFewRows ? shard.rows.length : undefined;
  });
  for (let local = 0; local < nodes.length; local++) {
    const objective = site.squaredError(local);
    const beta = weightsIn(site, mail.outbox, local);
    kernels.memory.scoped(() => {
      if (objective.hasFewRows) steps.setLowRank(local, objective.solveDual(ridge, beta), gamma);
      else steps.setSymmetric(local, objective.moments().solve(ridge, beta).inverse(), gamma * ridge);
    });
  }
  if (site.earlier) {
    // βᵢ = Ωᵢ (Qᵢ + flowᵢ)
    kernels.memory.scoped(() => {
      const flows = startingFlows(site);
      const alone = weightRows(site).copyFrom(mail.outbox);
      kernels.transform(mail.outbox, alone, steps, kernels.combine(flows, 1 / (gamma * ridge), flows));
    });
  }

  return {
    step: () => kernels.round(mail.outbox, steps, differences(), mail.inbox),
    estimates: () => mail.outbox,
  };
}

/** Algorithm 2, in the form βᵢ = Ωᵢ (Qᵢ + flowᵢ), which keeps the agreement reached when rows change. */
function withChangingRows(site: Site): SolverState {
  const responses = new Responses(site);
  const woodbury = new Woodbury(responses);
  const flows = startingFlows(site);
  const rounds = followFlows(site, flows, (betas) => responses.respond(betas, flows));
  return {
    ...rounds,
    state: { flows },
    edit(edits, restart): void {
      for (const edit of edits) woodbury.edit(edit);
      if (restart) flows.values.fill(0);
      responses.respond(rounds.estimates(), flows);
    },
  };
}

/**
 * Equations 15–17 of the paper. With uᵢ = ½‖β‖² + VC · (the node's summed loss), a node starts at uᵢ's minimiser,
 * and each round solves
 *
 *     ∇uᵢ(βᵢ′) = ∇uᵢ(βᵢ) + γ Σⱼ aᵢⱼ (βⱼ − βᵢ)
 */
function withAnyLoss(site: Site): SolverState {
  const betas = startingWeights(site);
  const newtons = Array.from(
    site.nodes,
    (_, local) =>
      new Newton(
        site.objective(local) as SummedLoss,
        localRidge(site.problem),
        weightsIn(site, betas, local),
      ),
  );
  const flows = startingFlows(site);
  const rounds = followFlows(site, flows, (outbox) => {
    for (const [local, newton] of newtons.entries()) newton.solve(weightsIn(site, flows, local));
    outbox.values.set(betas.values);
  });
  return { ...rounds, state: { betas, flows, factors: (local) => newtons[local].factor.values } };
}

/**
 * DC-ELM with its flows kept, so that an error in one round's β is not handed on to the next:
 *
 *     flowᵢ += γ/(VC) · Σⱼ aᵢⱼ (βⱼ − βᵢ)        then `respond` finds the βᵢ with that gradient
 */
function followFlows(site: Site, flows: Block, respond: (betas: Block) => void): SolverState {
  const { kernels, problem } = site;
  const mail = site.openMail(weightMessages(site));
  const differences = mixer(site, mail, differenceWeights);
  const pull = weightRows(site);
  respond(mail.outbox);
  return {
    step(): void {
      kernels.mix(pull, differences(), mail.inbox);
      kernels.combine(flows, 1, flows, problem.parameters.gamma * localRidge(problem), pull);
      respond(mail.outbox);
    },
    estimates: () => mail.outbox,
  };
}
