import { addScaled, norm } from '../../arrays.js';
import type { Block } from '../../kernels/block.js';
import { upperTriangle } from '../../kernels/segments.js';
import { encodeTargets } from '../../model/encode.js';
import { CHUNK_ROWS } from '../../model/shard.js';
import { centre, whiten } from '../../model/unit-rows.js';
import type { Loss } from '../../objectives/loss.js';
import type { PlannedRelease } from '../../privacy/budget.js';
import type { Site } from '../site.js';
import type { Solution, SolverState } from '../solver.js';
import { factorNoisy, scaleOffDiagonal } from './noisy-moments.js';
import { startingWeights, weightsIn } from './weights.js';

const [MEAN, COVARIANCE, GRADIENT] = ['mean', 'P', 'gradient'];
/** The noise hides all but P's largest eigenvalues. Each whitening evens those out, and so lifts the next into view. */
const WHITENINGS = 3;
const STEPS = 30;
export const GRADIENT_RELEASES: readonly PlannedRelease[] = [
  { name: MEAN, count: 1, share: 0.03 },
  { name: COVARIANCE, count: WHITENINGS, share: 0.25 },
  { name: GRADIENT, count: STEPS, share: 0.72 },
];

/** A row's residual is divided by its length, or by this if it is shorter. */
const LEAST_RESIDUAL = 0.2;
const MOMENTUM = 0.7;
/** The step for the mean gradient. It is shorter where its noise would move a weight by more than so much. */
const LONGEST_STEP = 400;
const MOST_NOISE_IN_STEP = 0.08;
/** Centring leaves this much of the mean, against the rows' spread about it. That gives the model an intercept. */
const MEAN_LEFT = 0.2;

/**
 * `tree` under `--epsilon` and the logistic loss. One trip releases the mean of h, and the next few P, by which the nodes
 * whiten their rows. Each later trip releases a gradient. Every row has length 1 throughout, and every residual at most
 * that, so one row moves each sum by at most 1.
 */
export function privateGradients(site: Site): SolverState {
  const { kernels, features, nodes, problem, sums } = site;
  const { memory } = kernels;
  const noise = problem.noise as Record<string, number>;
  const betas = startingWeights(site);
  const held = Array.from(nodes, (_, local) => heldRows(site, local));
  const mean = memory.block(1, features.size);
  const whitening = memory.block(features.size, features.size).addToDiagonal(1);
  const [beta, velocity] = [0, 1].map(() => memory.block(features.outputs, features.size));
  const step = Math.min(LONGEST_STEP / problem.rows, MOST_NOISE_IN_STEP / noise[GRADIENT]);
  let trips = 0;

  function releaseMean(): void {
    const total = mean.row(0);
    const addRows = (local: number): void => {
      for (const { h } of held[local]) for (const row of h.rowViews) addScaled(total, 1, row);
    };
    sums.tree.sumUp([total], addRows, MEAN);
    if (sums.tree.holdsRoot) {
      const length = norm(total) / problem.rows;
      const spread = Math.sqrt(Math.max(0, 1 - length ** 2));
      kernels.combine(mean, Math.max(0, 1 - (MEAN_LEFT * spread) / length) / problem.rows, mean);
    }
    sums.tree.passDown([total]);
    for (const { h } of held.flat()) centre(h, mean);
  }

  function releaseCovariance(): void {
    const [p, matrix] = [0, 1].map(() => memory.block(features.size, features.size));
    const addRows = (local: number): void => {
      for (const { h } of held[local]) kernels.addGram(p, h);
      scaleOffDiagonal(p, Math.SQRT2);
    };
    sums.tree.sumUp(upperTriangle(p), addRows, COVARIANCE);
    if (sums.tree.holdsRoot) {
      scaleOffDiagonal(p, Math.SQRT1_2);
      // With UᵀU = P + ridge, U⁻¹ whitens as (P + ridge)^−½ does, but for a rotation that the steps do not notice.
      factorNoisy(kernels, p, noise[COVARIANCE]).backward(matrix.addToDiagonal(1));
    }
    sums.tree.passDown(upperTriangle(matrix));
    for (const { h } of held.flat()) whiten(kernels, h, matrix);
    // Scaling a row between two products changes nothing, so the model needs only one.
    features.whitening = { mean, matrix: whitening.copyFrom(kernels.product(whitening, matrix)) };
  }

  function releaseGradient(): void {
    const gradient = memory.block(features.outputs, features.size);
    const addRows = (local: number): void => {
      for (const rows of held[local]) memory.scoped(() => addGradient(site, gradient, beta, rows));
    };
    sums.tree.sumUp(gradient.rowViews, addRows, GRADIENT);
    if (sums.tree.holdsRoot) {
      kernels.combine(velocity, MOMENTUM, velocity, 1, gradient);
      const shrinkage = 1 / (1 + step / ((1 - MOMENTUM) * problem.c));
      kernels.combine(beta, shrinkage, beta, -shrinkage * step, velocity);
    }
    sums.tree.passDown(beta.rowViews);
    for (const local of nodes.keys()) weightsIn(site, betas, local).copyFrom(beta);
  }

  return {
    solve(): Solution {
      memory.scoped(trips === 0 ? releaseMean : trips <= WHITENINGS ? releaseCovariance : releaseGradient);
      return { c: problem.c, error: Infinity, canImprove: ++trips <= WHITENINGS + STEPS };
    },
    estimates: () => betas,
  };
}

/** Some of a node's rows. No weight is above 1. */
interface HeldRows {
  readonly h: Block;
  readonly t: Block;
  readonly weights?: Float64Array;
}

function heldRows(site: Site, local: number): HeldRows[] {
  const { kernels, features } = site;
  const { output, classWeights = [1] } = features.architecture;
  const shard = site.shard(local);
  const heaviest = Math.max(...classWeights);
  return Array.from({ length: Math.ceil(shard.rows.length / CHUNK_ROWS) }, (_, chunk) => {
    const rows = shard.rows.subarray(chunk * CHUNK_ROWS, (chunk + 1) * CHUNK_ROWS);
    return {
      h: features.of(shard.examples.inputs, rows),
      t: encodeTargets(
        output,
        shard.examples.targets,
        rows,
        kernels.memory.block(rows.length, features.outputs),
      ),
      weights: shard.weightsOf(rows)?.map((weight) => weight / heaviest),
    };
  });
}

function addGradient(
  { kernels, loss }: Site,
  gradient: Block,
  beta: Block,
  { h, t, weights }: HeldRows,
): void {
  const outputs = kernels.product(h, beta.transposed);
  for (let i = 0; i < h.rows; i++) {
    const residual = outputs.row(i);
    residual.set((loss as Loss).gradient(residual, t.row(i)));
    const scale = (weights?.[i] ?? 1) / Math.max(norm(residual), LEAST_RESIDUAL);
    // Weights that are not finite, which only a forged message could bring, must not make a row stand out.
    for (let m = 0; m < residual.length; m++) residual[m] = scale * residual[m] || 0;
  }
  kernels.addProduct(gradient, outputs.transposed, h);
}
