// Files that hold different columns of the same rows, as one frame.

import { sequence, shared } from '../arrays.js';
import {
  cellText,
  type Field,
  type Frame,
  hasValues,
  nameKey,
  placeOf,
  requireField,
} from '../data/frame.js';
import { categoryKey } from '../data/readers/cells.js';
import type { SparseTable, Table } from '../data/table.js';
import { InputError } from '../errors.js';
import { counted, grouped, quoted } from '../text.js';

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
}

interface Part {
  readonly frame: Frame;
  /** Its row for each row of the first file. */
  readonly rows: Int32Array;
}

/**
 * Matches rows by `key`, or else by their order. The key and the target appear once; another name that an
 * earlier file has used gets its file's number after it.
 */
export function joinColumns(frames: readonly Frame[], key?: string, target?: string): JoinedFrame {
  const [first] = frames;
  const match = key !== undefined && frames.length > 1 ? matcherByKey(first, key) : matcherByOrder(first);
  const parts = frames.map((frame, file) => ({
    frame,
    rows: file === 0 ? sequence(frame.rows) : match(frame),
  }));
  const bulk = parts.flatMap(({ frame, rows }, file) => {
    const table = frame.features ?? (frame.pixels && sparseOf(frame.pixels));
    return table ? [{ table, rows, file }] : [];
  });
  const plain = { ...first, features: undefined, pixels: undefined, bulk };
  if (frames.length === 1) return { ...plain, fileOf: first.fields.map(() => 0) };

  const targets = frames.find((frame) => frame.targets)?.targets;
  const columns = distinctColumns(parts, key, target ?? targets?.[0]);
  const values = shared(Float64Array, first.rows * columns.length);
  columns.forEach(({ file, column }, to) => {
    const { frame, rows } = parts[file];
    for (let i = 0; i < rows.length; i++)
      values[i * columns.length + to] = frame.values[rows[i] * frame.columns + column];
  });
  return {
    ...plain,
    source: frames.map(({ source }) => source).join(' with '),
    named: true,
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

/** Finds a file's row for each row of the first. */
type Matcher = (frame: Frame) => Int32Array;

function matcherByOrder(first: Frame): Matcher {
  return (frame) => {
    if (frame.rows === first.rows) return sequence(frame.rows);
    throw new InputError(
      `${first.source} has ${counted(first.rows, 'row')} and ${frame.source} has ${grouped(frame.rows)}. Rows are matched ` +
        'by their order: give every file the same rows, or match them with --key.',
    );
  };
}

function matcherByKey(first: Frame, key: string): Matcher {
  const wanted = rowsByKey(first, key);
  return (frame) => {
    const held = rowsByKey(frame, key);
    requireKeys(first, wanted, frame, held, key);
    requireKeys(frame, held, first, wanted, key);
    return Int32Array.from(wanted.keys(), (value) => held.get(value) as number);
  };
}

function rowsByKey(frame: Frame, key: string): Map<string, number> {
  const column = requireField(frame, key, '--key');
  const rows = new Map<string, number>();
  for (let row = 0; row < frame.rows; row++) {
    const text = cellText(frame, row, column);
    if (text === undefined)
      throw new InputError(`${placeOf(frame, row)}: the key ${quoted(key)} is missing. Fill it in.`);
    if (rows.set(categoryKey(text), row).size <= row)
      throw new InputError(
        `${placeOf(frame, row)}: the key ${quoted(text)} is there twice. Give each row its own.`,
      );
  }
  return rows;
}

function requireKeys(
  owner: Frame,
  keys: Map<string, number>,
  other: Frame,
  known: Map<string, number>,
  key: string,
): void {
  for (const [value, row] of keys) {
    if (known.has(value)) continue;
    const text = cellText(owner, row, requireField(owner, key, '--key')) as string;
    throw new InputError(
      `${other.source} has no row with the key ${quoted(text)}, which ${placeOf(owner, row)} has. Give every file the same keys.`,
    );
  }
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
