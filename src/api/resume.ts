import { resolve } from 'node:path';
import * as z from 'zod/mini';
import type { Source } from '../data/source.js';
import { isSource } from '../data/source.js';
import { InputError } from '../errors.js';
import { STANDARD_INPUT } from '../files/standard-input.js';
import { readCheckpoint } from '../formats/checkpoint-file.js';
import { spanningTree } from '../graph/spanning-tree.js';
import type { Checkpoint, ColumnCheckpoint, RowCheckpoint } from '../inputs/checkpoint.js';
import type { RowStream } from '../inputs/chunks.js';
import { openRows } from '../inputs/chunks.js';
import { wholeFeed } from '../inputs/columns/file-feed.js';
import { RowStore } from '../inputs/row-store.js';
import type { TrainingData } from '../inputs/training-data.js';
import { isBuiltInLoss } from '../objectives/catalogue.js';
import type { Hooks } from '../options/hooks.js';
import { withoutHooks } from '../options/hooks.js';
import { described, parseOptions } from '../options/kinds.js';
import type { ColumnSettings, Settings } from '../options/options.js';
import { OPTION_GROUPS } from '../options/options.js';
import { networkOf } from '../plan/network.js';
import { checkRoundLimit } from '../plan/parts.js';
import type { RowPlan, RunPlan } from '../plan/run-plan.js';
import { chooseWorkers } from '../plan/workload.js';
import { readOptionsFor } from '../preprocessing/for-model.js';
import type { DataOrigin, ReportedSettings } from '../results/result.js';
import { checkSolver, isBuiltIn, rowSolver, splitsColumns } from '../solvers/catalogue.js';
import { grouped } from '../text.js';
import type { Run } from './run.js';
import { runPlan } from './train.js';

const { workers } = OPTION_GROUPS.Network;
const { rounds, kernels, timeout } = OPTION_GROUPS.Solver;
export const RESUME_OPTIONS = { workers, rounds, kernels, timeout };
const resumeOptions = z.strictObject({
  ...RESUME_OPTIONS,
  data: described(z.custom<Source>(isSource), { help: '', expects: 'a file, { x, y } or a frame' }),
});

/** `data` is where a stream goes on, if not where it came from. */
export type ResumeOptions = z.input<typeof resumeOptions> & Hooks;
type Overrides = z.output<typeof resumeOptions>;

/** Goes on with a run from its checkpoint, which it keeps up to date unless `checkpoint` names another folder. */
export async function resume(folder: string, options: ResumeOptions = {}): Promise<Run> {
  const given = parseResumeOptions(options);
  const plan = await planResumed(await readCheckpoint(folder), given, options);
  return runPlan(plan, { ...options, checkpoint: options.checkpoint ?? { folder } });
}

export function parseResumeOptions(options: Hooks): Overrides {
  return parseOptions(resumeOptions, withoutHooks(options));
}

export async function planResumed(
  checkpoint: Checkpoint,
  { data, ...given }: Overrides,
  hooks: Hooks,
): Promise<RunPlan> {
  const settings = settingsAfter(checkpoint, given, hooks);
  if (data !== undefined && !settings.online)
    throw new InputError(
      `The run in ${checkpoint.folder} is not of a stream, and its checkpoint holds all its rows. Give it no data.`,
    );
  if (splitsColumns(settings.solver)) {
    const resumed = checkpoint as ColumnCheckpoint;
    requireRounds(settings.rounds, resumed.snapshot?.round);
    const network = networkOf(resumed.data.graph, settings.degree);
    const feed = wholeFeed(resumed.data.loaded);
    return {
      splits: 'columns',
      settings: settings as ColumnSettings & DataOrigin,
      network,
      feed,
      resumed,
      startedAt: performance.now(),
    };
  }

  const resumed = checkpoint as RowCheckpoint;
  const plan = { ...savedRowPlan(resumed, settings), resumed };
  if (settings.online) return { ...plan, stream: await reopenStream(resumed, data, hooks) };
  const { round = 0, origin = 0 } = resumed.snapshot ?? {};
  requireRounds(settings.rounds, round - origin);
  if (!resumed.snapshot?.rows) checkRoundLimit(plan.settings, plan.network, plan.settings.rounds);
  return plan;
}

/** A plan for a saved run's network, with the rows that it last had. */
export function savedRowPlan(
  { data: { graph, training }, snapshot }: RowCheckpoint,
  settings: ReportedSettings,
): RowPlan {
  const tree = rowSolver(settings.solver).usesTree ? spanningTree(graph) : undefined;
  const data = snapshot?.rows ? withRows(training, new RowStore(snapshot.rows)) : training;
  return {
    splits: 'rows',
    settings: settings as Settings & DataOrigin,
    network: { ...networkOf(graph, settings.degree), tree },
    data: async () => data,
    startedAt: performance.now(),
  };
}

export function withRows(data: TrainingData, store: RowStore): TrainingData {
  return {
    ...data,
    dataset: { ...data.dataset, train: store.train },
    shards: { ...store.shards(), owner: store.owner },
  };
}

/** The saved settings, with overrides, and with a user's modules found from wherever the command now runs. */
export function settingsAfter(
  checkpoint: Checkpoint,
  given: Partial<Settings>,
  { logger }: Hooks,
): ReportedSettings {
  const { solver, loss, nodes, workers } = checkpoint.settings;
  const moved = (name: string): string => savedPath(checkpoint, name);
  const settings = {
    ...checkpoint.settings,
    ...given,
    workers: chooseWorkers(nodes, given.workers, logger) ?? workers,
    solver: isBuiltIn(solver) ? solver : moved(solver),
    loss: loss === undefined || splitsColumns(solver) || isBuiltInLoss(loss) ? loss : moved(loss),
    files: checkpoint.settings.files?.map(moved),
  };
  checkSolver(settings.solver);
  return settings;
}

function savedPath({ directory = process.cwd() }: Checkpoint, path: string): string {
  return directory === process.cwd() ? path : resolve(directory, path);
}

async function reopenStream(
  checkpoint: RowCheckpoint,
  data: Source | undefined,
  { signal }: Hooks,
): Promise<RowStream> {
  const [file] = checkpoint.settings.files ?? [];
  const source = data ?? (file && savedPath(checkpoint, file));
  if (!source)
    throw new InputError(
      'This run learnt arrays, which its checkpoint does not hold. Give them again, as the option data.',
    );
  const stream = await openRows(source, readOptionsFor(checkpoint.data.training.architecture, { signal }), 1);
  return { ...stream, mayBeNew: data !== undefined || source === STANDARD_INPUT };
}

function requireRounds(most = Infinity, reached = 0): void {
  if (most < reached)
    throw new InputError(
      `The run has reached round ${grouped(reached)}, and --rounds is ${grouped(most)}. Raise it.`,
    );
}
