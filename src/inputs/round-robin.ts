import { sequence } from '../arrays.js';
import { type Examples, type InputTable, isSparse, pickRows, startOf } from '../data/table.js';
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
    const rows = sequence(coming).map((row) => first + row * nodes);
    if (coming + leaving > 0)
      edits.push({
        node,
        added: { inputs: picked(inputs, rows), targets: picked(targets, rows) },
        removed: [...sequence(leaving)],
      });
  }
  return edits;
}

/** A copy in plain memory, which is freed sooner than shared memory. */
function picked<From extends InputTable>(from: From, rows: Int32Array): From {
  const entries = rows.reduce((sum, row) => sum + startOf(from, row + 1) - startOf(from, row), 0);
  const sparse = isSparse(from) && {
    offsets: new Int32Array(rows.length + 1),
    indices: new Int32Array(entries),
  };
  return pickRows(
    { ...from, ...sparse, rows: rows.length, values: from.values.slice(0, entries) },
    from,
    rows,
  );
}

/** The node of each of the newest `held` rows, once `seen` have come, in the stream's order. */
export function ownersInTurn(held: number, seen: number, nodes: number): Int32Array {
  return sequence(held).map((row) => (seen - held + row) % nodes);
}
