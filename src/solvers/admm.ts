import { weightedDegrees } from '../graph/graph.js';
import type { Block } from '../kernels/block.js';
import { Cholesky } from '../kernels/cholesky.js';
import { byLink, byNode, type Duals } from './shared/admm-rounds.js';
import { startingFlows } from './shared/flows.js';
import { type PenaltyMatrix, Responses } from './shared/responses.js';
import { surrogateHessian } from './shared/surrogate.js';
import { weightRows, weightsIn } from './shared/weights.js';
import { Woodbury } from './shared/woodbury.js';
import type { Site } from './site.js';
import type { SolverDefinition, SolverState } from './solver.js';
import { NEEDS_REPLIES, NEEDS_SQUARED_ERROR } from './solver.js';

/**
 * Relaxed ADMM with a penalty matrix G that all nodes share:
 *
 *     βᵢ = (I/(VC) + Pᵢ + dᵢG)⁻¹ (Qᵢ + G (zᵢ − uᵢ))
 *
 * G = 3Ĝ/√(λ₂ λ_max) follows the data's curvature; a multiple of I stalls on SinC. Nodes hold and send
 * b = Rβ, where G = RᵀR, which makes a round one symmetric product: bᵢ = restᵢ + Kᵢ (zᵢ − uᵢ).
 */
export const admm: SolverDefinition = {
  name: 'admm',
  endsAt: 'optimum',
  refuses: {
    oneWayLinks: NEEDS_REPLIES,
    redraw: 'its dual variables belong to links, and would vanish with them',
    otherLoss: NEEDS_SQUARED_ERROR,
  },
  usualRounds: 1000,
  solvesLoneNodes: true,
  whenSlow: 'Raise --rounds, or use --solver tree, which is exact.',
  memory: ({ beta, triangle, isLossy }) => ({
    node: () => triangle + 7 * beta,
    link: isLossy ? 3 * beta : 0,
    slot: beta,
    squares: 6,
  }),
  start,
};

function start(site: Site): SolverState {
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

  const rounds = (site.links.isLossy ? byLink : byNode)(
    responses,
    startingDuals(site, penalty),
    penalty.degrees,
  );
  rounds.respond();
  const betas = weightRows(site);
  return {
    step: rounds.step,
    state: rounds.state,
    estimates: () => changeBasis(site, betas, rounds.answers(), (columns) => basis.backward(columns)),
    edit(edits, restart): void {
      for (const edit of edits) woodbury?.edit(edit);
      if (restart) for (const dual of rounds.duals) dual.values.fill(0);
      rounds.respond();
    },
    hessian,
  };
}

/** 0; or, from earlier weights, what would hold the nodes there: zᵢ = dᵢβᵢ and G uᵢ = −flowᵢ. */
function startingDuals(site: Site, { basis, degrees }: PenaltyMatrix): Duals {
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
