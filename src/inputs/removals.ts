import { sequence } from '../arrays.js';
import { arraysOf, type Examples, isSparse, rowsOf, startOf } from '../data/table.js';
import { InputError } from '../errors.js';
import type { NewRows } from './new-rows.js';
import type { RowEdit, RowStore } from './row-store.js';
import { NO_OWNER, type Sites } from './sites.js';

/** The rows that a network has: on its nodes, and held out. */
export interface Holdings {
  readonly store: RowStore;
  readonly test?: Examples;
  readonly sites?: Sites;
}

export interface Removals {
  readonly edits: RowEdit[];
  readonly testRows: number[];
}

/** What takes `rows` from a node, or from wherever they are. Refuses a row that is not there. */
export function removalsOf(holdings: Holdings, rows: NewRows, node?: number): Removals {
  // Another site may have some rows of the same values, which a whole file must leave alone.
  for (const site of node === undefined ? likelySites(holdings, rows) : []) {
    const { missing, ...whole } = match(holdings, rows, site);
    if (missing === undefined) return whole;
  }
  const { missing, ...removals } = match(holdings, rows, node);
  if (missing === undefined) return removals;
  const row = {
    inputs: rowsOf(rows.inputs, missing, missing + 1),
    targets: rowsOf(rows.targets, missing, missing + 1),
  };
  const { edits, testRows } = match(holdings, row);
  const holder = edits[0]?.node ?? holdings.sites?.testOwner[testRows[0]] ?? NO_OWNER;
  const cause =
    edits.length + testRows.length === 0
      ? 'no node holds this row'
      : node === undefined || holder === node || holder < 0
        ? 'this row is given more often than it is held'
        : `this row is on node ${holder}, not node ${node}`;
  throw new InputError(`${rows.placeOf(missing)}: ${cause}. Nothing was changed.`);
}

/** The sites of which these may be all the rows. */
function likelySites({ store, sites }: Holdings, rows: Examples): number[] {
  if (!sites) return [];
  const { train } = store;
  const keys = new Set(Array.from(sequence(rows.inputs.rows), (row) => fingerprint(rows, row)));
  const sizes = sequence(store.nodes).map((node) => store.rowsOf(node).length);
  for (const owner of sites.testOwner) if (owner >= 0) sizes[owner]++;
  return [...sizes.keys()].filter(
    (node) =>
      sizes[node] === rows.inputs.rows &&
      store.rowsOf(node).every((held) => keys.has(fingerprint(train, held))),
  );
}

/** Training rows are matched first. A test row that is no site's may stand for any node's. */
function match(
  { store, test, sites }: Holdings,
  rows: Examples,
  only?: number,
): Removals & { missing?: number } {
  const wanted = new Map<number, number[]>();
  for (let row = 0; row < rows.inputs.rows; row++) {
    const key = fingerprint(rows, row);
    if (!wanted.get(key)?.push(row)) wanted.set(key, [row]);
  }
  let left = rows.inputs.rows;
  const takes = (table: Examples, held: number): boolean => {
    const alike = wanted.get(fingerprint(table, held)) ?? [];
    const index = alike.findIndex((row) => areSame(table, held, rows, row));
    if (index >= 0) left -= alike.splice(index, 1).length;
    return index >= 0;
  };
  const { train } = store;
  const edits: RowEdit[] = [];
  for (const node of only === undefined ? sequence(store.nodes) : [only]) {
    const removed: number[] = [];
    for (const [place, held] of store.rowsOf(node).entries()) if (takes(train, held)) removed.push(place);
    if (removed.length > 0) edits.push({ node, removed });
  }
  const testRows: number[] = [];
  for (let row = 0; test && left > 0 && row < test.inputs.rows; row++) {
    const owner = sites?.testOwner[row] ?? NO_OWNER;
    if ((only === undefined || owner < 0 || owner === only) && takes(test, row)) testRows.push(row);
  }
  const unmatched = Int32Array.from([...wanted.values()].flat()).sort();
  return { edits, testRows, missing: unmatched.at(0) };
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
