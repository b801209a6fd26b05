import * as z from 'zod/mini';
import { sequence } from '../arrays.js';
import { InputError } from '../errors.js';
import { findCheckpoint, readCheckpoint } from '../formats/checkpoint-file.js';
import { hasReportData, readReportData } from '../formats/report-file.js';
import type { RowCheckpoint } from '../inputs/checkpoint.js';
import type { NewRows } from '../inputs/new-rows.js';
import { checkNode, readNewRows } from '../inputs/new-rows.js';
import { removalsOf } from '../inputs/removals.js';
import type { RowEdit } from '../inputs/row-store.js';
import { RowStore } from '../inputs/row-store.js';
import type { TrainingData } from '../inputs/training-data.js';
import { epochsOf } from '../options/epochs.js';
import type { Hooks } from '../options/hooks.js';
import { DATA_OPTIONS, EDIT_OPTIONS, OPTION_GROUPS } from '../options/options.js';
import { checkRoundLimit } from '../plan/parts.js';
import type { RowPlan } from '../plan/run-plan.js';
import type { RowSnapshot } from '../results/snapshot.js';
import { preludeOf } from '../results/timeline.js';
import { splitsColumns } from '../solvers/catalogue.js';
import { RESUME_OPTIONS, refuseHost, savedRowPlan, settingsAfter, withRows } from './resume.js';

const { missing, decimal, header, perNode } = DATA_OPTIONS;
export const UPDATE_OPTIONS = {
  Change: { ...EDIT_OPTIONS, missing, decimal, header },
  Solver: {
    ...RESUME_OPTIONS,
    tol: OPTION_GROUPS.Solver.tol,
    reference: OPTION_GROUPS.Solver.reference,
    perNode,
  },
};
export const updateOptions = z.object({ ...UPDATE_OPTIONS.Change, ...UPDATE_OPTIONS.Solver });

/** A new run on a saved one's rows, as changed, that goes on from its weights. Rows are removed before any are added. */
export async function planUpdate(
  folder: string,
  options: z.output<typeof updateOptions>,
  hooks: Hooks,
): Promise<RowPlan> {
  const startedAt = performance.now();
  const { node, add, remove, restart = false, missing, decimal, header, ...given } = options;
  if (!add && !remove) throw new InputError('Name the rows that change, with --add or --remove.');
  if (add && node === undefined) throw new InputError('--add needs the --node that gets the rows.');
  const checkpoint = await endedCheckpoint(folder);
  const snapshot = checkpoint.snapshot as RowSnapshot;
  const saved = savedRowPlan(checkpoint, await settingsAfter(checkpoint, given, hooks));
  const { settings } = saved;

  const present = new Set(epochsOf(settings)[snapshot.epoch].present);
  if (node !== undefined) checkNode(node, settings.nodes);
  if (node !== undefined && !present.has(node))
    throw new InputError(`Node ${node} has failed, so its rows cannot change.`);

  const data = await saved.data();
  const dialect = {
    missing: missing ?? (settings.missing as string[] | undefined),
    decimal,
    header,
    signal: hooks.signal,
  };
  const read = (path: string): Promise<NewRows> =>
    readNewRows(data.architecture, path, dialect, (text) => hooks.logger?.info(text));
  const store = new RowStore({ train: data.dataset.train, shards: data.shards });
  const [removed, added] = [remove ? await read(remove) : undefined, add ? await read(add) : undefined];
  const edits: RowEdit[] = [
    ...(removed ? removalsOf(store, removed, node) : []),
    ...(added ? [{ node: node as number, added }] : []),
  ];
  store.makeRoom(edits);
  const before = store.shards();
  store.apply(edits);

  const timeline =
    !checkpoint.isPending && hasReportData(folder)
      ? (await readReportData(folder)).timeline
      : { points: [], marks: [] };
  const changed: TrainingData = {
    ...withRows(data, store),
    summaryBytes: undefined,
    earlier: restart ? undefined : { betas: snapshot.betas as Float64Array, shards: before },
    prelude: preludeOf(timeline, true),
  };
  const absent = [...sequence(settings.nodes)].filter((own) => !present.has(own));
  const counts = { added: added?.inputs.rows ?? 0, removed: removed?.inputs.rows ?? 0 };
  const updated = {
    ...settings,
    c: snapshot.c ?? settings.c,
    fail: absent.length > 0 ? absent.map((own) => `${own}@0`) : undefined,
    join: undefined,
    online: undefined,
    update: { from: folder, node, add, remove, missing, decimal, header, ...counts, restart },
  };
  checkRoundLimit(updated, saved.network, updated.rounds);
  return { ...saved, settings: updated, data: async () => changed, startedAt };
}

async function endedCheckpoint(folder: string): Promise<RowCheckpoint> {
  let checkpoint = await readCheckpoint(folder);
  // The old run stands while the one that is to replace it has not ended.
  if (checkpoint.isPending && !checkpoint.hasEnded && findCheckpoint(folder, false))
    checkpoint = await readCheckpoint(folder, false);
  refuseHost(checkpoint, 'an update');
  const { solver } = checkpoint.settings;
  if (splitsColumns(solver))
    throw new InputError(
      `${folder} is a run of ${solver}, which keeps no rows by node. Only runs on split rows can be updated.`,
    );
  if (!checkpoint.hasEnded)
    throw new InputError(`The run in ${folder} has not ended. Use coppice resume on it first.`);
  return checkpoint as RowCheckpoint;
}
