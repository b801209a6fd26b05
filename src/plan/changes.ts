// A run that goes on from another, with other rows or other sites. An update and a live network both plan theirs here.

import { filtered, joined, sequence } from '../arrays.js';
import type { Examples } from '../data/table.js';
import { InputError } from '../errors.js';
import type { Graph } from '../graph/types.js';
import {
  compacted,
  picked,
  type SiteData,
  withoutSite,
  withoutTestRows,
  withRows,
  withSite,
} from '../inputs/changed-data.js';
import { checkNode } from '../inputs/new-rows.js';
import { type RowEdit, RowStore } from '../inputs/row-store.js';
import { NO_OWNER, UNKNOWN_OWNER } from '../inputs/sites.js';
import type { TrainingData } from '../inputs/training-data.js';
import type { Logger } from '../logger.js';
import type { Epoch } from '../options/epochs.js';
import type { Settings } from '../options/options.js';
import { drawTestRows, testRandom } from '../preprocessing/row-assignment.js';
import { Betas } from '../results/betas.js';
import { rowSolver } from '../solvers/catalogue.js';
import { counted } from '../text.js';
import { relinked } from './relinking.js';
import type { RowPlan } from './run-plan.js';

/** Where a network stands. */
export interface Standing {
  readonly plan: RowPlan;
  /** With the rows that it has now. The change may write over its training rows. */
  readonly data: TrainingData;
  readonly betas: Float64Array;
  readonly c: Settings['c'];
  readonly present: Int32Array;
  /** The faults still to come, with their rounds counted from now. */
  readonly faults?: readonly Epoch[];
}

export interface Change {
  readonly edits?: readonly RowEdit[];
  /** The test rows that leave. */
  readonly testRows?: readonly number[];
  readonly dropNode?: number;
  readonly addNode?: { readonly rows: Examples; readonly name: string };
  readonly topology?: string | Graph;
  readonly restart?: boolean;
}

/** The plan counts its rounds from 0. Every node keeps its number, and a new one takes the next. */
export async function planChange(standing: Standing, change: Change, logger?: Logger): Promise<RowPlan> {
  const { plan, c } = standing;
  const { dropNode, addNode, topology } = change;
  if (dropNode !== undefined) checkSite(dropNode, standing.data);
  const nodes = plan.settings.nodes + Number(addNode !== undefined);
  const stays = (node: number): boolean => node !== dropNode;
  const present = [...standing.present.filter(stays), ...(addNode ? [nodes - 1] : [])];
  if (present.length === 0)
    throw new InputError(`Node ${dropNode} is the last in the network, which cannot go on with none.`);
  const faults = (standing.faults ?? []).map(({ round, failed, joined }) => ({
    round,
    failed: failed.filter(stays),
    joined: joined.filter(stays),
  }));
  const isPresent = new Set(present);
  const absent = [...sequence(nodes)].filter((node) => !isPresent.has(node));
  const scheduleOf = (kind: 'failed' | 'joined'): string[] | undefined => {
    const texts = [{ round: 0, failed: absent, joined: [] }, ...faults].flatMap((fault) =>
      fault[kind].map((node) => `${node}@${fault.round}`),
    );
    return texts.length > 0 ? texts : undefined;
  };
  const settings = { ...plan.settings, c, nodes, fail: scheduleOf('failed'), join: scheduleOf('joined') };
  const staying = Int32Array.from(new Set([...present, ...faults.flatMap(({ joined }) => joined)])).sort();
  const movesSites = dropNode !== undefined || addNode !== undefined;
  const linked =
    movesSites || topology !== undefined
      ? await relinked(plan, settings, { staying, topology }, logger)
      : { settings };
  const data = changedData(standing, change, logger);
  // Where the files are the sites, the run is named after those that it now has.
  const areFiles = movesSites && settings.files && settings.partition === undefined && standing.data.sites;
  const files = areFiles ? data.sites?.names.filter(Boolean) : settings.files;
  return {
    ...plan,
    ...linked,
    settings: { ...linked.settings, files },
    data: async () => data,
    resumed: undefined,
    startedAt: performance.now(),
  };
}

/** Refuses a node that is not there, or no longer. */
export function checkSite(node: number, { shards, sites }: TrainingData): void {
  checkNode(node, shards.offsets.length - 1);
  if (sites?.dropped?.includes(node))
    throw new InputError(`Node ${node} has been dropped. A site that comes back is added as a new node.`);
}

function changedData(standing: Standing, change: Change, logger?: Logger): TrainingData {
  const { settings } = standing.plan;
  const { testRows = [], dropNode, addNode, restart } = change;
  const edits = [...(change.edits ?? [])];
  const leaving = new Set(testRows);
  let data: TrainingData = { ...standing.data, summaryBytes: undefined, earlier: undefined };
  let { betas } = standing;
  if (leaving.size > 0) data = withoutTestRows(data, (row) => leaving.has(row));
  if (addNode) {
    const { rows, name } = addNode;
    const all = sequence(rows.inputs.rows);
    const isTest = drawTestRows(
      all.length,
      testFractionOf(settings),
      testRandom(settings.seed, settings.nodes),
    );
    const [train, test] = [0, 1].map((use) =>
      picked(
        rows,
        filtered(all, (row) => isTest[row] === use),
      ),
    );
    data = withSite(withSites(data, settings), name, test);
    edits.push({ node: settings.nodes, added: train });
    betas = joined([betas, new Betas(betas, settings.nodes).mean(standing.present)]);
  }
  const store = new RowStore({ train: data.dataset.train, shards: data.shards });
  store.makeRoom(edits);
  const before = store.shards();
  store.apply(edits);
  data = withRows(data, store);
  if (dropNode === undefined) {
    if (restart) return compacted(data);
    if (rowSolver(settings.solver).endsAt !== 'exact') return { ...data, earlier: { betas, shards: before } };
    // An exact solver keeps no agreement, and so has no use for the rows that have left.
    const held = compacted(data);
    return { ...held, earlier: { betas, shards: { offsets: held.shards.offsets, rows: held.shards.rows } } };
  }

  // The old weights and scores were learnt from the site's rows, and could give them away. So the rest start afresh.
  const known = withSites(data, settings);
  const unknown = known.sites.testOwner.filter((owner) => owner === UNKNOWN_OWNER).length;
  if (unknown > 0)
    logger?.warn(
      `An earlier release held out ${counted(unknown, 'test row')} without noting whose they were, so all are dropped.`,
    );
  return { ...withoutSite(known, dropNode), prelude: undefined };
}

function testFractionOf({ testFraction }: RowPlan['settings']): number {
  return typeof testFraction === 'number' ? testFraction : 0;
}

/** A run that has noted no sites either has none, or was saved by an earlier release. */
function withSites(data: TrainingData, settings: RowPlan['settings']): SiteData {
  const { partition, nodes } = settings;
  const hadSites = partition === undefined || partition.startsWith('column:') || nodes === 1;
  const owner = hadSites && testFractionOf(settings) > 0 ? UNKNOWN_OWNER : NO_OWNER;
  const sites = data.sites ?? {
    testOwner: new Int32Array(data.dataset.test?.inputs.rows ?? 0).fill(owner),
    names: new Array(nodes).fill(''),
  };
  return { ...data, sites };
}
