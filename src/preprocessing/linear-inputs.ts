// Rows as a linear model takes them: scaled, and with their zeros left out.

import { type LabelledRows, RowBuilder } from '../data/labelled-rows.js';
import { InputError } from '../errors.js';
import { type InputLayer, inputCount, type Span } from '../model/architecture.js';
import { counted } from '../text.js';
import type { Bulk, JoinedFrame } from './joining.js';
import { inputTable } from './tables.js';

/** Finds which features there are, and each one's largest size. They are not centred, which would fill in their zeros. */
export function scaleBulk(
  { table, rows: rowOf }: Bulk,
  rows: Int32Array,
): { span: Span; scale: Float64Array } {
  const { offsets, indices, values } = table;
  const first = indices.includes(0) ? 0 : 1;
  const reach = new Float64Array(Math.max(0, table.columns - first));
  for (const row of rows) {
    for (let k = offsets[rowOf[row]]; k < offsets[rowOf[row] + 1]; k++)
      reach[indices[k] - first] = Math.max(reach[indices[k] - first], Math.abs(values[k]));
  }
  return { span: { first, count: reach.length }, scale: reach.map((size) => size || 1) };
}

/** The given rows, with a last input of 1 if `constant`. */
export function linearInputs(
  { columns, spans = [], shift, scale }: InputLayer,
  { frame, rows }: { frame: JoinedFrame; rows: Int32Array },
  options: { constant?: boolean; labels?: ArrayLike<number>; notice(text: string): void },
): LabelledRows {
  if (frame.bulk.length !== spans.length) {
    throw new InputError(
      `The model takes ${counted(spans.length, 'file')} of LIBSVM rows or images, and ${frame.source} makes ${frame.bulk.length}. ` +
        'Give files of the same kinds as in training, in the same order.',
    );
  }
  const { values } = inputTable(columns, [{ frame, rows }], options.notice);
  const firstInBulk = inputCount(columns);
  const builder = new RowBuilder();
  for (let i = 0, cell = 0; i < rows.length; i++) {
    let input = 0;
    for (const column of columns) {
      const value = values[cell++];
      if (column.kind === 'number') {
        builder.add(input, ((Number.isNaN(value) ? column.fill : value) - shift[input]) / scale[input]);
        input++;
      } else {
        if (!Number.isNaN(value)) builder.add(input + value, 1);
        input += column.categories.length;
      }
    }
    for (let part = 0, start = firstInBulk; part < spans.length; start += spans[part++].count)
      addBulk(builder, frame.bulk[part], rows[i], spans[part], start, scale);
    if (options.constant) builder.add(scale.length, 1);
    builder.endRow(options.labels?.[i] ?? 0);
  }
  return builder.first(rows.length, scale.length + Number(options.constant ?? false));
}

/** A feature that training never saw has no weight, and is left out. */
function addBulk(
  builder: RowBuilder,
  { table, rows }: Bulk,
  row: number,
  { first, count }: Span,
  start: number,
  scale: Float64Array,
): void {
  for (let k = table.offsets[rows[row]]; k < table.offsets[rows[row] + 1]; k++) {
    const place = table.indices[k] - first;
    if (place >= 0 && place < count) builder.add(start + place, table.values[k] / scale[start + place]);
  }
}
