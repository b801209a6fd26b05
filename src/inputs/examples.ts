// Rows in the order and the codes of a model.

import { placeIn, shared } from '../arrays.js';
import { copyRows, type Examples, rowsOf, type Table } from '../data/table.js';
import type { Selection } from '../preprocessing/column-profile.js';
import type { Schema } from '../preprocessing/for-model.js';
import { sparseInputs } from '../preprocessing/sparse-inputs.js';
import { inputTable, inputTableInPlace, type Notice, targetTable } from '../preprocessing/tables.js';
import { type SplitSource, selectionsOf, type Use } from './split-source.js';

export function examplesOf(
  { input, output }: Schema,
  selections: readonly Selection[],
  notice: Notice,
): Examples {
  return {
    inputs: input.spans
      ? sparseInputs(input.spans[0], selections, notice)
      : inputTable(input.columns, selections, notice),
    targets: targetTable(output, selections, notice),
  };
}

/** `top` is the number of rows that came before. */
export type ExampleChunk = Examples & { readonly top: number };

/** Each call makes one pass over the rows of that use. */
export type ExamplePasses = Record<Use, () => AsyncIterable<ExampleChunk>>;

/** One pass over the rows of a use. It gives no notice, since the survey has given them all. */
export async function* examplesIn(
  schema: Schema,
  splits: readonly SplitSource[],
  use: Use,
): AsyncIterable<ExampleChunk> {
  let top = 0;
  const quiet: Notice = () => {};
  for (const split of splits) {
    for await (const selection of selectionsOf([split], use)) {
      if (selection.rows.length === 0) continue;
      if (split.source.isHeld || schema.input.spans) yield { ...examplesOf(schema, [selection], quiet), top };
      else {
        const targets = targetTable(schema.output, [selection], quiet);
        // A new table for each chunk would be shared memory, which is not freed until long after.
        yield { inputs: inputTableInPlace(schema.input.columns, selection, quiet, false), targets, top };
      }
      top += selection.rows.length;
    }
  }
}

export function emptyTable(rows: number, columns: number): Table {
  return { rows, columns, values: shared(Float64Array, rows * columns) };
}

/** Dense room for so many rows like these. */
export function roomFor(rows: number, { inputs, targets }: Examples): Examples<Table> {
  return { inputs: emptyTable(rows, inputs.columns), targets: emptyTable(rows, targets.columns) };
}

/** Copies each of the chunk's rows that is among `wanted`, which ascend, to the same place in `sample`. */
export function keepRows(chunk: ExampleChunk, wanted: Int32Array, sample: Examples): void {
  const end = placeIn(wanted, chunk.top + chunk.inputs.rows);
  for (let place = placeIn(wanted, chunk.top); place < end; place++) {
    const row = wanted[place] - chunk.top;
    for (const part of ['inputs', 'targets'] as const)
      copyRows(sample[part], place, rowsOf(chunk[part], row, row + 1));
  }
}
