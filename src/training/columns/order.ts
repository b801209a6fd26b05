import { usableCores } from '../../cluster/cores.js';
import { DEFAULT_TIMEOUT_SECONDS } from '../../cluster/watchdog.js';
import type { Source } from '../../data/source.js';
import { InputError } from '../../errors.js';
import { STANDARD_INPUT } from '../../files/standard-input.js';
import type { Graph } from '../../graph/graph.js';
import { DEFAULT_SEED } from '../../random.js';
import { MARGIN_LOSSES, type MarginLoss } from '../../solvers/dfog/losses.js';
import { quoted } from '../../text.js';
import type { Hooks } from '../hooks.js';
import { buildNetwork, givenNetwork, requireNodes } from '../network.js';
import { type ColumnSettings, type OwnDataOptions, ROW_ONLY_OPTIONS, warnOfUnused } from '../options.js';
import type { Order } from '../order.js';
import { dataOrigin, testFractionOf } from '../origin.js';
import type { Origin } from '../result.js';
import { checkFaults } from '../settings.js';
import { chooseWorkers, usefulWorkers } from '../workload.js';
import type { Feed } from './feed.js';
import { fileFeed } from './file-feed.js';
import { columnOrderOf } from './pipeline.js';
import { streamFeed } from './stream-feed.js';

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
export async function orderColumns(
  sources: readonly Source[],
  given: OwnDataOptions,
  hooks: Hooks,
  preset: { origin?: Origin; degree?: number } = {},
): Promise<Order> {
  const startedAt = performance.now();
  warnOfUnused(given, ROW_ONLY_OPTIONS, hooks.logger);
  checkFaults(given);
  const isStream = sources.includes(STANDARD_INPUT) || given.online === true;
  if (isStream && typeof sources[0] !== 'string')
    throw new InputError('dfog streams only a file. Leave out online.');
  if (isStream && hooks.checkpoint)
    throw new InputError('A stream cannot be read again, so it cannot take --checkpoint.');
  if (hooks.hosts && (given.reference || given.regret))
    throw new InputError(
      'Under dfog, --reference and --regret need every column on one host. Leave them out.',
    );
  refuseConflicts(given, isStream, sources.length);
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
    : fileFeed(sources, options, hooks));
  try {
    requireNodes(ownGraph, feed.agents);
    const topology = typeof own.topology === 'object' ? 'custom' : (own.topology ?? 'ring');
    const network = buildNetwork(
      { ...options, topology, ownGraph, nodes: feed.agents, defaultDegree: preset.degree },
      hooks.logger,
    );
    if (network.graph.directed)
      throw new InputError(
        `--topology ${topology} has one-way links, which dfog cannot use. Choose another.`,
      );
    const {
      seed,
      loss,
      solver = 'dfog',
      rounds,
      split,
      key,
      redraw = false,
      reference = false,
      kernels = 'auto',
      timeout = DEFAULT_TIMEOUT_SECONDS,
    } = options;
    const { steps, mu, lambda, penalty, batch, chebyshev, regret } = { ...RULE, ...own };
    const settings: ColumnSettings = {
      ...{
        nodes: feed.agents,
        workers: 1,
        topology,
        degree: network.degree,
        redraw,
        split,
        key,
        intercept: feed.constant,
      },
      ...{
        loss,
        seed,
        solver,
        steps: solver === 'sgd' ? 0 : steps,
        mu,
        lambda,
        penalty,
        batch,
        chebyshev,
        regret,
      },
      ...{ rounds, reference, kernels, timeout, online: given.online, shuffle: given.shuffle || undefined },
    };
    settings.workers =
      chooseWorkers(feed.agents, own.workers, hooks.logger) ?? workersFor(feed, network.graph, settings);
    const origin = preset.origin ?? dataOrigin(sources, options, [feed.target], 'classification');
    return columnOrderOf({ settings: { ...origin, ...settings }, network, feed, startedAt });
  } catch (error) {
    await feed.close();
    throw error;
  }
}

function refuseConflicts(
  { loss, chebyshev, redraw, regret, shuffle, testFraction }: OwnDataOptions,
  isStream: boolean,
  files: number,
): void {
  if (loss !== undefined && !MARGIN_LOSSES.includes(loss as MarginLoss))
    throw new InputError(
      `--loss ${quoted(String(loss))} is not for dfog or sgd. Use ${MARGIN_LOSSES.join(' or ')}.`,
    );
  if (chebyshev && redraw)
    throw new InputError('--chebyshev needs the spectrum of a fixed graph. Leave out --redraw.');
  if (!isStream) return;
  if (files > 1) throw new InputError('A stream must hold every column. Give it alone, or give only files.');
  if (regret)
    throw new InputError('--regret needs every row again, which a stream does not keep. Give a file.');
  if (shuffle)
    throw new InputError(
      '--shuffle needs every row at once, which a stream does not keep. Give a file, without --online.',
    );
  if (testFraction)
    throw new InputError(
      'A stream scores each row before learning it, and holds none out. Leave out --test-fraction.',
    );
}

/** A stream comes no faster than one thread reads it, so one worker is enough. */
function workersFor({ whole }: Feed, { nodes, neighbours }: Graph, { steps, batch }: ColumnSettings): number {
  if (!whole) return 1;
  const { rows, values } = whole.rows;
  const total = WORK_PER_ENTRY * values.length + rows * steps * (neighbours.length + nodes);
  const barriers = Math.ceil(rows / batch) * Math.max(1, steps);
  return Math.min(usefulWorkers(total, total / barriers), usableCores(), nodes);
}
