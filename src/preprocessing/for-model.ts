// New rows, brought into line with a model that is already agreed.

import { sequence } from '../arrays.js';
import {
  type Dialect,
  type Frame,
  featureName,
  isMadeUp,
  madeUpName,
  type ReadOptions,
} from '../data/frame.js';
import { MissingCodes } from '../data/readers/cells.js';
import { frameOf, type Source } from '../data/source.js';
import { withGaps } from '../data/table.js';
import { InputError } from '../errors.js';
import type { InputLayer, OutputLayer } from '../model/architecture.js';
import { counted, listed } from '../text.js';
import { type JoinedFrame, joinColumns, sparseOf } from './joining.js';
import { withFeatureFields } from './tables.js';

export interface Schema {
  readonly input: Pick<InputLayer, 'columns' | 'spans' | 'key' | 'dialect'>;
  readonly output: OutputLayer;
}

/** Has each column read as the kind that the model knows it as, and as in training unless `given` says otherwise. */
export function readOptionsFor(schema: Schema, given: ReadOptions = {}): ReadOptions {
  const { input, output } = schema;
  const named = (kind: string): string[] =>
    input.columns.filter((column) => column.kind === kind).map(({ name }) => name);
  const [text, numbers] = [named('category'), named('number')];
  (output.classes ? text : numbers).push(...output.targets);
  return {
    ...given,
    ...{ text, numbers, labels: output.classes && output.targets, onlyNamed: true },
    missing: given.missing ?? input.dialect?.missing,
    trained: input.dialect,
    namesFor: input.spans?.length
      ? undefined
      : (source, count) => positionalNames(schema, { source, count, held: true, isFile: true }),
  };
}

/** Reads one source for a model, or several that hold different columns of the same rows. */
export async function readForModel(
  schema: Schema,
  sources: readonly Source[],
  given: ReadOptions,
  name?: string,
): Promise<Frame[]> {
  let options = readOptionsFor(schema, given);
  if (sources.length > 1) {
    // A name may stand in several files, as columns of different kinds.
    const { columns, key } = schema.input;
    const twins = new Set(columns.map((column) => /^(.*) \(\d+\)$/.exec(column.name)?.[1]));
    const text = [
      ...(options.text ?? []).filter((own) => !twins.has(own)),
      ...(key === undefined ? [] : [key]),
    ];
    options = { ...given, missing: options.missing, trained: options.trained, text };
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
export function alignedWith(schema: Schema, given: Frame): Frame {
  const { input, output } = schema;
  let frame = withModelGaps(given, input.dialect);
  const names = input.columns.map(({ name }) => name);
  if (frame.features && !input.spans?.length) {
    const first = Number(names[0] !== featureName(0));
    frame = withFeatureFields(frame, first, first + names.length);
  }
  const renamed = new Map(frame.targets?.map((name, i) => [name, output.targets[i] ?? name]));
  const rest = frame.fields.map(({ name }) => name).filter((name) => !renamed.has(name));
  if (!frame.named && !frame.pixels && names.length > 0) {
    const { source, targets, lines } = frame;
    const wanted = positionalNames(schema, {
      source,
      count: rest.length,
      held: !targets,
      isFile: Boolean(lines),
    });
    for (const [i, name] of rest.entries()) renamed.set(name, wanted[i]);
  }
  return {
    ...frame,
    fields: frame.fields.map((field) => ({ ...field, name: renamed.get(field.name) ?? field.name })),
  };
}

/** A frame that was read without the model still has the model's codes for a gap in its numbers. */
function withModelGaps(frame: Frame, { missing, decimal }: Dialect = {}): Frame {
  if (!missing || frame.dialect?.missing) return frame;
  const isNumeric = (column: number): boolean => frame.fields[column].kind === 'number';
  return { ...frame, ...withGaps(frame, new MissingCodes({ missing, decimal }).numbers, isNumeric) };
}

/**
 * Names for columns that have none: the inputs, with or without the targets after them, or the columns of the
 * training file, with or without its targets. `held` says whether the targets may be among them.
 */
function positionalNames(
  { input, output }: Schema,
  { source, count, held, isFile }: { source: string; count: number; held: boolean; isFile: boolean },
): readonly string[] {
  const inputs = input.columns.map(({ name }) => name);
  if (count === inputs.length) return inputs;
  const targets = held ? output.targets : [];
  // A model of format 1 has no record of its file, but made-up names tell their own places.
  const trained = input.dialect?.names ?? Array.from({ length: count }, (_, index) => madeUpName(index));
  const untargeted = trained.filter((name) => !output.targets.includes(name));
  const asTrained = input.dialect?.names
    ? [...(held ? [trained] : []), untargeted].filter((names) => holdsAll(names, inputs))
    : [trained].filter((names) => holdsAll(names, [...inputs, ...targets]));
  const isNamed = inputs.some((name) => !isMadeUp(name));
  const plain = [...inputs, ...targets];
  const [first, second] = (isNamed ? [plain, ...asTrained] : [...asTrained, plain]).filter(
    (names) => names.length === count,
  );
  const start = `${source} has ${counted(count, 'column')} and no header, and`;
  if (!first) {
    throw new InputError(
      `${start} the model takes ${inputs.length}. Name the columns, or give them in the order of training.`,
    );
  }
  if (isFile && isNamed && second?.some((name, i) => name !== first[i]))
    throw new InputError(`${start} they could be ${listed(first, 5)} or ${listed(second, 5)}. Add a header.`);
  return first;
}

function holdsAll(names: readonly string[], wanted: readonly string[]): boolean {
  const held = new Set(names);
  return wanted.every((name) => held.has(name));
}
