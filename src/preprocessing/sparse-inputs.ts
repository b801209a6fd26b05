import { sequence, shared } from '../arrays.js';
import { featureName, placeOf } from '../data/frame.js';
import type { SparseTable } from '../data/table.js';
import { InputError } from '../errors.js';
import type { Span } from '../model/architecture.js';
import type { Selection } from './column-profile.js';
import { isTooLarge, tooLargeToSquare } from './overflow.js';
import type { Notice } from './tables.js';

/** The selections' LIBSVM features as a linear model's inputs: numbered from 0, in ascending order, with no zeros. */
export function sparseInputs(
  { first, count }: Span,
  selections: readonly Selection[],
  notice: Notice,
): SparseTable {
  let [rows, room] = [0, 0];
  for (const { frame, rows: own } of selections) {
    if (!frame.features)
      throw new InputError(
        `${frame.source} is not in LIBSVM's format, as the training rows were. Give it in that format.`,
      );
    const { offsets } = frame.features;
    rows += own.length;
    for (const row of own) room += offsets[row + 1] - offsets[row];
  }
  const [offsets, indices, values] = [
    shared(Int32Array, rows + 1),
    shared(Int32Array, room),
    shared(Float64Array, room),
  ];
  let [place, end] = [0, 0];
  for (const { frame, rows: own } of selections) {
    const from = frame.features as SparseTable;
    let hasOthers = false;
    for (const row of own) {
      let ascends = true;
      for (let k = from.offsets[row]; k < from.offsets[row + 1]; k++) {
        const [index, value] = [from.indices[k] - first, from.values[k]];
        if (isTooLarge(value)) throw tooLargeToSquare(placeOf(frame, row), featureName(first + index), value);
        if (value === 0) continue;
        if (index < 0 || index >= count) hasOthers = true;
        else {
          ascends &&= end === offsets[place] || index > indices[end - 1];
          indices[end] = index;
          values[end++] = value;
        }
      }
      if (!ascends) sortRow(indices.subarray(offsets[place], end), values.subarray(offsets[place], end));
      offsets[++place] = end;
    }
    if (hasOthers)
      notice(
        `${frame.source}: the model has features ${first} to ${first + count - 1}, and others are left out.`,
      );
  }
  return {
    rows,
    columns: count,
    offsets,
    indices: indices.subarray(0, end),
    values: values.subarray(0, end),
  };
}

function sortRow(indices: Int32Array, values: Float64Array): void {
  const order = sequence(indices.length).sort((a, b) => indices[a] - indices[b]);
  values.set(Float64Array.from(order, (k) => values[k]));
  indices.sort();
}
