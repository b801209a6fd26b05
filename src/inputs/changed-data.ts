// A run's data after rows or sites have come and gone.

import { filtered, joined, sequence, sharedCopy } from '../arrays.js';
import { rowsOfNode, shardsFromOwners } from '../data/partition.js';
import { type Examples, endToEnd, type InputTable, pickRows, roomLike, startOf } from '../data/table.js';
import type { RowStore } from './row-store.js';
import { type Sites, UNKNOWN_OWNER } from './sites.js';
import type { TrainingData } from './training-data.js';

export type SiteData = TrainingData & { readonly sites: Sites };

export function withRows<Data extends TrainingData>(data: Data, store: RowStore): Data {
  return {
    ...data,
    dataset: { ...data.dataset, train: store.train },
    shards: { ...store.shards(), owner: store.owner },
  };
}

/** Copies the training rows that nodes hold, except those of `dropped`. No trace of any other is left in the tables. */
export function compacted<Data extends TrainingData>(data: Data, dropped?: number): Data {
  const { dataset, shards } = data;
  const nodes = shards.offsets.length - 1;
  const owner = new Int32Array(dataset.train.inputs.rows).fill(-1);
  for (let node = 0; node < nodes; node++)
    if (node !== dropped) for (const row of rowsOfNode(shards, node)) owner[row] = node;
  const kept = filtered(sequence(owner.length), (row) => owner[row] >= 0);
  return {
    ...data,
    dataset: { ...dataset, train: picked(dataset.train, kept) },
    shards: shardsFromOwners(
      kept.map((row) => owner[row]),
      nodes,
    ),
  };
}

export function withoutTestRows<Data extends TrainingData>(
  data: Data,
  leaves: (row: number) => boolean,
): Data {
  const { dataset, sites } = data;
  if (!dataset.test) return data;
  const kept = filtered(sequence(dataset.test.inputs.rows), (row) => !leaves(row));
  return {
    ...data,
    dataset: { ...dataset, test: kept.length > 0 ? picked(dataset.test, kept) : undefined },
    sites: sites && { ...sites, testOwner: sharedCopy(kept.map((row) => sites.testOwner[row])) },
  };
}

/** The node keeps its number, and nothing else. Test rows that may be its own go too. */
export function withoutSite(data: SiteData, node: number): SiteData {
  const { testOwner, names, dropped = [] } = data.sites;
  const rest = withoutTestRows(compacted(data, node), (row) =>
    [node, UNKNOWN_OWNER].includes(testOwner[row]),
  );
  return { ...rest, sites: { ...rest.sites, names: names.with(node, ''), dropped: [...dropped, node] } };
}

/** One more node, which has these test rows and as yet no others. */
export function withSite(data: SiteData, name: string, test: Examples): SiteData {
  const { dataset, shards, sites } = data;
  const owner = new Int32Array(test.inputs.rows).fill(shards.offsets.length - 1);
  const parts = [dataset.test ?? [], owner.length > 0 ? test : []].flat();
  const all = (part: keyof Examples): InputTable[] => parts.map((own) => own[part]);
  return {
    ...data,
    dataset: {
      ...dataset,
      test:
        parts.length > 0
          ? ({ inputs: stacked(all('inputs')), targets: stacked(all('targets')) } as Examples)
          : undefined,
    },
    shards: { ...shards, offsets: joined([shards.offsets, shards.offsets.subarray(-1)]) },
    sites: { ...sites, testOwner: joined([sites.testOwner, owner]), names: [...sites.names, name] },
  };
}

/** A copy of the given rows. */
export function picked({ inputs, targets }: Examples, rows: Int32Array): Examples {
  const entries = rows.reduce((sum, row) => sum + startOf(inputs, row + 1) - startOf(inputs, row), 0);
  return {
    inputs: pickRows(roomLike(inputs, rows.length, entries), inputs, rows),
    targets: pickRows(roomLike(targets, rows.length, 0), targets, rows),
  };
}

/** Images stay bytes only if all of them are. */
function stacked(tables: readonly InputTable[]): InputTable {
  const wide = tables.find(({ values }) => values instanceof Float64Array);
  return endToEnd(wide ? [...tables, roomLike(wide, 0, 0)] : tables);
}
