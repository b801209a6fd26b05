import { TreeClock } from '../../cluster/clocks.js';
import { CutOff } from '../../cluster/host-port.js';
import type { Job } from '../../cluster/job.js';
import { LinkTimes } from '../../cluster/link-times.js';
import type { Hosting } from '../../cluster/placement.js';
import type { RunTraffic } from '../../cluster/traffic.js';
import { addTraffic, NO_TRAFFIC } from '../../cluster/traffic.js';
import { RESULT_FORMAT } from '../../formats/result-file.js';
import { ownersInTurn } from '../../inputs/round-robin.js';
import { unitsOf } from '../../model/architecture.js';
import { withTemperature } from '../../model/probabilities.js';
import { errorOf } from '../../model/scores.js';
import type { MembershipEvent } from '../../options/epochs.js';
import { describeCluster, describeData, describeTraffic } from '../../plan/description.js';
import { rowsOnNodes } from '../../plan/host-share.js';
import { describePrivacy } from '../../plan/privacy.js';
import { Model } from '../../prediction/model.js';
import { Betas, betaIn } from '../../results/betas.js';
import type { RunRecord } from '../../results/record.js';
import type { NodeMeasure } from '../../results/report-data.js';
import type { Part, Result, Status } from '../../results/result.js';
import type { Check } from '../../results/snapshot.js';
import type { Ending } from '../loop.js';
import { coverageOf, coverageVerdict, hostEvents } from './coverage.js';
import type { RowEngine } from './engine.js';
import type { Evaluation } from './evaluate.js';
import { evaluate } from './evaluate.js';
import { OnlineEngine } from './online.js';
import { SiteScorer } from './per-node.js';
import { temperatureFor } from './temperature.js';
import { rowVerdict, splitVerdict } from './verdict.js';

/** Gathers the nodes' weights, scores them, and makes the run's record. */
export async function concludeRows(
  engine: RowEngine,
  ending: Ending,
  prelude = engine.prepared.data.prelude,
): Promise<RunRecord> {
  const { prepared, jobs, main, store, hooks } = engine;
  const { plan, data, job } = prepared;
  if (ending.isCutOff) jobs.leaveHosts();
  else await engine.checkAll();
  const present = ending.isCutOff ? ownPresent(engine) : engine.present;
  const current = await jobs.betas();
  const betas = store ? new Betas(current.values.slice(), current.nodes) : current;
  const modelNode = ending.isCutOff ? present[0] : main.part.nodes[0];
  const canCalibrate = !ending.isCutOff && ending.status !== 'diverged';
  const temperature = canCalibrate ? await temperatureFor(engine, betas.of(modelNode)) : undefined;
  const whitening = job.problem.noise && (await main.coordinator.whitening());
  const { gradientEvaluations, trips, ...traffic } = await jobs.traffic();
  const timings = await engine.workers.all((service) => service.timings());
  const reference = ending.isCutOff ? engine.knownReference : await engine.reference();
  const optimality = ending.isCutOff ? {} : await main.coordinator.optimality();
  const checks = engine.history.map((check, i, all) =>
    i + 1 < all.length ? check : { ...check, ...optimality },
  );
  const hasEnded = ending.status !== 'interrupted' && ending.status !== 'diverged';
  const { history, test, central, nodeScores, answers } = await evaluate(
    main.coordinator,
    {
      betas,
      checks,
      present,
      modelNode,
      reference,
      temperature,
    },
    engine.passes,
    await SiteScorer.open(engine, present, hasEnded),
  );

  const isSplit = jobs.parts.length > 1;
  const parts = isSplit && hasEnded ? await describeParts(engine, betas, nodeScores) : undefined;
  const rounds = engine.round - engine.origin;
  // A check sees only the largest part, and a host that is cut off can take no more.
  const { disagreement, distance } =
    isSplit || ending.isCutOff
      ? {
          disagreement: betas.distance(present, betas.mean(present)),
          distance: reference && betas.distance(present, reference),
        }
      : history[history.length - 1];
  const online =
    engine instanceof OnlineEngine ? { rows: engine.forecasts.rows, ...engine.forecasts.scores } : undefined;
  const owner =
    online && store ? ownersInTurn(store.count, online.rows, store.nodes) : (store ?? data.shards).owner;
  const events = [...membershipEvents(engine), ...hostEvents(engine)].sort((a, b) => a.round - b.round);
  const coverage = coverageOf(engine);
  const cause = ending.isCutOff ? (await hooks.hosts?.cutOffError())?.message : undefined;
  const status = parts ? 'split' : online && hasEnded ? 'finished' : ending.status;
  const verdict = parts
    ? splitVerdict(parts)
    : rowVerdict(engine, ending, {
        rounds,
        trips,
        rows: online?.rows,
        cause,
        isPartial: coverage !== undefined,
      });
  const result: Result = {
    formatVersion: RESULT_FORMAT.version,
    settings: { ...plan.settings, ...engine.limits, c: engine.c },
    status: coverage && (status === 'converged' || status === 'finished') ? 'partial' : status,
    message: coverage ? `${coverageVerdict(coverage)} ${verdict}` : verdict,
    rounds,
    trips,
    disagreement,
    distance,
    ...optimality,
    test,
    reference: central,
    smoothness: main.coordinator.smoothness,
    gradientEvaluations,
    search: prepared.search,
    online,
    events: events.length > 0 ? events : undefined,
    parts,
    coverage,
    ...describePrivacy(
      plan.settings,
      main.coordinator.job.masking,
      hooks.hosts && hooks.hosts.identity !== undefined,
    ),
    data: { ...describeData(prepared), rows: data.share?.rows ?? owner.length },
    ...describeCluster(prepared),
    ...describeTraffic(addTraffic(traffic, summaryTraffic(job, data.summaryBytes)), job.links),
    ...engine.stopwatch.describe(timings, main.coordinator.job.placement),
  };
  return {
    result,
    history,
    graph: plan.network.graph,
    model: new Model(
      withTemperature(whitening ? { ...job.architecture, whitening } : job.architecture, temperature),
      betaIn(betas.values, modelNode, result.data.outputs, unitsOf(job.architecture)),
    ),
    betas: betas.values,
    owner,
    timings,
    answers,
    prelude,
    choseC: plan.settings.c === 'auto',
    hostChanges: engine.hostChanges.length > 0 ? engine.hostChanges : undefined,
    costs: checks.map(({ bytes, seconds, simulated }) => ({ bytes, seconds, simulated })),
    measureNodes: () => measureNodes(betas, present, reference, nodeScores),
  };
}

