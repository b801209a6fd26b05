import { joined, sequence } from '../arrays.js';
import type { HeldRows, RowChanges } from '../cluster/job.js';
import { checkSize } from '../data/limits.js';
import { rowsOfNode, shardsOf } from '../data/partition.js';
import { copyRows, type Examples, entriesOf, pickRows, roomLike, rowsOf, startOf } from '../data/table.js';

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
    const newEntries = added.reduce((sum, own) => sum + entriesOf(own.inputs), 0);
    const fits = (rows: number, entries: number): boolean =>
      rows <= inputs.rows && entries <= inputs.values.length && !widens;
    if (fits(this.#used + incoming, startOf(inputs, this.#used) + newEntries)) return false;

    const kept = joined(this.#held).sort();
    const rows = this.#count + incoming;
    const entries = kept.reduce(
      (sum, row) => sum + startOf(inputs, row + 1) - startOf(inputs, row),
      newEntries,
    );
    checkSize(
      'The data',
      rows,
      entries + rows * targets.columns,
      widens ? 8 : inputs.values.BYTES_PER_ELEMENT,
    );
    // Where it can, this works in place, since a worker is slow to let go of shared memory.
    const [room, like] = [Math.ceil(1.5 * rows), widens ? { ...inputs, values: new Float64Array() } : inputs];
    const to = fits(1.25 * rows, 1.25 * entries)
      ? this.#train
      : { inputs: roomLike(like, room, Math.ceil(1.5 * entries)), targets: roomLike(targets, room, 0) };
    this.#train = { inputs: pickRows(to.inputs, inputs, kept), targets: pickRows(to.targets, targets, kept) };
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
    copyRows(this.#train.inputs, first, inputs);
    copyRows(this.#train.targets, first, targets);
    this.#used += inputs.rows;
    return sequence(inputs.rows).map((row) => first + row);
  }
}
