import { shared } from '../arrays.js';
import type { Coordinator } from '../cluster/coordinator.js';
import { inTargetUnits, type Scores, scoresFromLoss, scoresOf } from '../model/scores.js';
import type { Observation, TestScores } from './result.js';
import type { Check } from './rounds.js';

/** Scores, in one pass over the test rows, every node's final β, β* if known, and node 0's β at each check. */
export async function evaluate(
  coordinator: Coordinator,
  betas: Float64Array,
  checks: readonly Check[],
): Promise<{ history: Observation[]; test?: TestScores; reference?: Scores }> {
  const { test, architecture, problem } = coordinator.job;
  const history = checks.map(({ model: _, ...observation }) => observation);
  if (!test) return { history };
  const { nodes } = problem.graph;
  const length = betas.length / nodes;
  const betaOf = (node: number): Float64Array => betas.subarray(node * length, (node + 1) * length);

  // Exact solvers leave every node with node 0's β, which need be scored only once.
  const first = betaOf(0);
  const models = coordinator.reference ? [first, coordinator.reference] : [first];
  const modelOf = Array.from({ length: nodes }, (_, node) => {
    const beta = betaOf(node);
    return beta.every((value, i) => value === first[i]) ? 0 : models.push(beta) - 1;
  });
  const checked = checks.map(({ model }) => models.push(model) - 1);
  const packed = shared(Float64Array, models.length * length);
  models.forEach((model, i) => {
    packed.set(model, i * length);
  });

  const { output } = architecture;
  const outputs = models
    .slice(0, coordinator.reference ? 2 : 1)
    .map(() => shared(Float64Array, test.inputs.rows * output.scale.length));
  const losses = await coordinator.score(packed, outputs);
  const [own, reference] = outputs.map((values, model) => ({
    ...scoresOf(output, test.targets, inTargetUnits(output, values)),
    ...scoresFromLoss(output, losses[model], test.inputs.rows),
  }));
  const scoresAt = (loss: number): Scores => scoresFromLoss(architecture.output, loss, test.inputs.rows);
  const nodeLosses = modelOf.map((model) => losses[model]);
  const measure = architecture.output.classes ? 'accuracy' : 'rmse';
  return {
    history: history.map((observation, i) => ({ ...observation, test: scoresAt(losses[checked[i]]) })),
    test: {
      ...own,
      worst: scoresAt(nodeLosses.reduce((a, b) => Math.max(a, b))),
      mean: { [measure]: nodeLosses.reduce((sum, loss) => sum + (scoresAt(loss)[measure] ?? 0), 0) / nodes },
    },
    reference,
  };
}
