import type { Block } from '../../kernels/block.js';
import { encodeTargets } from '../../model/encode.js';
import { Moments } from '../../objectives/moments.js';
import type { PlannedRelease } from '../../privacy/budget.js';
import type { Site } from '../site.js';
import type { Solution, SolverState } from '../solver.js';
import { factorNoisy, scaleOffDiagonal } from './noisy-moments.js';
import { startingWeights, weightsIn } from './weights.js';

const MOMENTS = 'P and Q';
export const SQUARES_RELEASES: readonly PlannedRelease[] = [{ name: MOMENTS, count: 1, share: 1 }];

/**
 * `tree` under `--epsilon` and squared error: one trip, with noise on P and Q. No row of H or T is longer than 1, so a
 * row moves each by at most 1, and (P, Q)/√2 by at most 1 too.
 */
export function privateSquares(site: Site): SolverState {
  const { kernels, features, nodes, problem, sums } = site;
  const betas = startingWeights(site);
  const heaviest = Math.max(...(features.architecture.classWeights ?? [1]));

  function addRows(local: number, { p, q }: Moments): void {
    const shard = site.shard(local);
    shard.forEachChunk((rows) => {
      const h = features.of(shard.examples.inputs, rows);
      const t = kernels.memory.block(rows.length, features.outputs);
      clip(encodeTargets(features.architecture.output, shard.examples.targets, rows, t));
      const roots = shard.weightsOf(rows)?.map((weight) => Math.sqrt(weight / heaviest));
      if (roots) for (const block of [h, t]) kernels.scaleRows(block, roots);
      kernels.addGram(p, h, Math.SQRT1_2);
      kernels.addProduct(q, t.transposed, h, Math.SQRT1_2 / Math.sqrt(features.outputs));
    });
    scaleOffDiagonal(p, Math.SQRT2);
  }

  function trip(): Solution {
    const moments = new Moments(features);
    const beta = kernels.memory.block(features.outputs, features.size);
    sums.tree.sumUp(moments.segments, (local) => addRows(local, moments), MOMENTS);
    if (sums.tree.holdsRoot) {
      scaleOffDiagonal(moments.p, Math.SQRT1_2);
      const sigma = problem.noise?.[MOMENTS] as number;
      const factor = factorNoisy(kernels, moments.p, sigma, Math.SQRT1_2 / (heaviest * problem.c));
      beta.copyFrom(factor.solve(kernels.memory.copy(moments.q.transposed)).transposed);
      kernels.combine(beta, Math.sqrt(features.outputs), beta);
    }
    sums.tree.passDown(beta.rowViews);
    for (const local of nodes.keys()) weightsIn(site, betas, local).copyFrom(beta);
    return { c: problem.c, error: Infinity };
  }

  return { solve: () => kernels.memory.scoped(trip), estimates: () => betas };
}

/** The schema's range of a target has become ±1. */
function clip({ values }: Block): void {
  for (let i = 0; i < values.length; i++) values[i] = Math.max(-1, Math.min(1, values[i]));
}
