import * as z from 'zod/mini';
import { InputError } from '../../errors.js';
import { hasReportData, readReportData } from '../../formats/report-file.js';
import { preludeOf } from '../../results/timeline.js';
import { solversThat, traitsOf } from '../../solvers/catalogue.js';
import { epochsOf } from '../faults/epochs.js';
import type { Hooks } from '../hooks.js';
import { removalsOf } from '../live/matching.js';
import { checkNode, type NewRows, readNewRows } from '../live/new-rows.js';
import { type RowEdit, RowStore } from '../live/row-store.js';
import { DATA_OPTIONS, EDIT_OPTIONS, OPTION_GROUPS, type Settings } from '../options.js';
import type { Order } from '../order.js';
import { orderOf, type RowCheckpoint } from '../pipeline.js';
import type { Material } from '../plan.js';
import type { Origin } from '../result.js';
import { findCheckpoint, readCheckpoint } from './files.js';
import { networkIn, RESUME_OPTIONS, settingsAfter } from './resume.js';

const { missing, decimal, header } = DATA_OPTIONS;
export const UPDATE_OPTIONS = {
  Change: { ...EDIT_OPTIONS, missing, decimal, header },
  Solver: { ...RESUME_OPTIONS, tol: OPTION_GROUPS.Solver.tol, reference: OPTION_GROUPS.Solver.reference },
};
export const updateOptions = z.object({ ...UPDATE_OPTIONS.Change, ...UPDATE_OPTIONS.Solver });

/** A new run on a saved one's rows, as changed, that goes on from its weights. Rows are removed before any are added. */
export async function orderUpdate(
  folder: string,
  options: z.output<typeof updateOptions>,
  hooks: Hooks,
): Promise<Order> {
  const startedAt = performance.now();
  const { node, add, remove, restart = false, missing, decimal, header, ...given } = options;
  if (!add && !remove) throw new InputError('Name the rows that change, with --add or --remove.');
  if (add && node === undefined) throw new InputError('--add needs the --node that gets the rows.');
  let checkpoint = (await readCheckpoint(folder)) as RowCheckpoint;
  // The old run stands while the one that is to replace it has not ended.
  if (checkpoint.isPending && !checkpoint.standing?.ended && findCheckpoint(folder, false))
    checkpoint = (await readCheckpoint(folder, false)) as RowCheckpoint;
  const { standing, data } = checkpoint;
  const settings = settingsAfter(checkpoint, given, hooks) as Settings & Origin;
  if (!traitsOf(settings.solver).takesEdits)
    throw new InputError(
      `${folder} is a run of ${settings.solver}. Only those of ${solversThat('takesEdits')} can be updated.`,
    );
  if (!standing?.ended)
    throw new InputError(`The run in ${folder} has not ended. Use coppice resume on it first.`);

  const { present } = epochsOf(settings)[standing.epoch];
  const isPresent = new Set(present);
  if (node !== undefined) checkNode(node, settings.nodes);
  if (node !== undefined && !isPresent.has(node))
    throw new InputError(`Node ${node} has failed, so its rows cannot change.`);

  const { dataset, architecture, shards } = data.material;
  const dialect = {
    missing: missing ?? (settings.missing as string[] | undefined),
    decimal,
    header,
    signal: hooks.signal,
  };
  const read = (path: string): Promise<NewRows> =>
    readNewRows(architecture, path, dialect, (text) => hooks.logger?.info(text));
  const store = new RowStore({ train: dataset.train, shards });
  const [removed, added] = [remove ? await read(remove) : undefined, add ? await read(add) : undefined];
  const edits: RowEdit[] = [
    ...(removed ? removalsOf(store, removed, node) : []),
    ...(added ? [{ node: node as number, added }] : []),
  ];
  store.makeRoom(edits);
  const before = store.shards();
  store.apply(edits);

  const material: Material = {
    architecture,
    dataset: { ...dataset, train: store.train },
    shards: { ...store.shards(), owner: store.owner },
    earlier: restart ? undefined : { betas: standing.betas as Float64Array, shards: before },
    prelude: preludeOf(
      !checkpoint.isPending && hasReportData(folder)
        ? (await readReportData(folder)).timeline
        : { points: [], marks: [] },
      true,
    ),
  };
  const absent = Array.from({ length: settings.nodes }, (_, own) => own).filter((own) => !isPresent.has(own));
  const update = {
    from: folder,
    ...{ node, add, remove, missing, decimal, header },
    added: added?.inputs.rows ?? 0,
    removed: removed?.inputs.rows ?? 0,
    restart,
  };
  return orderOf({
    settings: {
      ...settings,
      c: standing.ended.c,
      fail: absent.length > 0 ? absent.map((own) => `${own}@0`) : undefined,
      join: undefined,
      update,
    },
    network: networkIn(checkpoint),
    material: async () => material,
    startedAt,
  });
}
