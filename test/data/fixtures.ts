import { fileURLToPath } from 'node:url';
import { cellsOf } from '../support/tables.js';

/** A table that `make.py`, in the same folder, wrote. */
export const fixture = (name) => fileURLToPath(new URL(`../fixtures/tables/${name}`, import.meta.url));

/** What two formats of one table must agree on. Each writer has its own case for true and false. */
export const contentOf = (frame) => ({
  named: frame.named,
  fields: frame.fields.map(({ name, kind }) => ({ name, kind })),
  values: [...frame.values],
  cells: cellsOf(frame).map((cells) =>
    cells.map((cell) => (/^(true|false)$/i.test(cell) ? cell.toLowerCase() : cell)),
  ),
});
