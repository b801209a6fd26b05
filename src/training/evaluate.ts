import { shared } from '../arrays.js';
import type { Coordinator } from '../cluster/coordinator.js';
import { type Scores, scoresFromLoss } from '../model/scores.js';
import type { TestScores } from './result.js';

/** Scores every node's final β, and β* if it is known, on the test rows. */
export async function evaluate(
  coordinator: Coordinator,
  betas: Float64Array,
): Promise<{ test?: TestScores; reference?: Scores }> {
  const { test, architecture, problem } = coordinator.job;
  if (!test) return {};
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
  const packed = shared(Float64Array, models.length * length);
  models.forEach((model, i) => {
    packed.set(model, i * length);
  });

  const losses = await coordinator.score(packed, [], false);
  const scoresOf = (loss: number): Scores => scoresFromLoss(architecture.output, loss, test.inputs.rows);
  const nodeLosses = modelOf.map((model) => losses[model]);
  const measure = architecture.output.classes ? 'accuracy' : 'rmse';
  return {
    test: {
      ...scoresOf(losses[0]),
      worst: scoresOf(nodeLosses.reduce((a, b) => Math.max(a, b))),
      mean: { [measure]: nodeLosses.reduce((sum, loss) => sum + (scoresOf(loss)[measure] ?? 0), 0) / nodes },
    },
    reference: coordinator.reference && scoresOf(losses[1]),
  };
}
