import { NO_TRAFFIC } from '../../cluster/traffic.js';
import { RESULT_FORMAT } from '../../formats/result-file.js';
import type { Scores } from '../../model/scores.js';
import { describeCluster } from '../../plan/description.js';
import type { RunRecord } from '../../results/record.js';
import type { Result } from '../../results/result.js';
import { isQuickInHindsight } from '../../solvers/dfog/hindsight.js';
import { counted } from '../../text.js';
import type { Ending } from '../loop.js';
import { streamVerdict } from '../stream-verdict.js';
import type { ColumnEngine } from './engine.js';
import { deviationsOf, distancesOf } from './scorekeeper.js';

/** Puts the agents' weights together, scores them, and makes the run's record. A host that is cut off goes back to its last check. */
export async function concludeColumns(engine: ColumnEngine, ending: Ending): Promise<RunRecord> {
  const { prepared, scores, hooks } = engine;
  const { plan, job } = prepared;
  const { settings, network, feed } = plan;
  if (!ending.isCutOff) await engine.observe(true);
  const { weights, estimates, testMargins } = engine.observed;
  const status = weights.every(Number.isFinite) ? ending.status : 'diverged';
  const timings = await engine.workers.all((service) => service.timings());
  const { model, owner, test, answers } = feed.learnt(
    weights,
    testMargins,
    status === 'diverged' ? undefined : scores.temperature(),
  );
  // SGD would be ahead of the check that a host goes back to.
  const central = ending.isCutOff
    ? undefined
    : scores.reference && feed.learnt(scores.reference.weights(weights.length));
  const learnt =
    status !== 'diverged' && engine.round > 0 && !feed.whole?.hosting ? feed.whole?.rows : undefined;
  const history = settings.regret && learnt ? scores.findRegret(learnt) : scores.history;
  const { round, disagreement, distance, loss, error, referenceLoss, regret } = history[history.length - 1];
  const { rows } = scores.tally;
  const messages = await engine.messages();
  const cause = ending.isCutOff ? ` ${(await hooks.hosts?.cutOffError())?.message}` : '';
  const result: Result = {
    formatVersion: RESULT_FORMAT.version,
    settings,
    status,
    message: verdict({ ...ending, status }, rows) + cause,
    rounds: round,
    disagreement,
    distance,
    test: withError(test),
    reference: withError(central?.test),
    online: { rows, loss, error, referenceLoss, regret },
    data: { rows, testRows: feed.testRows, inputs: owner.length, outputs: 1 },
    ...describeCluster(prepared),
    // The last batch may be short.
    traffic: { ...NO_TRAFFIC, messages, bytes: Math.round((8 * messages * rows) / (round || 1)) },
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
  return scores && { ...scores, error: 1 - (scores.accuracy ?? 0) };
}

function verdict(ending: Ending, rows: number): string {
  const after = `after ${counted(rows, 'row')}`;
  if (ending.status === 'diverged')
    return `Diverged ${after}: the weights overflowed. Lower --mu or --lambda.`;
  if (ending.status === 'max-rounds') return `Stopped ${after}, at the limit that --rounds sets.`;
  return streamVerdict(ending, rows);
}
