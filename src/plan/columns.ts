import { DEFAULT_TIMEOUT_SECONDS } from '../cluster/watchdog.js';
import { usableCores } from '../cores.js';
import type { Source } from '../data/source.js';
import { InputError } from '../errors.js';
import { STANDARD_INPUT } from '../files/standard-input.js';
import type { Graph } from '../graph/types.js';
import type { Feed } from '../inputs/columns/feed.js';
import { fileFeed } from '../inputs/columns/file-feed.js';
import { streamFeed } from '../inputs/columns/stream-feed.js';
import { MARGIN_LOSSES, type MarginLoss } from '../objectives/margin-losses.js';
import type { Hooks } from '../options/hooks.js';
import {
  type ColumnSettings,
  type OwnDataOptions,
  ROW_ONLY_OPTIONS,
  warnOfUnused,
} from '../options/options.js';
import { DEFAULT_SEED } from '../random.js';
import type { DataOrigin } from '../results/result.js';
import { quoted } from '../text.js';
import { dealtOnce } from './dealt-once.js';
import { checkFeatures } from './features.js';
import { buildNetwork, givenNetwork, requireNodes } from './network.js';
import { dataOrigin, testFractionOf } from './origin.js';
import { chooseParameters } from './parameters.js';
import { holdingOf } from './passes.js';
import type { ColumnPlan } from './run-plan.js';
import { chooseWorkers, usefulWorkers } from './workload.js';

const RULE = {
  steps: 10,
  mu: 0.5,
  lambda: 1e-4,
  penalty: 'l2',
  batch: 1,
  chebyshev: false,
  regret: false,
} as const;
/** In multiply-adds: what a round spends on each non-zero, with its share of a slope. */
const WORK_PER_ENTRY = 40;

/** A run of `dfog` or `sgd`. An experiment gives its own origin, and the degree of its random graph. */
export async function planColumns(
  sources: readonly Source[],
  given: OwnDataOptions,
  hooks: Hooks,
  preset: { origin?: DataOrigin; degree?: number } = {},
): Promise<ColumnPlan> {
  const startedAt = performance.now();
  warnOfUnused(given, ROW_ONLY_OPTIONS, hooks.logger);
  checkFeatures(given, { ...hooks, sources });
  const isStream = sources.includes(STANDARD_INPUT) || given.online === true;
  if (isStream && typeof sources[0] !== 'string')
    throw new InputError('dfog streams only a file. Leave out online.');
  if (hooks.hosts && given.reference)
    throw new InputError('Under dfog, --reference needs every column on one host. Leave it out.');
  if (given.loss !== undefined && !MARGIN_LOSSES.includes(given.loss as MarginLoss))
    throw new InputError(
      `--loss ${quoted(given.loss)} is not for dfog or sgd. Use ${MARGIN_LOSSES.join(' or ')}.`,
    );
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
    loss: (own.loss ?? 'logistic') as MarginLoss,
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
    const { solver = 'dfog', steps, mu, lambda, penalty, batch, chebyshev, regret } = { ...RULE, ...own };
    const settings: ColumnSettings = {
      nodes: feed.agents,
      workers: 1,
      topology,
      degree: network.degree,
      redraw: own.redraw ?? false,
      split: own.split,
      key: own.key,
      intercept: feed.constant,
      loss: options.loss,
      seed: options.seed,
      solver,
      param: chooseParameters(solver, { param: own.param }, network).param,
      steps: solver === 'sgd' ? 0 : steps,
      mu,
      lambda,
      penalty,
      batch,
      chebyshev,
      regret,
      rounds: own.rounds,
      reference: own.reference ?? false,
      kernels: own.kernels ?? 'auto',
      memory: own.memory,
      timeout: own.timeout ?? DEFAULT_TIMEOUT_SECONDS,
      linkLoss: own.linkLoss,
      online: own.online,
      shuffle: own.shuffle || undefined,
    };
    settings.workers =
      chooseWorkers(feed.agents, own.workers, hooks.logger) ?? agentWorkers(feed, network.graph, settings);
    const origin = preset.origin ?? dataOrigin(sources, options, [feed.target], 'classification');
    return { splits: 'columns', settings: { ...origin, ...settings }, network, feed, startedAt };
  } catch (error) {
    await feed.close();
    throw error;
  }
}

/** A stream comes no faster than one thread reads it, so one worker is enough. */
function agentWorkers(
  { whole }: Feed,
  { nodes, neighbours }: Graph,
  { steps, batch }: ColumnSettings,
): number {
  if (!whole) return 1;
  const { rows, values } = whole.rows;
  const total = WORK_PER_ENTRY * values.length + rows * steps * (neighbours.length + nodes);
  const barriers = Math.ceil(rows / batch) * Math.max(1, steps);
  return Math.min(usefulWorkers(total, total / barriers), usableCores(), nodes);
}
