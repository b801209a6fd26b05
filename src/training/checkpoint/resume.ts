import * as z from 'zod/mini';
import { InputError } from '../../errors.js';
import { spanningTree } from '../../graph/spanning-tree.js';
import { splitsColumns, traitsOf } from '../../solvers/catalogue.js';
import { grouped } from '../../text.js';
import { wholeFeed } from '../columns/file-feed.js';
import { type ColumnCheckpoint, columnOrderOf } from '../columns/pipeline.js';
import { type Hooks, withoutHooks } from '../hooks.js';
import { type Network, networkOf } from '../network.js';
import { parseOptions } from '../option-kinds.js';
import { type ColumnSettings, OPTION_GROUPS, type Settings } from '../options.js';
import type { Order } from '../order.js';
import { orderOf, type RowCheckpoint } from '../pipeline.js';
import type { Origin } from '../result.js';
import type { Run } from '../run.js';
import { lastFaultOf } from '../settings.js';
import { chooseWorkers } from '../workload.js';
import { type Checkpoint, readCheckpoint } from './files.js';

const {
  Network: { workers },
  Solver: { rounds, kernels, timeout },
} = OPTION_GROUPS;
export const RESUME_OPTIONS = { workers, rounds, kernels, timeout };
const resumeOptions = z.strictObject(RESUME_OPTIONS);

/** Goes on with a run from its checkpoint, which it keeps up to date unless `checkpoint` names another folder. */
export async function resume(
  folder: string,
  options: z.input<typeof resumeOptions> & Hooks = {},
): Promise<Run> {
  const given = parseOptions(resumeOptions, withoutHooks(options));
  const order = orderResumed(await readCheckpoint(folder), given, options);
  return order.run({ ...options, checkpoint: options.checkpoint ?? { folder } });
}

export function orderResumed(
  checkpoint: Checkpoint,
  given: z.output<typeof resumeOptions>,
  hooks: Hooks,
): Order {
  const startedAt = performance.now();
  const settings = settingsAfter(checkpoint, given, hooks);
  if (splitsColumns(settings.solver)) {
    const resumed = checkpoint as ColumnCheckpoint;
    requireRounds(settings.rounds, resumed.standing?.round);
    const network = networkOf(resumed.data.graph, settings.degree);
    return columnOrderOf({
      settings: settings as ColumnSettings & Origin,
      network,
      feed: wholeFeed(resumed.data.stock),
      startedAt,
      resumed,
    });
  }
  const resumed = checkpoint as RowCheckpoint;
  requireRounds(settings.rounds, resumed.standing?.underway?.round);
  lastFaultOf(settings, settings.rounds);
  const material = async () => resumed.data.material;
  return orderOf({
    settings: settings as Settings & Origin,
    network: networkIn(resumed),
    material,
    startedAt,
    resumed,
  });
}

export function settingsAfter(
  { settings }: Checkpoint,
  given: z.output<typeof resumeOptions>,
  { logger }: Hooks,
): Checkpoint['settings'] {
  return {
    ...settings,
    ...given,
    workers: chooseWorkers(settings.nodes, given.workers, logger) ?? settings.workers,
  };
}

export function networkIn({ settings, data: { graph } }: RowCheckpoint): Network {
  const tree = traitsOf(settings.solver).endsAt === 'tree' ? spanningTree(graph) : undefined;
  return { ...networkOf(graph, settings.degree), tree };
}

function requireRounds(most = Infinity, reached = 0): void {
  if (most < reached)
    throw new InputError(
      `The run has reached round ${grouped(reached)}, and --rounds is ${grouped(most)}. Raise it.`,
    );
}
