import { DEFAULT_TIMEOUT_SECONDS } from '../cluster/watchdog.js';
import { usableCores } from '../cores.js';
import type { Source } from '../data/source.js';
import { InputError } from '../errors.js';
import { STANDARD_INPUT } from '../files/standard-input.js';
import type { Graph } from '../graph/types.js';
import type { Feed } from '../inputs/columns/feed.js';
import { fileFeed } from '../inputs/columns/file-feed.js';
import { streamFeed } from '../inputs/columns/stream-feed.js';
import type { MarginLoss } from '../objectives/margin-losses.js';
import { isSmooth } from '../objectives/mean-cost.js';
import type { Hooks } from '../options/hooks.js';
import { type ColumnSettings, type OwnDataOptions, warnOfUnused } from '../options/options.js';
import { DEFAULT_SEED } from '../random.js';
import type { DataOrigin } from '../results/result.js';
import { columnSolver } from '../solvers/catalogue.js';
import { isBatch } from '../solvers/columns/definition.js';
import { rowsPerRound } from './column-job.js';
import { checkColumnOptions, unusedByColumnSolver } from './column-options.js';
import { defaultMu } from './column-steps.js';
import { dealtOnce } from './dealt-once.js';
import { checkFeatures } from './features.js';
import { chooseLinkOptions } from './link-settings.js';
import { buildNetwork, givenNetwork, requireNodes } from './network.js';
import { dataOrigin, testFractionOf } from './origin.js';
import { chooseParameters } from './parameters.js';
import { holdingOf } from './passes.js';
import type { ColumnPlan } from './run-plan.js';
import { chooseWorkers, usefulWorkers } from './workload.js';

const RULE = {
  steps: 10,
  lambda: 1e-4,
  penalty: 'l2',
  batch: 1,
  chebyshev: false,
  regret: false,
} as const;
/** The bound on the distance is loose, so the true one is then far smaller. */
const DEFAULT_TOLERANCE = 1e-3;
/** In multiply-adds: what a round spends on each non-zero, with its share of a slope. */
const WORK_PER_ENTRY = 40;

/** A run on split columns. An experiment gives its own origin, and the degree of its random graph. */
export async function planColumns(
  sources: readonly Source[],
  given: OwnDataOptions,
  hooks: Hooks,
  preset: { origin?: DataOrigin; degree?: number } = {},
): Promise<ColumnPlan> {
  const startedAt = performance.now();
  const { name: solver, exchange } = columnSolver(given.solver);
  checkColumnOptions(given);
  warnOfUnused(withoutNeutral(given), unusedByColumnSolver(solver), hooks.logger);
  checkFeatures(given, { ...hooks, sources });
  const isStream = sources.includes(STANDARD_INPUT) || given.online === true;
  if (isStream && typeof sources[0] !== 'string')
    throw new InputError('dfog streams only a file. Leave out online.');
  if (hooks.hosts && given.reference)
    throw new InputError(`Under ${solver}, --reference needs every column on one host. Leave it out.`);
  // SGD is one agent that holds every column.
  const own =
    given.solver === 'sgd'
      ? {
          ...given,
          nodes: 1,
          topology: 'ring',
          split: undefined,
          redraw: false,
          degree: undefined,
          workers: 1,
        }
      : given;
  const { ownGraph, nodes } = await givenNetwork(own, hooks);
  const options = {
    ...own,
    nodes: nodes ?? (hooks.hosts && !own.split ? sources.length : undefined),
    seed: own.seed ?? DEFAULT_SEED,
    loss: own.loss as MarginLoss | undefined,
    testFraction: isStream ? 0 : testFractionOf(own),
  };
  const feed = await (isStream
    ? streamFeed(sources[0] as string, options, hooks)
    : holdingOf(sources, given, hooks).then((held) =>
        dealtOnce(options, hooks, () => fileFeed(held.sources, options, hooks)),
      ));
  try {
    requireNodes(ownGraph, feed.agents);
    const topology = typeof own.topology === 'object' ? 'custom' : (own.topology ?? 'ring');
    const network = buildNetwork(
      { ...options, topology, ownGraph, nodes: feed.agents, defaultDegree: preset.degree },
      hooks.logger,
    );
    checkFeatures(own, { graph: network.graph });
    const { steps, lambda, penalty, batch, chebyshev, regret } = { ...RULE, ...own };
    const task = feed.targetScale === undefined ? 'classification' : 'regression';
    const settings: ColumnSettings = {
      nodes: feed.agents,
      workers: 1,
      topology,
      degree: network.degree,
      redraw: own.redraw ?? false,
      split: own.split,
      key: own.key,
      intercept: feed.constant,
      loss: options.loss ?? (task === 'regression' ? 'squared' : 'logistic'),
      seed: options.seed,
      solver,
      param: undefined,
      steps: exchange === 'consensus' ? steps : 0,
      mu: undefined,
      lambda,
      penalty,
      batch: columnSolver(solver).steps ? batch : 1,
      chebyshev: chebyshev && exchange !== 'sum',
      regret,
      rounds: own.rounds,
      reference: own.reference ?? false,
      kernels: own.kernels ?? 'auto',
      memory: own.memory,
      timeout: own.timeout ?? DEFAULT_TIMEOUT_SECONDS,
      linkLoss: own.linkLoss,
      ...chooseLinkOptions(solver, own, hooks.logger),
      online: own.online,
      shuffle: own.shuffle || undefined,
    };
    await tune(settings, own, { feed, network }, hooks);
    settings.workers =
      chooseWorkers(feed.agents, own.workers, hooks.logger) ?? agentWorkers(feed, network.graph, settings);
    const origin = preset.origin ?? dataOrigin(sources, options, [feed.target], task);
    return { splits: 'columns', settings: { ...origin, ...settings }, network, feed, startedAt };
  } catch (error) {
    await feed.close();
    throw error;
  }
}

