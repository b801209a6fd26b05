import { joined, sequence, shared, sharedCopy } from '../arrays.js';
import { InputError } from '../errors.js';
import { Random } from '../random.js';
import { dirichletOwners } from './dirichlet.js';
import type { Table } from './table.js';

export type Partition = { kind: 'iid' | 'blocks' | 'sorted' } | { kind: 'dirichlet'; alpha: number };

/** Which node holds which training rows, in shared memory. */
export interface Shards {
  /** Node i holds `rows[offsets[i]]` up to, but not including, `rows[offsets[i + 1]]`. */
  readonly offsets: Int32Array;
  /** Row numbers, node by node, ascending within each node. */
  readonly rows: Int32Array;
  /** The node of each row. */
  readonly owner: Int32Array;
}

interface PartitionOptions {
  readonly targets: Table;
  /** The number of classes; absent for regression. */
  readonly classes?: number;
  readonly nodes: number;
  readonly seed: number;
}

/** For a Dirichlet partition of regression data, quantile bins stand in for classes. */
const QUANTILE_BINS = 10;

export function partitionRows(partition: Partition, options: PartitionOptions): Shards {
  return shardsFromOwners(chooseOwners(partition, options), options.nodes);
}

export function rowsOfNode({ offsets, rows }: Pick<Shards, 'offsets' | 'rows'>, node: number): Int32Array {
  return rows.subarray(offsets[node], offsets[node + 1]);
}

/** Makes shards from a list of rows for each node. */
export function shardsOf(held: readonly Int32Array[]): Pick<Shards, 'offsets' | 'rows'> {
  const offsets = shared(Int32Array, held.length + 1);
  for (const [node, rows] of held.entries()) offsets[node + 1] = offsets[node] + rows.length;
  return { offsets, rows: joined(held) };
}

export function shardsFromOwners(owner: Int32Array, nodes: number): Shards {
  return {
    ...groupRows(owner, nodes),
    owner: owner.buffer instanceof SharedArrayBuffer ? owner : sharedCopy(owner),
  };
}

/** The rows of each owner that has any. */
export function rowsByOwner(owner: Int32Array): Map<number, Int32Array> {
  const lists = new Map<number, number[]>();
  for (let row = 0; row < owner.length; row++)
    if (!lists.get(owner[row])?.push(row)) lists.set(owner[row], [row]);
  return new Map(Array.from(lists, ([node, rows]) => [node, Int32Array.from(rows)]));
}

function chooseOwners(partition: Partition, options: PartitionOptions): Int32Array {
  const { targets, classes, nodes, seed } = options;
  switch (partition.kind) {
    case 'blocks':
      return evenBlocks(targets.rows, nodes);
    case 'iid':
      return new Random(seed, 'iid partition').shuffle(evenBlocks(targets.rows, nodes));
    case 'sorted': {
      const order = classes ? groupRows(targets.values, classes).rows : sortByFirstColumn(targets);
      return scatter(evenBlocks(targets.rows, nodes), order, new Int32Array(targets.rows));
    }
    case 'dirichlet':
      return skewByClass(partition.alpha, options);
  }
}

/** Gives each node a block of consecutive rows. The first nodes take one more where the rows do not divide. */
export function evenBlocks(rows: number, nodes: number): Int32Array {
  const owner = shared(Int32Array, rows);
  const start = (node: number) => node * Math.floor(rows / nodes) + Math.min(node, rows % nodes);
  for (let node = 0; node < nodes; node++) owner.fill(node, start(node), start(node + 1));
  return owner;
}

function skewByClass(alpha: number, { targets, classes, nodes, seed }: PartitionOptions): Int32Array {
  if (!(alpha > 0)) throw new InputError(`A Dirichlet partition needs α above 0, not ${alpha}. Try 0.5.`);
  const { offsets, rows } = classes
    ? groupRows(targets.values, classes)
    : groupRows(quantileBins(targets), QUANTILE_BINS);
  const random = new Random(seed, 'dirichlet partition');
  const owner = new Int32Array(targets.rows);
  for (let group = 0; group + 1 < offsets.length; group++) {
    const members = rows.subarray(offsets[group], offsets[group + 1]);
    scatter(random.shuffle(dirichletOwners(members.length, nodes, alpha, random)), members, owner);
  }
  return owner;
}

/** Each row's bin by its first column. Equal values share a bin. */
function quantileBins(table: Table): Int32Array {
  const bins = new Int32Array(table.rows);
  let bin = 0;
  let previous = Number.NaN;
  sortByFirstColumn(table).forEach((row, rank) => {
    const value = table.values[row * table.columns];
    if (value !== previous) bin = Math.floor((rank * QUANTILE_BINS) / table.rows);
    bins[row] = bin;
    previous = value;
  });
  return bins;
}

function sortByFirstColumn({ rows, columns, values }: Table): Int32Array {
  return sequence(rows).sort((a, b) => values[a * columns] - values[b * columns]);
}

/** A stable counting sort of the rows by their group, a whole number below `groups`. */
function groupRows(groupOf: ArrayLike<number>, groups: number): Omit<Shards, 'owner'> {
  const offsets = shared(Int32Array, groups + 1);
  const rows = shared(Int32Array, groupOf.length);
  for (let row = 0; row < rows.length; row++) offsets[groupOf[row] + 1]++;
  for (let group = 0; group < groups; group++) offsets[group + 1] += offsets[group];
  if (offsets[0] !== 0 || offsets[groups] !== rows.length) {
    throw new RangeError(`Every row needs a node or class from 0 to ${groups - 1}.`);
  }
  const next = offsets.slice();
  for (let row = 0; row < rows.length; row++) rows[next[groupOf[row]]++] = row;
  return { offsets, rows };
}

function scatter(values: Int32Array, positions: Int32Array, target: Int32Array): Int32Array {
  for (let i = 0; i < values.length; i++) target[positions[i]] = values[i];
  return target;
}
