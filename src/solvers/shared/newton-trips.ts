import { curvatureFor, type WeightShape } from '../../objectives/curvature.js';
import { Evaluation, Minimiser, minimiserSquares } from '../../objectives/minimiser.js';
import type { Site } from '../site.js';
import type { MemoryNeeds, NodeState, Sizes, Solution, SolverState } from '../solver.js';
import { GradientCount } from './gradient-count.js';
import { startingWeights } from './weights.js';

const NOTHING = new Float64Array();

/**
 * `tree` where one sum is not enough. In each trip the nodes add up their loss, gradient and curvature at a trial point,
 * and the root passes down the next one. A node's β is the last trial that lowered the cost.
 */
export function newtonTrips(site: Site): SolverState {
  const { kernels, features, nodes, problem, sums, earlier } = site;
  const betas = startingWeights(site);
  const trial = kernels.memory.block(features.outputs, features.size);
  if (earlier) sums.mean(trial, earlier.betas);
  const root = sums.tree.holdsRoot ? new Minimiser(kernels, trial, 1 / problem.c) : undefined;
  const needsCurvature = Float64Array.of(1);
  const gradients = new GradientCount(site);

  function trip(): Solution {
    const evaluation = new Evaluation(kernels, trial, needsCurvature[0] === 1);
    sums.tree.sumUp(evaluation.segments, (local) => {
      kernels.memory.scoped(() => evaluation.add(site.objective(local)));
      gradients.add(local);
    });
    const tried = trial.values.slice();
    const notes = new Float64Array(3);
    if (root) {
      notes.set([Number(root.take(evaluation)), root.error, Number(root.hasStalled)]);
      needsCurvature[0] = Number(root.needsCurvature);
    }
    sums.tree.passDown([...trial.rowViews, notes, needsCurvature]);
    const [isAccepted, error, hasStalled] = notes;
    if (isAccepted) for (const local of nodes.keys()) betas.row(local).set(tried);
    return { c: problem.c, error, canImprove: !hasStalled };
  }

  const ofRoot = Object.entries(root?.state ?? {}).map(([name, values]): [string, NodeState] => [
    name,
    (local) => (nodes[local] === sums.tree.root ? values : NOTHING),
  ]);
  return {
    solve: () => kernels.memory.scoped(trip),
    estimates: () => betas,
    gradientEvaluations: () => gradients.total,
    state: {
      betas,
      trial: () => trial.values,
      needsCurvature: () => needsCurvature,
      ...Object.fromEntries(ofRoot),
    },
  };
}

/** No message of a trip has more numbers. */
export function tripLength(shape: WeightShape): number {
  return curvatureFor(shape).length + shape.outputs * shape.size + 4;
}

export function tripMemory({ beta, row, hidden, outputs, isQuadratic }: Sizes): MemoryNeeds {
  const squares = minimiserSquares({ size: hidden, outputs });
  return { node: (rows) => beta + (isQuadratic ? 0 : rows * row), slot: 0, squares };
}
