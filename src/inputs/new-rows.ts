// Rows that come after the preprocessing was agreed, which they do not change.

import { cellText, type Frame, placeOf, type ReadOptions } from '../data/frame.js';
import { frameOf, isSource, type Source } from '../data/source.js';
import type { Examples } from '../data/table.js';
import { InputError } from '../errors.js';
import type { Selection } from '../preprocessing/column-profile.js';
import { alignedWith, readOptionsFor, type Schema } from '../preprocessing/for-model.js';
import { fieldNamed } from '../preprocessing/roles.js';
import type { Notice } from '../preprocessing/tables.js';
import { listed, quoted } from '../text.js';
import { examplesOf } from './examples.js';
import { usableRows } from './prepare.js';

export interface NewRows extends Examples {
  /** The file and line of a row, for a message. */
  placeOf(row: number): string;
}

/** Rows that are to be removed may be of a class that the model lacks, since only the test may have had it. */
export async function readNewRows(
  schema: Schema,
  source: Source,
  given: ReadOptions,
  notice: Notice,
  purpose: 'add' | 'remove' = 'add',
): Promise<NewRows> {
  if (!isSource(source)) throw new InputError('The rows must be a path, { x, y } or a frame.');
  const read: Frame = await frameOf(source, readOptionsFor(schema, given));
  const selection = usableRows(alignedWith(schema, read), schema.output.targets, notice);
  const examples = examplesOf(schema, [selection], notice);
  const unknown = purpose === 'add' && firstOfUnknownClass(schema, selection, examples);
  if (unknown) throw unknown.refusal;
  return { ...examples, placeOf: (row) => placeOf(selection.frame, selection.rows[row]) };
}

/** A model has an output for each class that it began with, and can learn no other. */
export function firstOfUnknownClass(
  { output }: Schema,
  { frame, rows }: Selection,
  { targets }: Examples,
): { row: number; refusal: InputError } | undefined {
  const row = targets.values.findIndex((label) => Number.isNaN(label));
  if (row < 0) return undefined;
  const label = cellText(frame, rows[row], fieldNamed(frame, output.targets[0])) ?? '';
  const refusal = new InputError(
    `${placeOf(frame, rows[row])}: the class ${quoted(label)} is not one of ${listed(output.classes ?? [])}, which the model began with. Begin with rows of every class.`,
  );
  return { row, refusal };
}

export function checkNode(node: number, nodes: number): void {
  if (!(Number.isInteger(node) && node >= 0 && node < nodes))
    throw new InputError(`There is no node ${node}: they are numbered from 0 to ${nodes - 1}.`);
}
