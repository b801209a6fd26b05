// New rows, brought into line with a model that is already agreed.

import { sequence } from '../arrays.js';
import { type Frame, featureName, madeUpName, type ReadOptions } from '../data/frame.js';
import { frameOf, type Source } from '../data/source.js';
import { InputError } from '../errors.js';
import type { InputLayer, OutputLayer } from '../model/architecture.js';
import { counted } from '../text.js';
import { type JoinedFrame, joinColumns, sparseOf } from './joining.js';
import { withFeatureFields } from './tables.js';

export interface Schema {
  readonly input: Pick<InputLayer, 'columns' | 'spans' | 'key'>;
  readonly output: OutputLayer;
}

/** Has each column read as the kind that the model knows it as. */
export function readOptionsFor({ input, output }: Schema): ReadOptions {
  const named = (kind: string): string[] =>
    input.columns.filter((column) => column.kind === kind).map(({ name }) => name);
  const [text, numbers] = [named('category'), named('number')];
  (output.classes ? text : numbers).push(...output.targets);
  return { text, numbers, onlyNamed: true };
}

/** Reads one source for a model, or several that hold different columns of the same rows. */
export async function readForModel(
  schema: Schema,
  sources: readonly Source[],
  dialect: ReadOptions,
  name?: string,
): Promise<Frame[]> {
  let options = { ...dialect, ...readOptionsFor(schema) };
  if (sources.length > 1) {
    // A name may stand in several files, as columns of different kinds.
    const { columns, key } = schema.input;
    const twins = new Set(columns.map((column) => /^(.*) \(\d+\)$/.exec(column.name)?.[1]));
    const text = [
      ...(options.text ?? []).filter((own) => !twins.has(own)),
      ...(key === undefined ? [] : [key]),
    ];
    options = { ...dialect, text };
  }
  const frames: Frame[] = [];
  for (const source of sources) frames.push(await frameOf(source, options, name));
  return frames;
}

/** The frames side by side, under the names that a linear model knows. */
export function joinedFor(
  schema: Schema,
  frames: readonly Frame[],
  notice?: (text: string) => void,
): JoinedFrame {
  const { columns, spans = [], key } = schema.input;
  const frame = joinColumns(frames, key, schema.output.targets[0], notice);
  const inputs = frame.columns - (frame.targets?.length ?? 0);
  if (columns.length > 0 || frame.bulk.length > 0 || spans.length !== 1 || inputs !== spans[0].count)
    return { ...frame, ...alignedWith(schema, frame) };
  // Plain rows of numbers stand for features.
  const table = sparseOf(frame);
  const shifted = { ...table, indices: table.indices.map((column) => column + spans[0].first) };
  const bulk = [{ table: shifted, rows: sequence(frame.rows), file: 0 }];
  return { ...frame, ...alignedWith(schema, { ...frame, named: true }), bulk };
}

/** Gives the model's names to columns that have none of their own. */
export function alignedWith({ input, output }: Schema, frame: Frame): Frame {
  const names = input.columns.map(({ name }) => name);
  if (frame.features) {
    const first = Number(names[0] !== featureName(0));
    frame = withFeatureFields(frame, first, first + names.length);
  }
  const renamed = new Map(frame.targets?.map((name, i) => [name, output.targets[i] ?? name]));
  const rest = frame.fields.map(({ name }) => name).filter((name) => !renamed.has(name));
  if (!frame.named && !frame.pixels) {
    const wanted = positionalNames(names, frame.targets ? [] : output.targets, rest.length);
    if (!wanted) {
      throw new InputError(
        `${frame.source} has ${counted(rest.length, 'column')} and no header, and the model takes ${names.length}. ` +
          'Name the columns, or give them in the order of training.',
      );
    }
    for (const [i, name] of rest.entries()) renamed.set(name, wanted[i]);
  }
  return {
    ...frame,
    fields: frame.fields.map((field) => ({ ...field, name: renamed.get(field.name) ?? field.name })),
  };
}

/** Just the inputs; or the layout of a training file with no header; or the inputs and then the targets. */
function positionalNames(
  inputs: readonly string[],
  targets: readonly string[],
  count: number,
): readonly string[] | undefined {
  if (count === inputs.length) return inputs;
  const madeUp = Array.from({ length: count }, (_, index) => madeUpName(index));
  const asTrained = new Set(madeUp);
  const fits = (names: readonly string[]): boolean => names.every((name) => asTrained.has(name));
  if (fits(inputs) && (targets.length === 0 || fits(targets))) return madeUp;
  return count === inputs.length + targets.length ? [...inputs, ...targets] : undefined;
}
