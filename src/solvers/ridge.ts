import type { Block } from '../kernels/block.js';
import { Cholesky } from '../kernels/cholesky.js';
import type { Kernels } from '../kernels/kernels.js';
import type { Shard } from '../model/shard.js';
import { Moments } from './moments.js';
import type { Problem } from './solver.js';

// Three routes to β = (ridge · I + HᵀH)⁻¹ HᵀT. Each writes β as M × L, and allocates in its caller's scope.

/** Each node's share of the penalty: 1/(VC). */
export function localRidge({ graph, c }: Problem): number {
  return 1 / (graph.nodes * c);
}

/** Whether N × L numbers describe the node's inverse more cheaply than half of L × L. */
export function hasFewRows(shard: Shard): boolean {
  return 2 * shard.rows.length < shard.features.size;
}

/** From the upper triangle of HᵀH, which becomes the factor returned, and TᵀH. */
export function solveMoments(kernels: Kernels, p: Block, q: Block, ridge: number, beta: Block): Cholesky {
  const factor = new Cholesky(kernels, p.addToDiagonal(ridge));
  beta.copyFrom(factor.solve(kernels.memory.copy(q.transposed)).transposed);
  return factor;
}

/** Through the L × L system, whose factor is returned. */
export function solvePrimal(shard: Shard, ridge: number, beta: Block): Cholesky {
  const { p, q } = Moments.of(shard);
  return solveMoments(shard.features.kernels, p, q, ridge, beta);
}

/**
 * Through the N × N system, adding to a zeroed β. Returns S = chol(ridge · I + HHᵀ)⁻¹ H, for which
 * (ridge · I + HᵀH)⁻¹ = (I − SᵀS) / ridge. An explicit inverse in S's place would lose four digits on SinC.
 */
export function solveDual(shard: Shard, ridge: number, beta: Block): Block {
  const { kernels } = shard.features;
  const [h, t] = shard.matrices();
  if (h.rows === 0) return h;
  const gram = kernels.addGram(kernels.memory.block(h.rows, h.rows), h.transposed);
  const factor = new Cholesky(kernels, gram.addToDiagonal(ridge));
  const s = factor.forward(h);
  kernels.addProduct(beta, factor.forward(t).transposed, s);
  return s;
}
