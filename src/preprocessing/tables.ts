// From frames, which keep a source's own columns, to tables in the order and the codes of a model.

import { sequence, shared } from '../arrays.js';
import {
  cellText,
  type Field,
  type Frame,
  featureName,
  nameFinder,
  pixelName,
  placeOf,
  valueText,
} from '../data/frame.js';
import { checkColumns, checkSize } from '../data/limits.js';
import { categoryKey, NA, sortKey } from '../data/readers/cells.js';
import { type SparseTable, sideBySide, type Table } from '../data/table.js';
import { InputError } from '../errors.js';
import type { Column, OutputLayer, Range } from '../model/architecture.js';
import { counted, listed, quoted } from '../text.js';
import type { Selection } from './column-profile.js';

/** So many rows stay in the cache while their columns are recoded in turn. */
const CACHED_ROWS = 512;

export type Notice = (text: string) => void;

export const allRows = (frame: Frame): Selection => ({ frame, rows: sequence(frame.rows) });

/** The rows that have every one of the targets. */
export function labelledRows(frame: Frame, targets: readonly string[]): Selection {
  const columns = targets.map(nameFinder(frame.fields.map(({ name }) => name)));
  const rows = sequence(columns.includes(-1) ? 0 : frame.rows);
  const { values, columns: step } = frame;
  let count = 0;
  for (let row = 0; row < rows.length; row++) {
    let gaps = 0;
    for (let i = 0; i < columns.length; i++) gaps += Number(Number.isNaN(values[row * step + columns[i]]));
    if (gaps === 0) rows[count++] = row;
  }
  return { frame, rows: rows.subarray(0, count) };
}

/** The frame with a field for each of its features from `first` up to `end`. Those that a row lacks are 0. */
export function withFeatureFields(frame: Frame, first: number, end: number): Frame {
  if (!frame.features) return frame;
  const { rows, source } = frame;
  checkColumns(source, end - first, 'Use fewer, or a linear model, by --hidden 0, which keeps them sparse');
  checkSize(source, rows, rows * (end - first));
  const fields = Array.from(
    { length: end - first },
    (_, i): Field => ({ name: featureName(first + i), kind: 'number' }),
  );
  const table = sideBySide(rows, [densified(frame.features, first, end), frame]);
  return {
    ...frame,
    features: undefined,
    fields: [...fields, ...frame.fields],
    columns: table.columns,
    values: table.values,
  };
}

function densified({ rows, offsets, indices, values }: SparseTable, first: number, end: number): Table {
  const columns = end - first;
  const dense = new Float64Array(rows * columns);
  for (let row = 0; row < rows; row++) {
    for (let k = offsets[row]; k < offsets[row + 1]; k++) {
      if (indices[k] >= first && indices[k] < end) dense[row * columns + indices[k] - first] = values[k];
    }
  }
  return { rows, columns, values: dense };
}

export function pixelColumns({ columns }: Table): Column[] {
  return Array.from({ length: columns }, (_, i) => ({ name: pixelName(i), kind: 'number', fill: 0 }));
}

/** The selections' rows, end to end. A category that the model does not know becomes a gap. */
export function inputTable(
  columns: readonly Column[],
  selections: readonly Selection[],
  notice: Notice,
): Table {
  const rows = selections.reduce((sum, selection) => sum + selection.rows.length, 0);
  const areBytes = selections.every(({ frame }) => frame.pixels?.values instanceof Uint8Array);
  const length = rows * columns.length;
  const table = {
    rows,
    columns: columns.length,
    values: areBytes ? shared(Uint8Array, length) : shared(Float64Array, length),
  };
  let top = 0;
  for (const selection of selections) {
    const room = table.values.subarray(top * columns.length);
    if (selection.frame.pixels) copyPixels(columns.length, selection, room);
    else copyFields(columns, selection, room, notice);
    top += selection.rows.length;
  }
  return table;
}

/** The same as `inputTable`, for rows in file order, but written over a CSV's frame, which is then of no more use. */
export function inputTableInPlace(
  columns: readonly Column[],
  selection: Selection,
  notice: Notice,
  isForWorkers = true,
): Table {
  const { frame, rows } = selection;
  if (!frame.lines || (isForWorkers && !(frame.values.buffer instanceof SharedArrayBuffer)))
    return inputTable(columns, [selection], notice);
  const values = frame.values.subarray(0, rows.length * columns.length);
  copyFields(columns, selection, values, notice);
  return { rows: rows.length, columns: columns.length, values };
}

/** For classes, each row's class number, or NaN for a class that the model does not know. */
export function targetTable(
  { targets, classes }: OutputLayer,
  selections: readonly Selection[],
  notice: Notice,
): Table {
  const columns = targets.map(
    (name): Column =>
      classes ? { name, kind: 'category', categories: classes } : { name, kind: 'number', fill: 0 },
  );
  return inputTable(
    columns,
    selections.map(({ frame, rows }) => ({ frame: { ...frame, pixels: undefined }, rows })),
    notice,
  );
}

/** Why labelled rows cannot be scored. */
export function noKnownClass({ source }: Frame, { classes = [] }: OutputLayer): string {
  return `${source} has none of the model's classes, which are ${listed(classes)}. Write its labels the same way.`;
}

