// The columns, classes and scaling of a model, from a schema and not from the rows.

import { sequence } from '../arrays.js';
import { type Frame, nameFinder } from '../data/frame.js';
import { InputError } from '../errors.js';
import {
  type Column,
  type InputLayer,
  type OutputLayer,
  unscaledOutput,
  widthOf,
} from '../model/architecture.js';
import { listed, quoted } from '../text.js';
import { mergeCategories } from './column-profile.js';
import { fieldNamed, type Roles } from './roles.js';
import type { PublicColumn, PublicSchema } from './schema.js';
import { allRows, type Notice, pixelColumns, targetTable } from './tables.js';
import type { Task } from './task.js';

/** LIBSVM's features are seldom more than 1, and about this share of them is not 0. */
const USUAL_DENSITY = 0.1;

/** Images need no schema, if their classes are these. */
export function digitSchema({ targets }: Roles): PublicSchema {
  return { columns: [{ name: targets[0], categories: [...sequence(10)] }] };
}

/** The inputs that the schema lists, in its order. Pixels and LIBSVM's features need not be listed. */
export function publicColumns(
  { columns }: PublicSchema,
  { head, features }: { head: Frame; features: readonly string[] },
  { targets, inputs }: Roles,
  unused: readonly string[],
  notice: Notice,
): Column[] {
  if (head.pixels) return pixelColumns(head.pixels);
  const isUnused = nameFinder([...targets, ...unused]);
  const listedOnes = columns.filter(({ name }) => isUnused(name) < 0);
  const isListed = nameFinder([...listedOnes.map(({ name }) => name), ...features]);
  const leftOut = inputs.filter((name) => isListed(name) < 0);
  if (leftOut.length > 0) notice(`Left out, as not in the schema: ${listed(leftOut)}.`);
  if (listedOnes.length + features.length === 0)
    throw new InputError('The schema has no column to learn from, besides the target. List them.');
  return [...features.map((name) => ({ name })), ...listedOnes].map(
    ({ name, min, max, categories }: PublicColumn): Column =>
      categories
        ? { name, kind: 'category', categories: mergeCategories(categories.map(String)) }
        : { name, kind: 'number', fill: 0, ...(min != null && max != null && { range: [min, max] }) },
  );
}

/** A target that lists categories is a class. One that has a range is scaled to lie within ±1. */
export function publicOutput({ columns }: PublicSchema, { targets }: Roles, task: Task): OutputLayer {
  const find = nameFinder(columns.map(({ name }) => name));
  const absent = targets.filter((name) => find(name) < 0);
  if (absent.length > 0)
    throw new InputError(
      `The schema lacks the target ${listed(absent)}. List its categories, or its min and max.`,
    );
  const entries = targets.map((name) => columns[find(name)]);
  const { name, categories } = entries.find((entry) => entry.categories) ?? entries[0];
  if (task === (categories ? 'regression' : 'classification') || (categories && targets.length > 1))
    throw new InputError(
      `The schema makes ${quoted(name)} ${categories ? 'a class' : 'a quantity'}, which does not fit --task or --target. Make them agree.`,
    );
  if (!categories) {
    const [shift, scale] = [1, -1].map((sign) =>
      Float64Array.from(entries, ({ min, max }) => ((max ?? 1) + sign * (min ?? -1)) / 2),
    );
    return { targets, shift, scale };
  }
  const classes = mergeCategories(categories.map(String));
  if (classes.length < 2)
    throw new InputError(`The schema gives ${quoted(name)} one class. List at least two.`);
  const labelType = (['number', 'boolean'] as const).find((type) =>
    categories.every((label) => typeof label === type),
  );
  return { ...unscaledOutput(targets, classes), labelType: labelType ?? 'string' };
}

/** Refuses numbers that have no range, where nothing else may scale them. */
export function requireRanges({ columns }: PublicSchema, used: readonly string[]): void {
  const isUsed = nameFinder(used);
  const open = columns.filter(({ name, min, categories }) => isUsed(name) >= 0 && !categories && min == null);
  if (open.length > 0)
    throw new InputError(
      `--epsilon needs a min and a max for ${listed(open.map(({ name }) => name))}. Add them to the schema, from what is public.`,
    );
}

/** The frame with each row read by itself, and with gaps for the classes that the schema lacks, which leaves those rows out. */
export function withinSchema(given: Frame, output: OutputLayer, notice: Notice): Frame {
  // Otherwise NA would be a category only if no other row had an empty cell, and one row's 01 would respell every 1.
  const frame = {
    ...given,
    fields: given.fields.map((field) => ({ ...field, gapsAreNA: true, spellings: undefined })),
  };
  if (!output.classes) return frame;
  const column = fieldNamed(frame, output.targets[0]);
  const labels = targetTable(output, [allRows(frame)], () => {}).values;
  const cellOf = (row: number): number => row * frame.columns + column;
  const unknown = sequence(frame.rows).filter(
    (row) => Number.isNaN(labels[row]) && !Number.isNaN(frame.values[cellOf(row)]),
  );
  if (unknown.length === 0) return frame;
  notice(
    `${frame.source} has other classes than ${listed(output.classes)}. Their rows count as having none; a --schema can list them.`,
  );
  const values = Float64Array.from(frame.values);
  for (const row of unknown) values[cellOf(row)] = Number.NaN;
  return { ...frame, values };
}

/** The size of the brightest pixel, as far as the format or the schema tells it. */
export function publicBrightest({ pixels }: Frame, columns: readonly Column[]): number | undefined {
  if (pixels?.values instanceof Uint8Array) return 255;
  const ends = columns.flatMap((column) => (column.kind === 'number' && column.range) || []);
  return ends.length > 0 ? ends.reduce((most, end) => Math.max(most, Math.abs(end)), 0) : undefined;
}

/**
 * Standardises each number as if it were spread evenly over its range, and fills its gaps with the middle. Pixels share
 * one scale, `brightest`. `energy` is about the mean of ‖x‖² afterwards.
 */
export function scaleByRanges(
  columns: readonly Column[],
  brightest?: number,
): { input: InputLayer; energy: number } {
  const [shift, scale]: number[][] = [[], []];
  let energy = 0;
  const filled = columns.map((column): Column => {
    const range = column.kind === 'number' && !brightest ? column.range : undefined;
    const middle = range ? (range[0] + range[1]) / 2 : 0;
    for (let input = 0; input < widthOf(column); input++) {
      shift.push(middle);
      scale.push(range ? (range[1] - range[0]) / Math.sqrt(12) : (brightest ?? 1));
    }
    energy += range || column.kind === 'category' ? 1 : USUAL_DENSITY;
    return column.kind === 'number' ? { ...column, fill: middle } : column;
  });
  return {
    input: { columns: filled, shift: Float64Array.from(shift), scale: Float64Array.from(scale) },
    energy,
  };
}