/** A host that has none of the nodes present has no model of its own to keep. */
function ownPresent({ present, prepared }: RowEngine): Int32Array {
  const { index, starts } = prepared.job.placement.hosting as Hosting;
  const own = present.filter((node) => node >= starts[index] && node < starts[index + 1]);
  if (own.length === 0) throw new CutOff();
  return own;
}

/** Each part's distance is from the answer for its own rows. That of a lone node is the very answer that it solved for. */
async function describeParts(
  engine: RowEngine,
  betas: Betas,
  scores: Evaluation['nodeScores'],
): Promise<Part[]> {
  const { shards } = engine.rows;
  const measures = engine.prepared.plan.settings.reference;
  const parts: Part[] = [];
  for (const running of engine.jobs.parts) {
    const { nodes, areLone } = running.part;
    const { round, disagreement } = running.check as Check;
    const distance = !measures
      ? undefined
      : areLone
        ? 0
        : betas.distance(nodes, await engine.referenceOf(running));
    for (const group of areLone ? Array.from(nodes, (node) => [node]) : [[...nodes]]) {
      parts.push({
        nodes: group,
        rows: rowsOnNodes({ share: engine.prepared.data.share, shards }, group),
        status: running.status as Status,
        rounds: Math.max(0, round - engine.origin),
        disagreement: areLone ? 0 : disagreement,
        distance,
        test: scores?.get(group[0]),
      });
    }
  }
  return parts;
}

/** Nodes that were absent when the run began count as failed in its round 0. */
function membershipEvents({ epochs, epoch, origin }: RowEngine): MembershipEvent[] {
  return epochs
    .slice(0, epoch + 1)
    .filter(({ failed, joined }) => failed.length + joined.length > 0)
    .map(({ round, failed, joined }) => ({ round: Math.max(0, round - origin), failed, joined }));
}

/** Preprocessing is agreed by one more sum, of the nodes' summaries. */
function summaryTraffic({ problem: { graph }, links, tree }: Job, summaryBytes?: number): RunTraffic {
  if (summaryBytes === undefined) return NO_TRAFFIC;
  const messages = 2 * (graph.nodes - 1);
  const bytes = Math.round((messages * summaryBytes) / graph.nodes);
  const simulated =
    links.timing && new TreeClock(graph, new LinkTimes(links.timing), tree).trip(summaryBytes / graph.nodes);
  return { ...NO_TRAFFIC, reduce: { messages, bytes, simulated } };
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
