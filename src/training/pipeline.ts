import { Coordinator } from '../cluster/coordinator.js';
import type { Traffic } from '../cluster/job.js';
import { Threads } from '../cluster/threads.js';
import { InputError } from '../errors.js';
import { laplacianExtremes } from '../graph/spectrum.js';
import { findBackend } from '../kernels/load.js';
import { Model } from '../model/model.js';
import { counted } from '../text.js';
import { dryRun } from './dry-run.js';
import { evaluate } from './evaluate.js';
import type { Hooks } from './hooks.js';
import { whyOversized } from './memory-needs.js';
import type { Network } from './network.js';
import type { Settings } from './options.js';
import type { Order } from './order.js';
import { describeCluster, describeData, type Material, planJob } from './plan.js';
import { describeTimes } from './profile.js';
import type { Origin, Result } from './result.js';
import { endExchange, runRounds } from './rounds.js';
import { betaIn, RUN_FORMAT_VERSION, Run } from './run.js';
import { verdict } from './verdict.js';

/** A set-up that ends this soon after the signal still yields a run. */
const SET_UP_GRACE_MILLISECONDS = 1000;

export interface RowOrder {
  readonly settings: Settings & Origin;
  readonly network: Network;
  /** Called once the workers are starting. */
  material(): Promise<Material>;
  /** When the call that led here began, by `performance.now`. */
  readonly startedAt: number;
}

export function orderOf(order: RowOrder): Order {
  return { settings: order.settings, run: (hooks) => runOrder(order, hooks), plan: () => dryRun(order) };
}

/** The path from rows that are split to a finished run. */
export async function runOrder(order: RowOrder, hooks: Hooks): Promise<Run> {
  const threads = new Threads(order.settings.workers, order.settings.timeout);
  try {
    return await runOn(threads, order, hooks);
  } finally {
    await threads.close();
  }
}

async function runOn(threads: Threads, order: RowOrder, hooks: Hooks): Promise<Run> {
  const { settings, network, startedAt } = order;
  const { graph } = network;
  const backend = findBackend(settings.kernels);
  const spectrum = laplacianExtremes(graph);
  const material = await order.material();
  const { shards, architecture } = material;
  const plan = planJob(settings, network, spectrum, material);
  const { job } = plan;
  const refusal = whyOversized(plan.memory, settings);
  if (refusal) throw new InputError(refusal);
  const loadedAt = performance.now();

  const abandonable = <T>(work: () => Promise<T>): Promise<T> => abandonOnSignal(threads, hooks.signal, work);
  hooks.logger?.debug(`Setting up ${counted(graph.nodes, 'node')} on ${counted(threads.count, 'worker')}.`);
  const coordinator = await abandonable(() => Coordinator.start(threads, job, backend));
  const setUpAt = performance.now();

  // A tree solver goes first, as it may choose the C that the reference needs.
  const solution = job.tree && (await abandonable(() => coordinator.solve()));
  const c = solution?.c ?? job.problem.c;
  if (settings.reference) await abandonable(() => coordinator.findReference(c));
  hooks.logger?.debug('Running rounds.');
  const ending = await (solution
    ? endExchange(coordinator, solution, settings, hooks)
    : runRounds(coordinator, settings, hooks));
  const { betas, timings, traffic, reduceTraffic } = await coordinator.report();
  const { history, ...scores } = await evaluate(coordinator, betas, ending.checks);

  const { round, disagreement, distance } = history[history.length - 1];
  const result: Result = {
    formatVersion: RUN_FORMAT_VERSION,
    settings: { ...settings, c },
    status: ending.status,
    message: verdict(ending, settings, network),
    rounds: round,
    disagreement,
    distance,
    ...scores,
    data: describeData(plan),
    ...describeCluster(network, spectrum, job.placement, backend),
    traffic: { ...traffic, reduce: withSummaries(reduceTraffic, graph.nodes, material.summaryBytes) },
    ...describeTimes({ startedAt, loadedAt, setUpAt }, timings, job.placement),
  };
  const model = new Model(architecture, betaIn(betas, 0, result.data.outputs, settings.hidden));
  return new Run({ result, history, graph, model, betas, owner: shards.owner, timings });
}

/** Preprocessing is agreed by one more `reduce`, of the nodes' summaries. */
function withSummaries(traffic: Traffic, nodes: number, summaryBytes?: number): Traffic {
  if (summaryBytes === undefined) return traffic;
  const messages = 2 * (nodes - 1);
  return {
    messages: traffic.messages + messages,
    bytes: traffic.bytes + Math.round((messages * summaryBytes) / nodes),
  };
}

/** For work that has no barrier to stop at, and no result until it ends. */
async function abandonOnSignal<T>(
  threads: Threads,
  signal: AbortSignal | undefined,
  work: () => Promise<T>,
): Promise<T> {
  let timer: NodeJS.Timeout | undefined;
  const abandonSoon = (): void => {
    timer = setTimeout(() => threads.fail(signal?.reason), SET_UP_GRACE_MILLISECONDS);
  };
  if (signal?.aborted) abandonSoon();
  signal?.addEventListener('abort', abandonSoon);
  try {
    return await work();
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener('abort', abandonSoon);
  }
}
