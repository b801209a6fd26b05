import { sequence } from '../arrays.js';
import { type Examples, rowOf, type Table } from '../data/table.js';
import type { RowEdit } from './row-store.js';

/**
 * Sends row k of the stream to node k mod V, and removes it once `window` newer rows have come. `seen` rows came
 * before these.
 */
export function dealRoundRobin(
  { inputs, targets }: Examples,
  seen: number,
  nodes: number,
  window = Infinity,
): RowEdit[] {
  const heldBy = (node: number, rows: number): number => Math.max(0, Math.ceil((rows - node) / nodes));
  const edits: RowEdit[] = [];
  for (let node = 0; node < nodes; node++) {
    const first = node + nodes * heldBy(node, seen) - seen;
    const coming = heldBy(node, seen + inputs.rows) - heldBy(node, seen);
    const leaving = heldBy(node, seen + inputs.rows - window) - heldBy(node, seen - window);
    const own = (table: Table): Table => {
      const values = table.values.slice(0, coming * table.columns);
      for (let row = 0; row < coming; row++)
        values.set(rowOf(table, first + row * nodes), row * table.columns);
      return { rows: coming, columns: table.columns, values };
    };
    if (coming + leaving > 0)
      edits.push({
        node,
        added: { inputs: own(inputs), targets: own(targets) },
        removed: [...sequence(leaving)],
      });
  }
  return edits;
}

/** The node of each of the newest `held` rows, once `seen` have come, in the stream's order. */
export function ownersInTurn(held: number, seen: number, nodes: number): Int32Array {
  return sequence(held).map((row) => (seen - held + row) % nodes);
}
