import { resolve } from 'node:path';
import * as z from 'zod/mini';
import type { ReadOptions } from '../data/frame.js';
import type { Source } from '../data/source.js';
import { isSource } from '../data/source.js';
import { InputError } from '../errors.js';
import { statsOf } from '../files/byte-stream.js';
import { STANDARD_INPUT } from '../files/standard-input.js';
import { readCheckpoint } from '../formats/checkpoint-file.js';
import { withRows } from '../inputs/changed-data.js';
import type { Checkpoint, ColumnCheckpoint, RowCheckpoint, SavedHost } from '../inputs/checkpoint.js';
import type { RowStream } from '../inputs/chunks.js';
import { chunksOf, openRows } from '../inputs/chunks.js';
import type { Feed } from '../inputs/columns/feed.js';
import { wholeFeed } from '../inputs/columns/file-feed.js';
import { resumedFeed } from '../inputs/columns/stream-feed.js';
import type { StreamLayout } from '../inputs/columns/stream-layout.js';
import { RowStore } from '../inputs/row-store.js';
import { restAfter } from '../inputs/stream-position.js';
import { once } from '../logger.js';
import { isBuiltInLoss } from '../objectives/catalogue.js';
import type { Hooks } from '../options/hooks.js';
import { withoutHooks } from '../options/hooks.js';
import { described, flagOf, parseOptions } from '../options/kinds.js';
import type { ColumnSettings, Settings } from '../options/options.js';
import { isMasked, OPTION_GROUPS } from '../options/options.js';
import { networkOf, withTreeFor } from '../plan/network.js';
import { checkRoundLimit } from '../plan/parts.js';
import type { RowPlan, RunPlan } from '../plan/run-plan.js';
import { closeInput } from '../plan/run-plan.js';
import { chooseWorkers } from '../plan/workload.js';
import { readOptionsFor } from '../preprocessing/for-model.js';
import type { DataOrigin, ReportedSettings } from '../results/result.js';
import { isBuiltIn, loadSolver, splitsColumns } from '../solvers/catalogue.js';
import { grouped } from '../text.js';
import {
  ACCESS_OPTIONS,
  checkJoining,
  joiningOf,
  MEMBERSHIP_OPTIONS,
  PIN_OPTIONS,
  splitOptions,
} from './host-options.js';
import type { Run } from './run.js';
import { takePart } from './take-part.js';
import { runPlan } from './train.js';

const { workers } = OPTION_GROUPS.Network;
const { rounds, kernels, timeout } = OPTION_GROUPS.Solver;
export const RESUME_OPTIONS = { workers, rounds, kernels, timeout };
/** The checkpoint of a host knows who it is, but nothing of the server. */
export const REJOIN_OPTIONS = { ...MEMBERSHIP_OPTIONS, ...ACCESS_OPTIONS, ...PIN_OPTIONS };
const resumeOptions = z.strictObject({
  ...RESUME_OPTIONS,
  data: described(z.custom<Source>(isSource), { help: '', expects: 'a file, { x, y } or a frame' }),
});

/** `data` is where a stream goes on, if not where it came from. */
export type ResumeOptions = z.input<typeof resumeOptions> & Hooks;
type RejoinOptions = z.input<z.ZodMiniObject<typeof REJOIN_OPTIONS>>;
type Overrides = z.output<typeof resumeOptions>;

/** Goes on with a run from its checkpoint, which it keeps up to date unless `checkpoint` names another folder. */
export async function resume(folder: string, options: ResumeOptions & RejoinOptions = {}): Promise<Run> {
  const all = parseOptions(z.extend(resumeOptions, REJOIN_OPTIONS), withoutHooks(options));
  const [rejoining, given] = splitOptions(all, REJOIN_OPTIONS);
  const checkpoint = await readCheckpoint(folder);
  const hooks = { ...options, checkpoint: options.checkpoint ?? { folder } };
  if (checkpoint.host) return resumeHost(checkpoint, given, rejoining, hooks);
  refuseRejoining(checkpoint, rejoining);
  return runPlan(await planResumed(checkpoint, given, options), hooks);
}

/** Has a host join its run again. */
export async function resumeHost(
  checkpoint: Checkpoint,
  given: Overrides,
  rejoining: object,
  hooks: Hooks,
): Promise<Run> {
  const { name, index, of, wait, continues } = checkpoint.host as SavedHost;
  if (!('nats' in rejoining) && !process.env.NATS_URL)
    throw new InputError(
      `${checkpoint.folder} is of host ${index} of the run ${name}, and a checkpoint keeps no address. Give --nats.`,
    );
  const joining = joiningOf({ name, index, of, wait, onLoss: continues ? 'continue' : 'stop', ...rejoining });
  checkJoining(joining, checkpoint.settings, true);
  const plan = (chosen: Checkpoint): Promise<RunPlan> => planResumed(chosen, given, hooks);
  const timeout = given.timeout ?? checkpoint.settings.timeout;
  return takePart(
    { joining, timeout, isMasked: isMasked(checkpoint.settings), saved: { checkpoint, plan } },
    hooks,
  );
}

export function refuseRejoining({ folder }: Checkpoint, rejoining: object): void {
  const [key] = Object.keys(rejoining);
  if (key) throw new InputError(`The run in ${folder} was on one machine. Leave out --${flagOf(key)}.`);
}

