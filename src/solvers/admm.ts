import { weightedDegrees } from '../graph/graph.js';
import type { Block } from '../kernels/block.js';
import { Cholesky } from '../kernels/cholesky.js';
import { byLink, byNode, type Duals } from './admm-rounds.js';
import { startingFlows } from './flows.js';
import { weightRows, weightsIn } from './mixing.js';
import { type Penalty, Responses } from './responses.js';
import type { Site, SolverState } from './solver.js';
import { surrogateHessian } from './surrogate.js';
import { Woodbury } from './woodbury.js';

/**
 * Relaxed ADMM with a penalty matrix G that all nodes share:
 *
 *     βᵢ = (I/(VC) + Pᵢ + dᵢG)⁻¹ (Qᵢ + G (zᵢ − uᵢ))
 *
 * G = 3Ĝ/√(λ₂ λ_max) follows the data's curvature; a multiple of I stalls on SinC. Nodes hold and send
 * b = Rβ, where G = RᵀR, which makes a round one symmetric product: bᵢ = restᵢ + Kᵢ (zᵢ − uᵢ).
 */
export function admm(site: Site): SolverState {
  const { kernels, features, nodes, problem } = site;
  const { memory } = kernels;
  const hessian = surrogateHessian(site);
  const strength = 3 / (Math.sqrt(problem.spectrum.second * problem.spectrum.largest) || 1);
  const matrix = kernels.combine(memory.block(features.size, features.size), strength, hessian);
  const basis = new Cholesky(kernels, memory.copy(matrix));
  const penalty = { matrix, basis, degrees: weightedDegrees(problem.graph) };

  const responses = new Responses(site, penalty);
  const woodbury = problem.editable ? new Woodbury(responses) : undefined;
  if (!woodbury) for (const local of nodes.keys()) memory.scoped(() => responses.factor(local));

  const duals = startingDuals(site, penalty);
  const rounds = (problem.linkLoss ? byLink : byNode)(responses, duals, penalty.degrees);
  rounds.respond();
  const betas = weightRows(site);
  return {
    step: rounds.step,
    kept: rounds.kept,
    estimates: () => changeBasis(site, betas, rounds.answers(), (columns) => basis.backward(columns)),
    edit(edits, restart): void {
      for (const edit of edits) woodbury?.edit(edit);
      if (restart) for (const dual of [duals.z, duals.u]) dual.values.fill(0);
      rounds.respond();
    },
    hessian,
  };
}

/** 0; or, from earlier weights, what would hold the nodes there: zᵢ = dᵢβᵢ and G uᵢ = −flowᵢ. */
function startingDuals(site: Site, { basis, degrees }: Penalty): Duals {
  const { kernels, nodes, earlier } = site;
  const [z, u] = [weightRows(site), startingFlows(site)];
  if (!earlier) return { z, u };
  changeBasis(site, u, kernels.combine(u, -1, u), (columns) => basis.forward(columns));
  changeBasis(site, z, earlier.betas, (columns) => kernels.product(basis.triangle(), columns));
  nodes.forEach((node, local) => {
    const own = weightsIn(site, z, local);
    kernels.combine(own, degrees[node], own);
  });
  return { z, u };
}

/** Fills `out` with what `change` makes of the nodes' vectors, which it is given as columns. */
function changeBasis(site: Site, out: Block, rows: Block, change: (columns: Block) => Block): Block {
  const { kernels, features, nodes } = site;
  const vectorsOf = (block: Block): Block =>
    block.reshaped(nodes.length * features.outputs, features.size, block.rowStep / features.outputs);
  kernels.memory.scoped(() =>
    vectorsOf(out).copyFrom(change(kernels.memory.copy(vectorsOf(rows).transposed)).transposed),
  );
  return out;
}
