import { shared } from '../../arrays.js';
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
import type { Passes } from './passes.js';
import type { SiteScorer } from './per-node.js';

const ABSENT = -1;

export interface Evaluation {
  readonly history: Observation[];
  readonly test?: TestScores;
  /** Of β*. */
  readonly central?: Scores;
  /** Of each node that is present. */
  readonly nodeScores?: Pick<ReadonlyMap<number, Scores>, 'get'>;
  readonly answers?: TestAnswers;
}

interface Models {
  readonly betas: Betas;
  readonly present: Int32Array;
  /** The node whose β is the run's model. */
  readonly modelNode: number;
  readonly checks: readonly Check[];
  readonly reference?: Float64Array;
  /** Of the run's model. */
  readonly temperature?: number;
}

/** Scores, in one pass over the test rows, each present node's final β, β* if known, and the β of each check. */
export async function evaluate(
  coordinator: Coordinator,
  { betas, checks, present, modelNode, reference: central, temperature }: Models,
  passes?: Passes,
  sites?: SiteScorer,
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

  const leading = central ? [betas.of(modelNode), central] : [betas.of(modelNode)];
  const few = [...leading, ...checks.map(({ model }) => model)];
  // Exact solvers leave every node with the same β, which need be scored only once.
  const others = present.filter((node) => !betas.areEqual(node, modelNode));
  const models = shared(Float64Array, (few.length + others.length) * few[0].length);
  for (const [place, model] of few.entries()) models.set(model, place * model.length);
  betas.gather(others, models.subarray(few.length * few[0].length));

  const { output } = architecture;
  const outputs = leading.map(() => shared(Float64Array, test.inputs.rows * output.scale.length));
  const losses = await (passes?.score(coordinator, models, outputs, async (chunk) => sites?.observe(chunk)) ??
    coordinator.score(models, outputs));
  if (!losses) return { history };
  if (!passes) await sites?.observe({ ...test, top: 0 });
  const scoresAt = (loss: number): Scores => scoresFromLoss(output, loss, test.inputs.rows);
  const [own, reference] = outputs.map((values, model) => ({
    ...scoresOf(
      model === 0 ? { ...output, temperature } : output,
      test.targets,
      inTargetUnits(output, values),
    ),
    ...scoresAt(losses[model]),
  }));
  const modelOf = new Int32Array(betas.nodes).fill(ABSENT);
  for (let i = 0; i < present.length; i++) modelOf[present[i]] = 0;
  for (let i = 0; i < others.length; i++) modelOf[others[i]] = few.length + i;
  const lossOf = (node: number): number => losses[modelOf[node]];
  const measure = output.classes ? 'accuracy' : 'rmse';
  const total = present.reduce((sum, node) => sum + (scoresAt(lossOf(node))[measure] ?? 0), 0);
  return {
    history: history.map((observation, i) => ({
      ...observation,
      test: scoresAt(losses[leading.length + i]),
    })),
    test: {
      ...own,
      worst: scoresAt(present.reduce((most, node) => Math.max(most, lossOf(node)), 0)),
      mean: { [measure]: total / present.length },
      perNode: sites?.scores(test.targets, outputs[0]),
    },
    central: reference,
    answers: { ...test, outputs: outputs[0] },
    nodeScores: { get: (node) => (modelOf[node] === ABSENT ? undefined : scoresAt(lossOf(node))) },
  };
}
