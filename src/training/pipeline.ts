import { Coordinator } from '../cluster/coordinator.js';
import type { Job } from '../cluster/job.js';
import { placeNodes } from '../cluster/placement.js';
import { Threads } from '../cluster/threads.js';
import { wallTime } from '../cluster/timings.js';
import type { Shards } from '../data/partition.js';
import type { Dataset } from '../data/table.js';
import { linkCount } from '../graph/graph.js';
import { laplacianExtremes } from '../graph/spectrum.js';
import { findBackend } from '../kernels/load.js';
import type { Architecture } from '../model/architecture.js';
import { counted } from '../text.js';
import { evaluate } from './evaluate.js';
import type { Hooks } from './hooks.js';
import type { Network } from './network.js';
import type { Result } from './result.js';
import { runRounds } from './rounds.js';
import { RUN_FORMAT_VERSION, Run } from './run.js';
import { verdict } from './verdict.js';
import { nodeCosts, type Shape } from './workload.js';

/** A set-up that ends this soon after the signal still yields a run. */
const SET_UP_GRACE_MILLISECONDS = 1000;

/** The rows, dealt to the nodes, and the layers that the nodes share. */
export interface Material {
  readonly dataset: Dataset;
  readonly shards: Shards;
  readonly architecture: Architecture;
}

export interface Order {
  readonly settings: Result['settings'];
  readonly network: Network;
  /** Called once the workers are starting. */
  material(): Promise<Material>;
  /** When the call that led here began, by `performance.now`. */
  readonly startedAt: number;
}

/** The one path from data to a finished run. */
export async function runOrder(order: Order, hooks: Hooks): Promise<Run> {
  const threads = new Threads(order.settings.workers);
  try {
    return await runOn(threads, order, hooks);
  } finally {
    await threads.close();
  }
}

async function runOn(threads: Threads, order: Order, hooks: Hooks): Promise<Run> {
  const { settings, network, startedAt } = order;
  const { graph, maxDegree } = network;
  const backend = findBackend();
  const spectrum = laplacianExtremes(graph);
  const { dataset, shards, architecture } = await order.material();
  const loadedAt = performance.now();

  const shape: Shape = {
    rows: dataset.train.inputs.rows,
    inputs: architecture.input.scale.length,
    outputs: architecture.output.scale.length,
    hidden: settings.hidden,
  };
  const job: Job = {
    solver: settings.solver,
    problem: {
      graph,
      spectrum,
      rows: shape.rows,
      c: settings.c,
      gamma: settings.gamma ?? 0,
      seed: settings.seed,
    },
    architecture,
    train: dataset.train,
    test: dataset.test,
    shards,
    placement: placeNodes(graph, nodeCosts(graph, shards, shape, settings.rounds), threads.count),
  };
  hooks.logger?.debug(`Setting up ${counted(graph.nodes, 'node')} on ${counted(threads.count, 'worker')}.`);
  const coordinator = await abandonOnSignal(threads, hooks.signal, () =>
    Coordinator.start(threads, job, backend),
  );
  const setUpAt = performance.now();

  if (settings.reference) await abandonOnSignal(threads, hooks.signal, () => coordinator.findReference());
  hooks.logger?.debug('Running rounds.');
  const { status, checks } = await runRounds(coordinator, settings, hooks);
  const { betas, timings, traffic, reduceTraffic } = await coordinator.report();
  const { history, ...scores } = await evaluate(coordinator, betas, checks);

  const endedAt = performance.now();
  const roundSeconds = wallTime(timings[0].totals) / 1e6;
  const { round, disagreement, distance } = history[history.length - 1];
  const result: Result = {
    formatVersion: RUN_FORMAT_VERSION,
    settings,
    status,
    message: verdict(status, round, settings, maxDegree),
    rounds: round,
    disagreement,
    distance,
    ...scores,
    data: {
      rows: shape.rows,
      testRows: dataset.test?.inputs.rows ?? 0,
      inputs: shape.inputs,
      outputs: shape.outputs,
    },
    graph: {
      nodes: graph.nodes,
      edges: linkCount(graph),
      maxDegree,
      meanDegree: graph.neighbours.length / graph.nodes,
      connectivity: spectrum.second,
      connectivityEstimated: spectrum.estimated,
    },
    traffic: { ...traffic, reduce: reduceTraffic },
    seconds: {
      load: (loadedAt - startedAt) / 1e3,
      setup: (setUpAt - loadedAt) / 1e3,
      rounds: roundSeconds,
      observe: (endedAt - setUpAt) / 1e3 - roundSeconds,
      total: (endedAt - startedAt) / 1e3,
    },
    roundMicros: timings[0].wall,
    workers: threads.count,
    kernels: backend.name,
  };
  return new Run({ result, history, graph, architecture, betas, owner: shards.owner, timings });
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
