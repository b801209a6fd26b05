import { joined, shared } from '../../arrays.js';
import type { Coordinator } from '../../cluster/coordinator.js';
import {
  inTargetUnits,
  type Scores,
  scoresFromLoss,
  scoresOf,
  type TestAnswers,
} from '../../model/scores.js';
import type { Betas } from '../../results/betas.js';
import type { Observation, TestScores } from '../../results/result.js';
import type { Check } from '../../results/snapshot.js';

export interface Evaluation {
  readonly history: Observation[];
  readonly test?: TestScores;
  /** Of β*. */
  readonly central?: Scores;
  /** Of each node that is present. */
  readonly nodeScores?: ReadonlyMap<number, Scores>;
  readonly answers?: TestAnswers;
}

interface Models {
  readonly betas: Betas;
  readonly present: Int32Array;
  /** The node whose β is the run's model. */
  readonly modelNode: number;
  readonly checks: readonly Check[];
  readonly reference?: Float64Array;
}

/** Scores, in one pass over the test rows, each present node's final β, β* if known, and the β of each check. */
export async function evaluate(
  coordinator: Coordinator,
  { betas, checks, present, modelNode, reference: central }: Models,
): Promise<Evaluation> {
  const { test, architecture } = coordinator.job;
  const history = checks.map(
    ({
      model: _model,
      spread: _spread,
      meanLength: _length,
      bytes: _bytes,
      seconds: _seconds,
      ...observation
    }) => observation,
  );
  if (!test) return { history };

  // Exact solvers leave every node with the same β, which need be scored only once.
  const first = betas.of(modelNode);
  const models = central ? [first, central] : [first];
  const modelOf = Array.from(present, (node) => {
    const beta = betas.of(node);
    return beta.every((value, i) => value === first[i]) ? 0 : models.push(beta) - 1;
  });
  const checked = checks.map(({ model }) => models.push(model) - 1);

  const { output } = architecture;
  const outputs = models
    .slice(0, central ? 2 : 1)
    .map(() => shared(Float64Array, test.inputs.rows * output.scale.length));
  const losses = await coordinator.score(joined(models), outputs);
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
      mean: {
        [measure]: nodeLosses.reduce((sum, loss) => sum + (scoresAt(loss)[measure] ?? 0), 0) / present.length,
      },
    },
    central: reference,
    answers: { ...test, outputs: outputs[0] },
    nodeScores: new Map(Array.from(present, (node, i) => [node, scoresAt(nodeLosses[i])])),
  };
}