/** A run's settings have these values where they mean nothing, and must repeat it without a warning. */
function withoutNeutral(given: OwnDataOptions): OwnDataOptions {
  const { steps, batch, chebyshev } = given;
  return {
    ...given,
    steps: steps || undefined,
    batch: batch === 1 ? undefined : batch,
    chebyshev: chebyshev || undefined,
  };
}

/** Settles the solver's parameters, its step and when it stops. */
async function tune(
  settings: ColumnSettings,
  given: OwnDataOptions,
  { feed, network }: Pick<ColumnPlan, 'feed' | 'network'>,
  { hosts }: Hooks,
): Promise<void> {
  const { endsAt, steps, defaultsFor } = columnSolver(settings.solver);
  const mu = steps && (given.mu ?? (typeof given.step === 'number' ? given.step : undefined));
  if (steps && given.step === 'auto') settings.step = 'auto';
  const { cap, passes, ...others } =
    chooseParameters(
      settings.solver,
      { param: { ...defaultsFor?.(settings.lambda), ...given.param } },
      network,
    ).param ?? {};
  // A step that is given is taken as it is. So is DFOG's, where the loss's slope is bounded.
  const isCapped = given.param?.cap ?? (cap && !mu && (endsAt !== 'last row' || settings.loss === 'squared'));
  const param = {
    ...others,
    ...(isCapped && { cap }),
    ...((given.param?.passes ?? (passes && given.rounds === undefined)) && { passes }),
  };
  settings.param = Object.keys(param).length > 0 ? (param as Record<string, number>) : undefined;
  settings.mu = mu ?? (await defaultMu(settings, network.graph, feed, hosts));
  if (passes && feed.whole)
    settings.rounds ??= Math.ceil((passes * feed.whole.rows.rows) / rowsPerRound(settings, feed));
  // Only then can the gradient bound the distance.
  if (endsAt === 'optimum' && isSmooth(settings) && settings.lambda > 0)
    settings.tol = given.tol ?? DEFAULT_TOLERANCE;
}

/** A stream comes no faster than one thread reads it, so one worker is enough. */
function agentWorkers(feed: Feed, { nodes, neighbours }: Graph, settings: ColumnSettings): number {
  if (!feed.whole) return 1;
  const { rows, values } = feed.whole.rows;
  const { steps, rounds = 0, solver } = settings;
  const batch = rowsPerRound(settings, feed);
  const passes = isBatch(columnSolver(solver)) ? (rounds * batch) / rows : 1;
  const total = WORK_PER_ENTRY * values.length + rows * steps * (neighbours.length + nodes);
  const barriers = Math.ceil(rows / batch) * Math.max(1, steps);
  return Math.min(usefulWorkers(passes * total, total / barriers), usableCores(), nodes);
}