/** For all that would go on from a checkpoint with no other host. */
export function refuseHost({ folder, host }: Checkpoint, work: string): void {
  if (host)
    throw new InputError(
      `${folder} is of host ${host.index} of the run ${host.name}, and ${work} needs all the nodes on one machine. Train again.`,
    );
}

export function parseResumeOptions(options: Hooks): Overrides {
  return parseOptions(resumeOptions, withoutHooks(options));
}

export async function planResumed(
  checkpoint: Checkpoint,
  { data, ...given }: Overrides,
  hooks: Hooks,
): Promise<RunPlan> {
  const saved = await settingsAfter(checkpoint, given, hooks);
  if (data !== undefined && !isStream(checkpoint))
    throw new InputError(
      `The run in ${checkpoint.folder} is not of a stream, and its checkpoint holds all its rows. Give it no data.`,
    );
  const settings = data === undefined ? saved : { ...saved, files: filesAfter(saved.files, data) };
  const source = data ?? settings.files?.at(-1);
  if (splitsColumns(settings.solver)) {
    const resumed = checkpoint as ColumnCheckpoint;
    requireRounds(settings.rounds, resumed.snapshot?.round);
    const network = networkOf(resumed.data.graph, settings.degree);
    const { loaded } = resumed.data;
    const feed = loaded ? wholeFeed(loaded) : await reopenColumns(resumed, source, hooks);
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
  if (settings.online) return { ...plan, stream: await reopenRows(resumed, source, hooks) };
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
  const data = snapshot?.rows ? withRows(training, new RowStore(snapshot.rows)) : training;
  return {
    splits: 'rows',
    settings: settings as Settings & DataOrigin,
    network: withTreeFor(settings.solver, networkOf(graph, settings.degree)),
    data: async () => data,
    startedAt: performance.now(),
  };
}

/** The saved settings, with overrides, and with a user's modules found from wherever the command now runs. */
export async function settingsAfter(
  checkpoint: Checkpoint,
  given: Partial<Settings>,
  { logger }: Hooks,
): Promise<ReportedSettings> {
  const { solver, loss, nodes, workers } = checkpoint.settings;
  const moved = (name: string): string => (name === STANDARD_INPUT ? name : savedPath(checkpoint, name));
  const settings = {
    ...checkpoint.settings,
    ...given,
    workers: chooseWorkers(nodes, given.workers, logger) ?? workers,
    solver: isBuiltIn(solver) ? solver : moved(solver),
    loss: loss === undefined || splitsColumns(solver) || isBuiltInLoss(loss) ? loss : moved(loss),
    files: checkpoint.settings.files?.map(moved),
  };
  await loadSolver(settings.solver);
  return settings;
}

function savedPath({ directory = process.cwd() }: Checkpoint, path: string): string {
  return directory === process.cwd() ? path : resolve(directory, path);
}

export function isStream({ settings }: Checkpoint): boolean {
  return (
    settings.online === true || (splitsColumns(settings.solver) && !!settings.files?.includes(STANDARD_INPUT))
  );
}

/** Whether a stream's file now has rows beyond those learnt. */
export async function hasGrown(checkpoint: Checkpoint): Promise<boolean> {
  const file = checkpoint.settings.files?.at(-1);
  if (!isStream(checkpoint) || !file || file === STANDARD_INPUT) return false;
  if (!statsOf(savedPath(checkpoint, file))?.isFile()) return false;
  const plan = await planResumed(checkpoint, {}, {});
  await closeInput(plan);
  return !(plan.splits === 'rows' ? plan.stream?.rest : plan.feed.stream)?.isEmpty;
}

/** Every source that a stream has had, with the one where it goes on last. */
function filesAfter(files: readonly string[] | undefined, data: Source): readonly string[] | undefined {
  if (typeof data !== 'string') return undefined;
  return [...(files ?? []).filter((file) => resolve(file) !== resolve(data)), data];
}

async function reopenRows(
  { settings, data, snapshot }: RowCheckpoint,
  source: Source | undefined,
  { signal, logger }: Hooks,
): Promise<RowStream> {
  if (!source)
    throw new InputError(
      'This run learnt arrays, which its checkpoint does not hold. Give them again, as the option data.',
    );
  const { architecture } = data.training;
  const notice = once((text) => logger?.info(text));
  const sheet = settings.sheet as ReadOptions['sheet'];
  const stream = await openRows(source, readOptionsFor(architecture, { signal, sheet }), 1);
  try {
    const chunks = chunksOf(stream, architecture, settings.chunk as number, notice);
    return { ...stream, rest: await restAfter(snapshot?.online?.position, chunks, source, notice) };
  } catch (error) {
    await stream.close();
    throw error;
  }
}

function reopenColumns(
  { settings, data, snapshot }: ColumnCheckpoint,
  path: Source | undefined,
  hooks: Hooks,
): Promise<Feed> {
  if (typeof path !== 'string') throw new InputError('dfog streams only a file. Give its path as data.');
  const start = {
    path,
    layout: data.stream as StreamLayout,
    loss: settings.loss as string,
    saved: snapshot?.stream,
  };
  return resumedFeed(
    start,
    {
      signal: hooks.signal,
      decimal: settings.decimal as ReadOptions['decimal'],
      sheet: settings.sheet as ReadOptions['sheet'],
    },
    hooks,
  );
}

function requireRounds(most = Infinity, reached = 0): void {
  if (most < reached)
    throw new InputError(
      `The run has reached round ${grouped(reached)}, and --rounds is ${grouped(most)}. Raise it.`,
    );
}
