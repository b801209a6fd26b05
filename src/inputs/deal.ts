import { partitionRows, type Shards, shardsFromOwners } from '../data/partition.js';
import type { Table } from '../data/table.js';
import { InputError } from '../errors.js';
import type { OutputLayer } from '../model/architecture.js';
import { type OwnDataOptions, parsePartition } from '../options/options.js';
import { ownersByColumn, ownersByFile } from '../preprocessing/row-assignment.js';
import { type Notice, targetTable } from '../preprocessing/tables.js';
import { counted, listed, quoted } from '../text.js';
import { emptyTable } from './examples.js';
import { countOf, type SplitSource, selectionsOf, type Use } from './split-source.js';

/** Whether a partition goes by the rows' targets, which must then all be held for a while. */
export function dealsByTarget(partition = 'iid'): boolean {
  const kind = parsePartition(partition)?.kind;
  return kind === 'sorted' || kind === 'dirichlet';
}

/** Gives each training row to a node, and each held-out row too if the nodes are sites. `heldTargets` spares a pass. */
export async function deal(
  splits: readonly SplitSource[],
  { output, heldTargets }: { output: OutputLayer; heldTargets?: Table },
  options: OwnDataOptions & { readonly seed: number },
  notice: Notice,
  usualNodes: number,
): Promise<Shards & { groups?: readonly string[]; testOwner?: Int32Array }> {
  const { nodes, seed } = options;
  const fixedBy = (cause: string, count: number, owner: Int32Array): Shards => {
    if (nodes === undefined || nodes === count) return shardsFromOwners(owner, count);
    throw new InputError(
      `${cause} ${counted(count, 'node')}, but --nodes or --topology gives ${nodes}. Make them agree.`,
    );
  };
  if (splits.length > 1) {
    if (options.partition)
      throw new InputError('--partition splits one file. With several, each is a node: leave it out.');
    const ownersOf = (use: Use): Int32Array => ownersByFile(splits.map(({ counts }) => counts[use]));
    return { ...fixedBy('The files make', splits.length, ownersOf('train')), testOwner: ownersOf('test') };
  }
  const rows = countOf(splits, 'train');
  const partition = parsePartition(options.partition ?? 'iid') ?? { kind: 'iid' };
  if (partition.kind !== 'column') {
    return partitionRows(partition, {
      targets:
        heldTargets ??
        (dealsByTarget(options.partition) ? await targetsIn(splits, output) : emptyTable(rows, 0)),
      classes: output.classes?.length,
      nodes: nodes ?? Math.min(usualNodes, rows),
      seed,
    });
  }
  const { owner, ...sites } = await ownersByColumn(splits[0].chunks(), splits[0].counts, partition.name);
  const { groups } = sites;
  notice(`From node 0, the nodes hold ${listed(groups)}.`);
  return { ...fixedBy(`The values of ${quoted(partition.name)} make`, groups.length, owner), ...sites };
}

/** Only the first target decides a partition. */
async function targetsIn(splits: readonly SplitSource[], output: OutputLayer): Promise<Table> {
  const table = emptyTable(countOf(splits, 'train'), 1);
  const first = { ...output, targets: output.targets.slice(0, 1) };
  let top = 0;
  for await (const selection of selectionsOf(splits, 'train')) {
    table.values.set(targetTable(first, [selection], () => {}).values, top);
    top += selection.rows.length;
  }
  return table;
}
