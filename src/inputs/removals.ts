import { sequence } from '../arrays.js';
import { arraysOf, type Examples, isSparse, rowsOf, startOf } from '../data/table.js';
import { InputError } from '../errors.js';
import type { NewRows } from './new-rows.js';
import type { RowEdit, RowStore } from './row-store.js';

/** The edits that take `rows` from a node, or from whichever nodes hold them. Refuses a row that is not there. */
export function removalsOf(store: RowStore, rows: NewRows, node?: number): RowEdit[] {
  const { edits, missing } = match(store, rows, node === undefined ? sequence(store.nodes) : [node]);
  if (missing === undefined) return edits;
  const row = {
    inputs: rowsOf(rows.inputs, missing, missing + 1),
    targets: rowsOf(rows.targets, missing, missing + 1),
  };
  const [holder] = match(store, row, sequence(store.nodes)).edits;
  const cause = !holder
    ? 'no node holds this row'
    : node === undefined || holder.node === node
      ? 'this row is given more often than it is held'
      : `this row is on node ${holder.node}, not node ${node}`;
  throw new InputError(`${rows.placeOf(missing)}: ${cause}. Nothing was changed.`);
}

function match(
  store: RowStore,
  rows: Examples,
  nodes: Iterable<number>,
): { edits: RowEdit[]; missing?: number } {
  const wanted = new Map<number, number[]>();
  for (let row = 0; row < rows.inputs.rows; row++) {
    const key = fingerprint(rows, row);
    if (!wanted.get(key)?.push(row)) wanted.set(key, [row]);
  }
  const { train } = store;
  const edits: RowEdit[] = [];
  for (const node of nodes) {
    const removed: number[] = [];
    store.rowsOf(node).forEach((held, place) => {
      const alike = wanted.get(fingerprint(train, held)) ?? [];
      const index = alike.findIndex((row) => areSame(train, held, rows, row));
      if (index < 0) return;
      alike.splice(index, 1);
      removed.push(place);
    });
    if (removed.length > 0) edits.push({ node, removed });
  }
  const unmatched = Int32Array.from([...wanted.values()].flat()).sort();
  return { edits, missing: unmatched.at(0) };
}

/** Hashes a row: equal rows get the same number, and others seldom do. */
function fingerprint({ inputs, targets }: Examples, row: number): number {
  const [start, end] = [startOf(inputs, row), startOf(inputs, row + 1)];
  const indices = isSparse(inputs) ? inputs.indices : undefined;
  let sum = targets.values[row * targets.columns];
  for (let k = start; k < end; k++)
    sum += (inputs.values[k] || 0) / ((indices ? indices[k] : k - start) + Math.PI);
  return sum;
}

function areSame(a: Examples, rowOfA: number, b: Examples, rowOfB: number): boolean {
  const others = [...arraysOf(b.inputs, rowOfB), ...arraysOf(b.targets, rowOfB)];
  return [...arraysOf(a.inputs, rowOfA), ...arraysOf(a.targets, rowOfA)].every((own, part) => {
    const other = others[part];
    return (
      own.length === other.length &&
      own.every((value, i) => value === other[i] || (Number.isNaN(value) && Number.isNaN(other[i])))
    );
  });
}
