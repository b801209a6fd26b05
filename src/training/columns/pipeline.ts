import { shared } from '../../arrays.js';
import type { AgentJob } from '../../cluster/agent-station.js';
import { evenHosting, type Hosting, ownNodes, placeOnHost } from '../../cluster/hosting.js';
import { Threads } from '../../cluster/threads.js';
import { InputError } from '../../errors.js';
import type { Graph } from '../../graph/graph.js';
import { laplacianExtremes } from '../../graph/spectrum.js';
import type { Topology } from '../../graph/topologies.js';
import type { Hosts } from '../../hosts/hosts.js';
import { findBackend, wasmModule } from '../../kernels/load.js';
import type { Scores } from '../../model/scores.js';
import { isQuickInHindsight } from '../../solvers/dfog/hindsight.js';
import { counted } from '../../text.js';
import type { Checkpoint } from '../checkpoint/files.js';
import { Keeper } from '../checkpoint/keeper.js';
import { type DryRun, describePlacement } from '../dry-run.js';
import type { Hooks } from '../hooks.js';
import { cutVerdict, hostedRun } from '../hosted/hosted-run.js';
import { agreeOnSettings } from '../hosted/terms.js';
import { estimateAgentMemory, whyAgentsOversized } from '../memory-needs.js';
import type { Network } from '../network.js';
import type { ColumnSettings } from '../options.js';
import type { Order } from '../order.js';
import { describeCluster } from '../plan.js';
import { describeTimes } from '../profile.js';
import type { Origin, Result, Status } from '../result.js';
import { RUN_FORMAT_VERSION, Run } from '../run.js';
import type { Feed, Stock } from './feed.js';
import { deviationsOf, distancesOf } from './observer.js';
import { Pass, type PassStanding } from './pass.js';

export interface ColumnOrder {
  readonly settings: ColumnSettings & Origin;
  readonly network: Network;
  readonly feed: Feed;
  /** When the call that led here began, by `performance.now`. */
  readonly startedAt: number;
  readonly resumed?: ColumnCheckpoint;
  readonly hosting?: Hosting;
}

export type ColumnCheckpoint = Checkpoint<{ graph: Graph; stock: Stock }, PassStanding>;

export function columnOrderOf(order: ColumnOrder): Order {
  return {
    settings: order.settings,
    run: (hooks) => (hooks.hosts ? runColumnsOnHost(order, hooks.hosts, hooks) : runColumns(order, hooks)),
    plan: () => planColumns(order),
  };
}

async function planColumns(order: ColumnOrder): Promise<DryRun> {
  const { settings, network, feed } = order;
  await feed.close();
  const { placement } = jobOf(order);
  const memory = estimateAgentMemory(settings, feed.inputs, feed.whole?.rows.values.length ?? 0);
  return {
    settings,
    data: {
      rows: feed.whole?.rows.rows ?? 0,
      testRows: feed.testRows,
      inputs: feed.inputs - Number(feed.constant),
      outputs: 1,
    },
    ...describeCluster(network, laplacianExtremes(network.graph), placement, findBackend(settings.kernels)),
    ...describePlacement(network.graph, placement),
    memory,
    refusal: whyAgentsOversized(memory, settings),
  };
}

/** The path from rows whose columns are split to a finished run. */
async function runColumns(order: ColumnOrder, hooks: Hooks): Promise<Run> {
  const threads = new Threads(order.settings.workers, order.settings.timeout, hooks.hosts);
  try {
    return await runOn(threads, order, hooks);
  } finally {
    await Promise.all([threads.close(), order.feed.close()]);
  }
}

async function runColumnsOnHost(order: ColumnOrder, hosts: Hosts, hooks: Hooks): Promise<Run> {
  const { settings, network, feed } = order;
  const hosting = feed.whole?.hosting ?? evenHosting(settings.nodes, hosts);
  await agreeOnSettings(hosts, settings, network.graph, findBackend(settings.kernels), hooks.logger);
  const workers = Math.min(settings.workers, ownNodes(hosting).length);
  return hostedRun(
    await runColumns({ ...order, settings: { ...settings, workers }, hosting }, hooks),
    hosts,
    hosting,
  );
}

async function runOn(threads: Threads, order: ColumnOrder, hooks: Hooks): Promise<Run> {
  const { settings, network, feed, resumed } = order;
  const refusal = whyAgentsOversized(
    estimateAgentMemory(settings, feed.inputs, feed.whole?.rows.values.length ?? 0),
    settings,
  );
  if (refusal) throw new InputError(refusal);
  const backend = findBackend(settings.kernels);
  const job = jobOf(order);
  const data = { graph: network.graph, stock: feed.whole };
  const keeper = await Keeper.open<PassStanding>({ settings, backend, data, resumed }, hooks);
  return learn(threads, job, backend, order, hooks, keeper).finally(() => keeper?.close());
}

