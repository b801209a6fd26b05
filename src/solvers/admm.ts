import { weightedDegrees } from '../graph/graph.js';
import type { Block } from '../kernels/block.js';
import { Cholesky } from '../kernels/cholesky.js';
import type { Loss } from '../objectives/loss.js';
import { byLink, byNode, type Duals } from './shared/admm-rounds.js';
import { startingFlows } from './shared/flows.js';
import { GradientCount } from './shared/gradient-count.js';
import { ModelResponses } from './shared/model-responses.js';
import { type PenaltyMatrix, Responses } from './shared/responses.js';
import { surrogateHessian } from './shared/surrogate.js';
import { vectorsIn, weightRows, weightsIn } from './shared/weights.js';
import { Woodbury } from './shared/woodbury.js';
import type { Site } from './site.js';
import { localRidge } from './site.js';
import type { SolverDefinition, SolverState } from './solver.js';
import { NEEDS_REPLIES } from './solver.js';

/**
 * Relaxed ADMM with a penalty matrix G that all nodes share:
 *
 *     βᵢ = (I/(VC) + Pᵢ + dᵢG)⁻¹ (Qᵢ + G (zᵢ − uᵢ))
 *
 * G = 3Ĝ/√(λ₂ λ_max) follows the data's curvature; a multiple of I stalls on SinC.
 */
export const admm: SolverDefinition = {
  name: 'admm',
  endsAt: 'optimum',
  refuses: {
    oneWayLinks: NEEDS_REPLIES,
    redraw: 'its dual variables belong to links, and would vanish with them',
  },
  usualRounds: 1000,
  solvesLoneNodes: true,
  whenSlow: 'Raise --rounds, or use --solver tree, which is exact.',
  memory: ({ beta, triangle, row, isLossy, isQuadratic }) => ({
    node: (rows) => triangle + 7 * beta + (isQuadratic ? 0 : rows * row),
    link: isLossy ? 3 * beta : 0,
    slot: beta,
    squares: 6,
  }),
  start: (site) => (site.problem.loss ? withAnyLoss(site) : withSquaredError(site)),
};

/** G = strength · hessian / √(λ₂ λ_max) */
function penaltyMatrix({ kernels, problem }: Site, hessian: Block, strength: number): PenaltyMatrix {
  const { second, largest } = problem.spectrum;
  const matrix = kernels.memory.block(hessian.rows, hessian.rows);
  kernels.combine(matrix, strength / (Math.sqrt(second * largest) || 1), hessian);
  const basis = new Cholesky(kernels, kernels.memory.copy(matrix));
  return { matrix, basis, degrees: weightedDegrees(problem.graph) };
}

/** Nodes hold and send b = Rβ, where G = RᵀR, which makes a round one symmetric product: bᵢ = restᵢ + Kᵢ (zᵢ − uᵢ). */
function withSquaredError(site: Site): SolverState {
  const { kernels, nodes, problem } = site;
  const { memory } = kernels;
  const hessian = surrogateHessian(site);
  const penalty = penaltyMatrix(site, hessian, 3);
  const { basis, degrees } = penalty;

  const responses = new Responses(site, penalty);
  const woodbury = problem.editable ? new Woodbury(responses) : undefined;
  if (!woodbury) for (const local of nodes.keys()) memory.scoped(() => responses.factor(local));

  const duals = startingDuals(site, degrees, {
    ofFlows: (columns) => basis.forward(columns),
    ofWeights: (columns) => kernels.product(basis.triangle(), columns),
  });
  const rounds = (site.links.isLossy ? byLink : byNode)(responses, duals, degrees);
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

/**
 * A round is a gradient and two products. Ĝ is scaled to the loss's usual curvature, which for classes is about half its
 * largest, since most rows lie far from a boundary.
 */
function withAnyLoss(site: Site): SolverState {
  const { kernels, features, problem } = site;
  const share = (site.loss as Loss).curvature / (features.architecture.output.classes ? 2 : 1);
  const hessian = surrogateHessian(site);
  kernels.combine(hessian, share, hessian).addToDiagonal((1 - share) * localRidge(problem));
  const penalty = penaltyMatrix(site, hessian, 1);
  const duals = startingDuals(site, penalty.degrees, {
    ofFlows: (columns) => penalty.basis.solve(columns),
    ofWeights: (columns) => columns,
  });
  const responses = new ModelResponses(site, penalty);
  const rounds = (site.links.isLossy ? byLink : byNode)(responses, duals, penalty.degrees);
  rounds.respond();
  const { betas } = responses;
  const gradients = new GradientCount(site);
  return {
    step(round): void {
      rounds.step(round);
      for (const [local, node] of site.nodes.entries()) if (rounds.mail.isAwake(node)) gradients.add(local);
    },
    state: { ...rounds.state, betas },
    estimates: () => betas,
    gradientEvaluations: () => gradients.total,
    hessian,
  };
}

/** Turns columns of G⁻¹ · flow, given the flow, and of β into the basis in which the nodes hold them. */
type Basis = Record<'ofFlows' | 'ofWeights', (columns: Block) => Block>;

/** 0; or, from earlier weights, what would hold the nodes there: zᵢ = dᵢβᵢ and G uᵢ = −flowᵢ. */
function startingDuals(site: Site, degrees: Float64Array, { ofFlows, ofWeights }: Basis): Duals {
  const { kernels, nodes, earlier } = site;
  const [z, u] = [weightRows(site), startingFlows(site)];
  if (!earlier) return { z, u };
  changeBasis(site, u, kernels.combine(u, -1, u), ofFlows);
  changeBasis(site, z, earlier.betas, ofWeights);
  nodes.forEach((node, local) => {
    const own = weightsIn(site, z, local);
    kernels.combine(own, degrees[node], own);
  });
  return { z, u };
}

/** Fills `out` with what `change` makes of the nodes' vectors, which it is given as columns. */
function changeBasis(site: Site, out: Block, rows: Block, change: (columns: Block) => Block): Block {
  const { memory } = site.kernels;
  memory.scoped(() =>
    vectorsIn(site, out).copyFrom(change(memory.copy(vectorsIn(site, rows).transposed)).transposed),
  );
  return out;
}
