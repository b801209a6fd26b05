// Files that hold different columns of the same rows, as one frame.

import { shared } from '../arrays.js';
import { cellText, type Field, type Frame, hasValues, nameKey, placeOf } from '../data/frame.js';
import { categoryKey } from '../data/readers/cells.js';
import type { SparseTable, Table } from '../data/table.js';
import { InputError } from '../errors.js';
import { quoted } from '../text.js';
import { matchByKey, matchByOrder } from './row-matching.js';
import type { Notice } from './tables.js';

/** Inputs that come in bulk, and the row of them that belongs to each row of the frame. */
export interface Bulk {
  readonly table: SparseTable;
  readonly rows: Int32Array;
  readonly file: number;
}

export interface JoinedFrame extends Frame {
  /** The file that each field came from. */
  readonly fileOf: readonly number[];
  readonly bulk: readonly Bulk[];
  /** Whether rows of the first file were left out, because another file lacks their keys. */
  readonly isPartial?: boolean;
}

interface Part {
  readonly frame: Frame;
  /** The frame's row for each joined row. */
  readonly rows: Int32Array;
}

/**
 * Matches rows by `key`, keeping those that every file has, or else by their order. The key and the target appear
 * once; another name that an earlier file has used gets its file's number after it.
 */
export function joinColumns(
  frames: readonly Frame[],
  key?: string,
  target?: string,
  notice: Notice = () => {},
): JoinedFrame {
  const [first] = frames;
  const targets = frames.find((frame) => frame.targets)?.targets;
  const label = target ?? targets?.[0];
  const matches =
    key !== undefined && frames.length > 1
      ? matchByKey(frames, key, notice)
      : matchByOrder(frames, label, notice);
  const parts = frames.map((frame, file) => ({ frame, rows: matches[file] }));
  const bulk = parts.flatMap(({ frame, rows }, file) => {
    const table = frame.features ?? (frame.pixels && sparseOf(frame.pixels));
    return table ? [{ table, rows, file }] : [];
  });
  const plain = { ...first, features: undefined, pixels: undefined, bulk };
  if (frames.length === 1) return { ...plain, fileOf: first.fields.map(() => 0) };

  const [kept] = matches;
  const columns = distinctColumns(parts, key, label);
  const values = shared(Float64Array, kept.length * columns.length);
  columns.forEach(({ file, column }, to) => {
    const { frame, rows } = parts[file];
    for (let i = 0; i < rows.length; i++)
      values[i * columns.length + to] = frame.values[rows[i] * frame.columns + column];
  });
  return {
    ...plain,
    source: frames.map(({ source }) => source).join(' with '),
    named: true,
    rows: kept.length,
    lines: first.lines && kept.map((row) => (first.lines as Int32Array)[row]),
    isPartial: kept.length < first.rows,
    targets,
    fields: columns.map(({ field }) => field),
    fileOf: columns.map(({ file }) => file),
    cellTypes:
      first.cellTypes && columns.map(({ file, column }) => frames[file].cellTypes?.[column] ?? 'string'),
    columns: columns.length,
    values,
  };
}

function distinctColumns(
  parts: readonly Part[],
  key?: string,
  target?: string,
): { file: number; column: number; field: Field }[] {
  const kept = new Map<string, { file: number; column: number; field: Field }>();
  parts.forEach((part, file) => {
    part.frame.fields.forEach((field, column) => {
      const name = nameKey(field.name);
      const earlier = kept.get(name);
      if (target !== undefined && name === nameKey(target) && earlier) {
        if (!hasValues(parts[earlier.file].frame, earlier.column)) kept.set(name, { file, column, field });
        else requireSameLabels(parts[earlier.file], earlier.column, part, column);
      } else if (!earlier) kept.set(name, { file, column, field });
      else if (key === undefined || name !== nameKey(key)) {
        const renamed = `${field.name} (${file + 1})`;
        kept.set(nameKey(renamed), { file, column, field: { ...field, name: renamed } });
      }
    });
  });
  return [...kept.values()];
}

function requireSameLabels(a: Part, aColumn: number, b: Part, bColumn: number): void {
  a.rows.forEach((row, i) => {
    const [one, other] = [cellText(a.frame, row, aColumn), cellText(b.frame, b.rows[i], bColumn)];
    if (one === other || one === undefined || other === undefined || categoryKey(one) === categoryKey(other))
      return;
    throw new InputError(
      `${placeOf(a.frame, row)} has the label ${quoted(one)}, but ${placeOf(b.frame, b.rows[i])} has ${quoted(other)}. ` +
        'Correct it, or match the rows with --key.',
    );
  });
}

export function sparseOf({ rows, columns, values }: Table): SparseTable {
  const count = (values as Float64Array).reduce((sum, value) => sum + Number(Boolean(value)), 0);
  const [offsets, indices, kept] = [new Int32Array(rows + 1), new Int32Array(count), new Float64Array(count)];
  for (let row = 0, at = 0; row < rows; offsets[++row] = at) {
    for (let column = 0; column < columns; column++) {
      if (!values[row * columns + column]) continue;
      indices[at] = column;
      kept[at++] = values[row * columns + column];
    }
  }
  return { rows, columns, offsets, indices, values: kept };
}
