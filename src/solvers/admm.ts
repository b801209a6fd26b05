import { weightedDegrees } from '../graph/graph.js';
import type { Block } from '../kernels/block.js';
import { Cholesky } from '../kernels/cholesky.js';
import { Operators } from '../kernels/operators.js';
import { SparseRows } from '../kernels/sparse.js';
import { differenceMatrix, weightMessages, weightRows, weightsIn } from './mixing.js';
import { Moments } from './moments.js';
import { localRidge } from './ridge.js';
import type { Site, SolverState } from './solver.js';
import { surrogateHessian } from './surrogate.js';

const RELAXATION = 1.9;

/**
 * Relaxed ADMM with a penalty matrix G that all nodes share. With sᵢ = Σⱼ aᵢⱼ βⱼ and dᵢ = Σⱼ aᵢⱼ:
 *
 *     βᵢ = (I/(VC) + Pᵢ + dᵢG)⁻¹ (Qᵢ + G (zᵢ − uᵢ))
 *     uᵢ += r (dᵢβᵢ − sᵢ)/2        zᵢ = (1 − r) zᵢ + r (dᵢβᵢ + sᵢ)/2
 *
 * G = 3Ĝ/√(λ₂ λ_max) follows the data's curvature; a multiple of I stalls on SinC. Nodes hold and send
 * b = Rβ, where G = RᵀR, which makes a round one symmetric product: bᵢ = restᵢ + Kᵢ (zᵢ − uᵢ).
 */
export function admm(site: Site): SolverState {
  const { kernels, features, nodes, problem } = site;
  const { memory } = kernels;
  const mail = site.openMail(weightMessages(site));
  const differences = differenceMatrix(site, mail);
  const degrees = weightedDegrees(problem.graph);
  const ownDegree = new SparseRows(memory, nodes.length, nodes.length);
  nodes.forEach((node, local) => {
    ownDegree.add(local, degrees[node]);
    ownDegree.endRow();
  });

  const hessian = surrogateHessian(site);
  const strength = 3 / (Math.sqrt(problem.spectrum.second * problem.spectrum.largest) || 1);
  const penalty = kernels.combine(memory.block(features.size, features.size), strength, hessian);
  const basis = new Cholesky(kernels, memory.copy(penalty));
  const [rest, z, u, pull, scratch, betas] = Array.from({ length: 6 }, () => weightRows(site));
  const responses = new Operators(memory, nodes.length, features.size, features.outputs);

  nodes.forEach((node, local) => {
    memory.scoped(() => {
      // With I/(VC) + P + dG = UᵀU and W = U⁻ᵀRᵀ: K = WᵀW, and rest = WᵀU⁻ᵀQ.
      const { p, q } = Moments.of(site.shard(local));
      kernels.combine(p, 1, p.addToDiagonal(localRidge(problem)), degrees[node], penalty);
      const factor = new Cholesky(kernels, p);
      const w = factor.forward(memory.copy(basis.triangle().transposed));
      responses.setSymmetric(local, kernels.addGram(memory.block(w.rows, w.rows), w), 1);
      kernels.addProduct(
        weightsIn(site, rest, local),
        factor.forward(memory.copy(q.transposed)).transposed,
        w,
      );
    });
  });
  mail.outbox.values.set(rest.values);

  return {
    step(): void {
      kernels.mix(pull, differences, mail.inbox);
      kernels.mix(scratch, ownDegree, mail.inbox);
      kernels.combine(u, 1, u, -RELAXATION / 2, pull);
      kernels.combine(scratch, RELAXATION, scratch, RELAXATION / 2, pull);
      kernels.combine(z, 1 - RELAXATION, z, 1, scratch);
      kernels.transform(mail.outbox, rest, responses, kernels.combine(scratch, 1, z, -1, u));
    },
    estimates(): Block {
      const vectorsOf = (rows: Block): Block =>
        rows.reshaped(nodes.length * features.outputs, features.size, responses.width);
      memory.scoped(() =>
        vectorsOf(betas).copyFrom(basis.backward(memory.copy(vectorsOf(mail.outbox).transposed)).transposed),
      );
      return betas;
    },
    hessian,
  };
}