async function learn(
  threads: Threads,
  job: AgentJob,
  backend: ReturnType<typeof findBackend>,
  order: ColumnOrder,
  hooks: Hooks,
  keeper?: Keeper<PassStanding>,
): Promise<Run> {
  const { settings, network, feed, startedAt } = order;
  const loadedAt = performance.now();

  await threads.openAgents(job, backend);
  const [length] = await threads.agents((station) => station.mailboxLength());
  const mailboxes = shared(Float64Array, length);
  await threads.agents((station) => station.connect(mailboxes));
  const setUpAt = performance.now();

  const pass = new Pass(threads, job, order, hooks, keeper);
  const status = await pass.run();
  const { observer, weights, estimates } = pass;
  const reports = await threads.agents((station) => station.report());
  const timings = reports.map((report) => report.timings);
  const { model, owner, test, answers } = feed.learnt(weights, pass.testMargins);
  const cutHosts = status === 'interrupted' ? hooks.hosts : undefined;
  // SGD would be ahead of the check that a host goes back to.
  const central = cutHosts
    ? undefined
    : observer.reference && feed.learnt(observer.reference.weights(weights.length));
  const learnt =
    status !== 'diverged' && pass.round > 0 && !feed.whole?.hosting ? feed.whole?.rows : undefined;
  const history = settings.regret && learnt ? observer.findRegret(learnt) : observer.history;
  const { disagreement, distance, loss, error, referenceLoss, regret } = history[history.length - 1];
  const { rows } = observer.tally;
  const messages = await pass.messages();
  const result: Result = {
    formatVersion: RUN_FORMAT_VERSION,
    settings,
    status,
    message: cutHosts ? await cutVerdict(cutHosts, rows, 'row') : verdict(status, rows, pass.refusal),
    rounds: pass.round,
    disagreement,
    distance,
    test: withError(test),
    reference: withError(central?.test),
    online: { rows, loss, error, referenceLoss, regret },
    data: { rows, testRows: feed.testRows, inputs: owner.length, outputs: 1 },
    ...describeCluster(network, laplacianExtremes(network.graph), job.placement, backend),
    // The last batch may be short.
    traffic: {
      messages,
      bytes: Math.round((8 * messages * rows) / (pass.round || 1)),
      reduce: { messages: 0, bytes: 0 },
    },
    ...describeTimes({ startedAt, loadedAt, setUpAt }, timings, job.placement),
  };
  return new Run({
    result,
    history,
    graph: network.graph,
    model,
    owner,
    timings,
    refusal: pass.refusal,
    checkpointStamp: keeper?.stamp,
    answers,
    measureNodes: () => [
      central
        ? { kind: 'distance', values: distancesOf(model.beta, central.model.beta, owner, settings.nodes) }
        : { kind: 'disagreement', values: deviationsOf(estimates, settings.batch) },
    ],
    findLossRegret:
      !settings.regret && learnt && isQuickInHindsight(learnt, job.rule)
        ? () => observer.findRegret(learnt)
        : undefined,
  });
}

function jobOf({ settings, network: { graph }, feed, resumed, hosting }: ColumnOrder): AgentJob {
  const { loss, penalty, mu, lambda, batch, steps, chebyshev, seed, degree } = settings;
  const redraw = settings.redraw ? { topology: settings.topology as Topology, degree } : undefined;
  const costs = new Float64Array(graph.nodes).fill(1 + (feed.whole?.rows.rows ?? 0));
  if (feed.whole && settings.workers > 1) {
    const {
      owners,
      rows: { indices },
    } = feed.whole;
    for (let k = 0; k < indices.length; k++) costs[owners[indices[k]]]++;
  }
  return {
    rule: { loss, penalty, mu, lambda, batch, prior: 1 / feed.inputs },
    consensus: { graph, redraw, seed, steps, chebyshev, batch },
    placement: placeOnHost(graph, costs, settings.workers, hosting),
    sumsPenalties: settings.regret,
    wasm: wasmModule(),
    firstRound: resumed?.standing?.round ?? 0,
  };
}

function withError(scores?: Scores): Scores | undefined {
  return scores && { ...scores, error: 1 - (scores.accuracy ?? 0) };
}

function verdict(status: Status, rows: number, refusal?: InputError): string {
  const after = `after ${counted(rows, 'row')}`;
  if (status === 'diverged') return `Diverged ${after}: the weights overflowed. Lower --mu or --lambda.`;
  if (status === 'max-rounds') return `Stopped ${after}, at the limit that --rounds sets.`;
  if (refusal) return `Stopped ${after}, at bad input.`;
  return status === 'interrupted'
    ? `Interrupted ${after}.`
    : `Finished ${after}, each predicted before it was learnt.`;
}
