import * as z from 'zod/mini';
import { InputError } from '../errors.js';
import { findCheckpoint, readCheckpoint } from '../formats/checkpoint-file.js';
import { hasReportData, readReportData } from '../formats/report-file.js';
import type { RowCheckpoint } from '../inputs/checkpoint.js';
import type { NewRows } from '../inputs/new-rows.js';
import { readNewRows } from '../inputs/new-rows.js';
import { removalsOf } from '../inputs/removals.js';
import { RowStore } from '../inputs/row-store.js';
import { epochsOf } from '../options/epochs.js';
import type { Hooks } from '../options/hooks.js';
import { DATA_OPTIONS, EDIT_OPTIONS, OPTION_GROUPS } from '../options/options.js';
import { checkSite, planChange } from '../plan/changes.js';
import { checkRoundLimit } from '../plan/parts.js';
import type { RowPlan } from '../plan/run-plan.js';
import type { RowSnapshot } from '../results/snapshot.js';
import { preludeOf } from '../results/timeline.js';
import { splitsColumns } from '../solvers/catalogue.js';
import { RESUME_OPTIONS, refuseHost, savedRowPlan, settingsAfter } from './resume.js';

const { missing, decimal, header, sheet, perNode } = DATA_OPTIONS;
export const UPDATE_OPTIONS = {
  Change: { ...EDIT_OPTIONS, topology: OPTION_GROUPS.Network.topology, missing, decimal, header, sheet },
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
  const {
    node,
    add,
    remove,
    dropNode,
    addNode,
    topology,
    restart = false,
    missing,
    decimal,
    header,
    sheet,
    ...given
  } = options;
  if (!add && !remove && !addNode && dropNode === undefined)
    throw new InputError(
      'Name the rows that change, with --add or --remove; or the sites, with --add-node or --drop-node.',
    );
  if (add && node === undefined) throw new InputError('--add needs the --node that gets the rows.');
  if (node !== undefined && !add && !remove)
    throw new InputError('--node is for --add and --remove. A new node takes the next number: leave it out.');
  if (node !== undefined && node === dropNode)
    throw new InputError(
      `Node ${node} is to be dropped, so its rows cannot change. Leave out --node or --drop-node.`,
    );
  const checkpoint = await endedCheckpoint(folder);
  const snapshot = checkpoint.snapshot as RowSnapshot;
  const saved = savedRowPlan(checkpoint, await settingsAfter(checkpoint, given, hooks));
  const { settings } = saved;
  const data = await saved.data();

  const { present } = epochsOf(settings)[snapshot.epoch];
  if (node !== undefined) checkSite(node, data);
  if (node !== undefined && !present.includes(node))
    throw new InputError(`Node ${node} has failed, so its rows cannot change.`);

  const dialect = {
    missing: missing ?? (settings.missing as string[] | undefined),
    decimal,
    header,
    sheet,
    signal: hooks.signal,
  };
  const read = async (path: string | undefined, purpose: 'add' | 'remove'): Promise<NewRows | undefined> =>
    path
      ? readNewRows(data.architecture, path, dialect, (text) => hooks.logger?.info(text), purpose)
      : undefined;
  const [removed, added, site] = [
    await read(remove, 'remove'),
    await read(add, 'add'),
    await read(addNode, 'add'),
  ];
  const store = new RowStore({ train: data.dataset.train, shards: data.shards });
  const removals =
    removed && removalsOf({ store, test: data.dataset.test, sites: data.sites }, removed, node);

  const timeline =
    !checkpoint.isPending && hasReportData(folder)
      ? (await readReportData(folder)).timeline
      : { points: [], marks: [] };
  const changed = await planChange(
    {
      plan: saved,
      data: { ...data, prelude: preludeOf(timeline, true) },
      betas: snapshot.betas as Float64Array,
      c: snapshot.c ?? settings.c,
      present,
    },
    {
      edits: [...(removals?.edits ?? []), ...(added ? [{ node: node as number, added }] : [])],
      testRows: removals?.testRows,
      addNode: site && { rows: site, name: addNode as string },
      ...{ dropNode, topology, restart },
    },
    hooks.logger,
  );
  if (site) hooks.logger?.info(`${addNode} joins as node ${settings.nodes}.`);
  const counts = { added: added?.inputs.rows ?? 0, removed: removed?.inputs.rows ?? 0 };
  const flags = { node, add, remove, dropNode, addNode, topology, missing, decimal, header, sheet };
  const updated = {
    ...changed.settings,
    online: undefined,
    update: { from: folder, ...flags, ...counts, restart },
  };
  checkRoundLimit(updated, changed.network, updated.rounds);
  return { ...changed, settings: updated, startedAt };
}

async function endedCheckpoint(folder: string): Promise<RowCheckpoint> {
  let checkpoint = await readCheckpoint(folder);
  // The old run stands while the one that is to replace it has not ended.
  if (checkpoint.isPending && !checkpoint.hasEnded && findCheckpoint(folder, false))
    checkpoint = await readCheckpoint(folder, false);
  refuseHost(checkpoint, 'an update');
  const { solver, mask } = checkpoint.settings;
  if (mask)
    throw new InputError(
      `${folder} is of a masked run, and the totals before and after an update would give away the rows that changed. Train again.`,
    );
  if (splitsColumns(solver))
    throw new InputError(
      `${folder} is a run of ${solver}, which keeps no rows by node. Only runs on split rows can be updated.`,
    );
  if (!checkpoint.hasEnded)
    throw new InputError(`The run in ${folder} has not ended. Use coppice resume on it first.`);
  return checkpoint as RowCheckpoint;
}