function copyPixels(width: number, { frame, rows }: Selection, out: Table['values']): void {
  const { columns, values } = frame.pixels as Table;
  if (columns !== width) {
    throw new InputError(
      `${frame.source} has images of ${counted(columns, 'pixel')}, and the model takes ${counted(width, 'input')}.`,
    );
  }
  for (let i = 0; i < rows.length; i++)
    out.set(values.subarray(rows[i] * width, (rows[i] + 1) * width), i * width);
}

function copyFields(
  columns: readonly Column[],
  selection: Selection,
  out: Table['values'],
  notice: Notice,
): void {
  const { frame, rows } = selection;
  const sources = columns.map(({ name }) => name).map(nameFinder(frame.fields.map(({ name }) => name)));
  const absent = columns.filter((_, i) => sources[i] < 0).map(({ name }) => name);
  if (absent.length > 0)
    throw new InputError(`${frame.source} lacks ${listed(absent)}, which the model needs.`);
  for (const [i, { kind }] of columns.entries())
    if (kind !== 'category') requireNumbers(selection, sources[i]);
  const recoders = columns.map((column, i) =>
    column.kind === 'category' ? recoderFor(column.categories, frame.fields[sources[i]]) : undefined,
  );
  const ranges = columns.map((column) => (column.kind === 'number' ? column.range : undefined));
  const order = Int32Array.from(sources);
  const width = columns.length;
  for (let top = 0; top < rows.length; top += CACHED_ROWS) {
    const block = rows.subarray(top, top + CACHED_ROWS);
    const cells = out.subarray(top * width, (top + block.length) * width);
    gather(frame, block, order, cells);
    for (let i = 0; i < width; i++) recoders[i]?.recode(cells.subarray(i), width);
    for (const [i, range] of ranges.entries()) if (range) clip(cells.subarray(i), width, range);
  }
  for (const [i, { name }] of columns.entries()) {
    const unseen = recoders[i]?.unseen ?? [];
    if (unseen.length > 0)
      notice(`${frame.source}: the model does not know ${listed(unseen, 5)} for ${quoted(name)}.`);
  }
}

/** Brings every `step`th cell within the range. A gap stays a gap. */
function clip(cells: Table['values'], step: number, [least, most]: Range): void {
  for (let at = 0; at < cells.length; at += step) cells[at] = Math.min(most, Math.max(least, cells[at]));
}

/** `out` may be the table's own values. */
function gather(
  { values, columns }: Table,
  rows: Int32Array,
  sources: Int32Array,
  out: Table['values'],
): void {
  // Columns that change their order would overwrite one another.
  const row = sources.some((source, i) => source < i) ? new Float64Array(columns) : undefined;
  const from = row ?? values;
  for (let i = 0, to = 0; i < rows.length; i++) {
    const start = rows[i] * columns;
    row?.set(values.subarray(start, start + columns));
    const first = row ? 0 : start;
    for (let column = 0; column < sources.length; column++) out[to++] = from[first + sources[column]];
  }
}

interface Recoder {
  /** Turns every `step`th cell from the field's value into a place among the categories. */
  recode(cells: Table['values'], step: number): void;
  /** The texts that have had no such place. */
  readonly unseen: readonly string[];
}

function recoderFor(categories: readonly string[], field: Field): Recoder {
  // A model of format 1 may hold two categories with one key, so the closer spelling comes first.
  const [close, known] = [sortKey, categoryKey].map(
    (keyOf) => new Map(categories.map((category, code) => [keyOf(category), code])),
  );
  const gap = field.gapsAreNA && categories.includes(NA) ? categories.indexOf(NA) : Number.NaN;
  const codes = new Map<number, number>();
  const unseen: string[] = [];
  const codeOf = (value: number): number => {
    if (!codes.has(value)) {
      const text = valueText(field, value);
      const code = close.get(sortKey(text)) ?? known.get(categoryKey(text));
      if (code === undefined && text !== NA) unseen.push(text);
      codes.set(value, code ?? Number.NaN);
    }
    return codes.get(value) as number;
  };
  // Texts are numbered from 0, so an array finds them sooner than the map.
  const ofText = new Float64Array(field.kind === 'text' ? field.texts.length : 0).fill(-1);
  const recode: Recoder['recode'] = (cells, step) => {
    for (let at = 0; at < cells.length; at += step) {
      const value = cells[at];
      if (Number.isNaN(value)) cells[at] = gap;
      else if (ofText.length === 0) cells[at] = codeOf(value);
      else {
        if (ofText[value] < 0) ofText[value] = codeOf(value);
        cells[at] = ofText[value];
      }
    }
  };
  return { recode, unseen };
}

function requireNumbers({ frame, rows }: Selection, source: number): void {
  const { name, kind } = frame.fields[source];
  if (kind === 'number' || rows.length === 0) return;
  const cell = cellText(frame, rows[0], source);
  throw new InputError(
    `${placeOf(frame, rows[0])}: ${quoted(name)} is ${cell ? quoted(cell) : 'not a number'}, where the model needs numbers.`,
  );
}
