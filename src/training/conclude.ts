import type { Coordinator, NetworkReport } from '../cluster/coordinator.js';
import type { Traffic } from '../cluster/job.js';
import type { Placement } from '../cluster/placement.js';
import { Model } from '../model/model.js';
import { errorOf } from '../model/scores.js';
import type { NodeMeasure } from '../results/report-data.js';
import type { Betas } from './betas.js';
import { type Evaluation, evaluate } from './evaluate.js';
import { describeCluster, describeData } from './plan.js';
import { describeTimes, type Milestones } from './profile.js';
import type { Result } from './result.js';
import type { Check } from './rounds.js';
import { betaIn, RUN_FORMAT_VERSION, Run, type RunRecord } from './run.js';
import type { Stage } from './stage.js';

/** What the rounds came to, where the rows are split. */
export interface Outcome
  extends Pick<Result, 'status' | 'message' | 'traffic' | 'events' | 'parts' | 'online'>,
    Pick<RunRecord, 'timings' | 'owner' | 'refusal' | 'checkpointStamp' | 'prelude'> {
  /** Any that is still open, for the scoring. */
  readonly coordinator: Coordinator;
  /** The one that `timings` were taken under. */
  readonly placement: Placement;
  readonly milestones: Milestones;
  readonly checks: readonly Check[];
  /** Where the last check did not see the whole network. */
  readonly overall?: Pick<Result, 'rounds' | 'disagreement' | 'distance'>;
  readonly betas: Betas;
  readonly present: Int32Array;
  readonly modelNode: number;
  readonly c: number;
  /** β* */
  readonly reference?: Float64Array;
}

export async function conclude({ order, plan, material, backend }: Stage, outcome: Outcome): Promise<Run> {
  const { settings, network } = order;
  const { status, message, traffic, betas, owner, timings, placement, online, events } = outcome;
  const { history, test, reference, nodeScores, answers } = await evaluate(outcome);
  const { round = 0, disagreement = 0, distance } = history.at(-1) ?? {};
  const { graph } = network;
  const result: Result = {
    formatVersion: RUN_FORMAT_VERSION,
    settings: { ...settings, c: outcome.c },
    ...{ status, message, rounds: round, disagreement, distance },
    ...outcome.overall,
    ...{ test, reference, online, events },
    parts: outcome.parts?.map((part) => ({ ...part, test: nodeScores?.get(part.nodes[0]) })),
    data: { ...describeData(plan), rows: material.share?.rows ?? owner.length },
    ...describeCluster(network, plan.spectrum, placement, backend),
    traffic: { ...traffic, reduce: withSummaries(traffic.reduce, graph.nodes, material.summaryBytes) },
    ...describeTimes(outcome.milestones, timings, placement),
  };
  const beta = betaIn(betas.values, outcome.modelNode, result.data.outputs, settings.hidden);
  const model = new Model(plan.job.architecture, beta);
  const { refusal, checkpointStamp, prelude, checks, present, reference: central } = outcome;
  return new Run({
    ...{ result, history, graph, model, owner, timings, refusal, checkpointStamp, answers, prelude },
    betas: betas.values,
    costs: checks.map(({ bytes, seconds }) => ({ bytes, seconds })),
    measureNodes: () => measureNodes(betas, present, central, nodeScores),
  });
}

function measureNodes(
  betas: Betas,
  present: Int32Array,
  central?: Float64Array,
  scores?: Evaluation['nodeScores'],
): NodeMeasure[] {
  const each = (measure: (node: number) => number): Float64Array =>
    new Float64Array(betas.nodes).map((_, node) => measure(node));
  const point = central ?? betas.mean(present);
  const distances: NodeMeasure = {
    kind: central ? 'distance' : 'disagreement',
    values: each((node) => betas.distance(Int32Array.of(node), point)),
  };
  if (!scores) return [distances];
  return [{ kind: 'test', values: each((node) => errorOf(scores.get(node)) ?? Number.NaN) }, distances];
}

export const NO_TRAFFIC: Result['traffic'] = { messages: 0, bytes: 0, reduce: { messages: 0, bytes: 0 } };

export function addTraffic(
  sum: Result['traffic'],
  { traffic, reduceTraffic }: NetworkReport,
): Result['traffic'] {
  return { ...added(sum, traffic), reduce: added(sum.reduce, reduceTraffic) };
}

function added(a: Traffic, b: Traffic): Traffic {
  return { messages: a.messages + b.messages, bytes: a.bytes + b.bytes };
}

/** Preprocessing is agreed by one more `reduce`, of the nodes' summaries. */
function withSummaries(traffic: Traffic, nodes: number, summaryBytes?: number): Traffic {
  if (summaryBytes === undefined) return traffic;
  const messages = 2 * (nodes - 1);
  return added(traffic, { messages, bytes: Math.round((messages * summaryBytes) / nodes) });
}
