import { joined, sequence, shared } from '../arrays.js';
import type { HeldRows, RowChanges } from '../cluster/job.js';
import { checkSize } from '../data/limits.js';
import { rowsOfNode, shardsOf } from '../data/partition.js';
import { type Examples, rowOf, rowsOf, type Table } from '../data/table.js';

/** Rows that join and leave one node. `removed` has places among the node's rows, oldest first. */
export interface RowEdit {
  readonly node: number;
  readonly added?: Examples;
  readonly removed?: readonly number[];
}

/**
 * The nodes' rows as they come and go, in shared tables. Rows that leave stay where they are, so that the workers
 * can take them out of their sums, until their room is needed.
 */
export class RowStore {
  #train: Examples;
  /** Each node's rows, in ascending order. */
  #held: Int32Array[];
  #used: number;
  #count: number;

  constructor({ train, shards }: HeldRows) {
    this.#train = train;
    this.#held = Array.from({ length: shards.offsets.length - 1 }, (_, node) => rowsOfNode(shards, node));
    this.#used = train.inputs.rows;
    this.#count = shards.rows.length;
  }

  get count(): number {
    return this.#count;
  }

  get nodes(): number {
    return this.#held.length;
  }

  /** The tables, without their unused space. */
  get train(): Examples {
    return {
      inputs: rowsOf(this.#train.inputs, 0, this.#used),
      targets: rowsOf(this.#train.targets, 0, this.#used),
    };
  }

  /** The node of each row that is present, oldest first. */
  get owner(): Int32Array {
    const owner = new Int32Array(this.#used).fill(-1);
    for (const [node, rows] of this.#held.entries()) for (const row of rows) owner[row] = node;
    return owner.filter((node) => node >= 0);
  }

  rowsOf(node: number): Int32Array {
    return this.#held[node];
  }

  /** Each node's rows as they are now. Later edits leave this list as it is. */
  heldRows(): Int32Array[] {
    return [...this.#held];
  }

  shards(): HeldRows['shards'] {
    return shardsOf(this.#held);
  }

  /** Makes space for the edits, and so must come before `apply`. Returns whether the rows were renumbered. */
  makeRoom(edits: readonly RowEdit[]): boolean {
    const added = edits.flatMap((edit) => edit.added ?? []);
    const incoming = added.reduce((sum, { inputs }) => sum + inputs.rows, 0);
    const { inputs, targets } = this.#train;
    const widens =
      inputs.values instanceof Uint8Array && added.some((own) => own.inputs.values instanceof Float64Array);
    if (this.#used + incoming <= inputs.rows && !widens) return false;

    const needed = this.#count + incoming;
    checkSize(
      'The data',
      needed,
      needed * (inputs.columns + targets.columns),
      widens ? 8 : inputs.values.BYTES_PER_ELEMENT,
    );
    const kept = joined(this.#held).sort();
    // Where it can, this works in place, since a worker is slow to let go of shared memory.
    const room = 1.25 * needed <= inputs.rows ? inputs.rows : Math.ceil(1.5 * needed);
    this.#train = { inputs: compacted(inputs, kept, room, widens), targets: compacted(targets, kept, room) };
    const numbers = new Int32Array(this.#used);
    for (let row = 0; row < kept.length; row++) numbers[kept[row]] = row;
    this.#held = this.#held.map((rows) => Int32Array.from(rows, (row) => numbers[row]));
    this.#used = kept.length;
    return true;
  }

  /** The places in `removed` count a node's added rows too. */
  apply(edits: readonly RowEdit[]): RowChanges['edits'] {
    return edits.map(({ node, added: examples, removed: places = [] }) => {
      const added = examples ? this.#append(examples) : new Int32Array();
      const rows = new Int32Array(this.#held[node].length + added.length);
      rows.set(this.#held[node]);
      rows.set(added, this.#held[node].length);
      const removed = Int32Array.from(places, (place) => rows[place]);
      for (const place of places) rows[place] = -1;
      this.#held[node] = rows.filter((row) => row >= 0);
      this.#count += added.length - removed.length;
      return { node, added, removed };
    });
  }

  #append({ inputs, targets }: Examples): Int32Array {
    const first = this.#used;
    this.#train.inputs.values.set(inputs.values, first * inputs.columns);
    this.#train.targets.values.set(targets.values, first * targets.columns);
    this.#used += inputs.rows;
    return sequence(inputs.rows).map((row) => first + row);
  }
}

function compacted(table: Table, kept: Int32Array, room: number, widens = false): Table {
  const { columns, values: old } = table;
  const areBytes = old instanceof Uint8Array && !widens;
  const fresh = (): Table['values'] =>
    areBytes ? shared(Uint8Array, room * columns) : shared(Float64Array, room * columns);
  const values = room === table.rows && !widens ? old : fresh();
  for (let row = 0; row < kept.length; row++) values.set(rowOf(table, kept[row]), row * columns);
  return { rows: room, columns, values };
}
