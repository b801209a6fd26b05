import { RESULT_FORMAT } from '../../formats/result-file.js';
import type { Scores } from '../../model/scores.js';
import { describeCluster, describeData, describeTraffic } from '../../plan/description.js';
import type { RunRecord } from '../../results/record.js';
import type { Result } from '../../results/result.js';
import { isQuickInHindsight } from '../../solvers/dfog/hindsight.js';
import type { Ending } from '../loop.js';
import type { ColumnEngine } from './engine.js';
import { deviationsOf, distancesOf } from './scorekeeper.js';
import { columnVerdict } from './verdict.js';

/** Puts the agents' weights together, scores them, and makes the run's record. A host that is cut off goes back to its last check. */
export async function concludeColumns(engine: ColumnEngine, ending: Ending): Promise<RunRecord> {
  const { prepared, scores, hooks, stopping } = engine;
  const { plan, job } = prepared;
  const { settings, network, feed } = plan;
  const verdict = ending.isCutOff ? undefined : await engine.observe(true);
  const { weights, estimates, testMargins } = engine.observed;
  const status = weights.every(Number.isFinite) ? (verdict ?? ending.status) : 'diverged';
  const timings = await engine.workers.all((service) => service.timings());
  const temperature = status === 'diverged' ? undefined : scores.temperature();
  const { model, owner, test, answers } = feed.learnt(weights, testMargins, temperature);
  // SGD would be ahead of the check that a host goes back to.
  const centralWeights = ending.isCutOff ? undefined : scores.centralWeights(weights.length);
  const central = centralWeights && feed.learnt(centralWeights);
  const learnt =
    status !== 'diverged' && !stopping && engine.round > 0 && !feed.whole?.hosting
      ? feed.whole?.rows
      : undefined;
  const history = settings.regret && learnt ? scores.findRegret(learnt) : scores.history;
  const last = history[history.length - 1];
  const { round, disagreement, distance, cost, gradientNorm, costGap } = last;
  const { loss, error, rmse, referenceLoss, regret } = last;
  const { rows } = scores.tally;
  const cause = ending.isCutOff ? ` ${(await hooks.hosts?.cutOffError())?.message}` : '';
  const result: Result = {
    formatVersion: RESULT_FORMAT.version,
    settings,
    status,
    message: columnVerdict(engine, { ...ending, status }, round) + cause,
    rounds: round,
    disagreement,
    distance,
    ...{ cost, gradientNorm, costGap },
    gradientEvaluations: scores.rowsLearnt(round),
    search: prepared.search,
    test: withError(test),
    reference: withError(central?.test),
    online: stopping ? undefined : { rows, loss, error, rmse, referenceLoss, regret },
    data: {
      rows: stopping ? describeData(prepared).rows : rows,
      testRows: feed.testRows,
      inputs: owner.length,
      outputs: 1,
    },
    ...describeCluster(prepared),
    ...describeTraffic(engine.traffic(round, temperature !== undefined), job.links),
    ...engine.stopwatch.describe(timings, job.placement),
  };
  return {
    result,
    history,
    graph: network.graph,
    model,
    owner,
    timings,
    answers,
    costs: history.map((seen) => engine.costs.get(seen.round) ?? { bytes: Number.NaN, seconds: Number.NaN }),
    measureNodes: () => [
      central
        ? { kind: 'distance', values: distancesOf(model.beta, central.model.beta, owner, settings.nodes) }
        : { kind: 'disagreement', values: deviationsOf(estimates, settings.batch) },
    ],
    findLossRegret:
      !settings.regret && learnt && isQuickInHindsight(learnt, job.rule)
        ? () => scores.findRegret(learnt)
        : undefined,
  };
}

function withError(scores?: Scores): Scores | undefined {
  return scores?.accuracy === undefined ? scores : { ...scores, error: 1 - scores.accuracy };
}
