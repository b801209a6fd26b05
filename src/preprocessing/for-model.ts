// New rows, brought into line with a model that is already agreed.

import { type Frame, featureName, madeUpName, type ReadOptions } from '../data/frame.js';
import { InputError } from '../errors.js';
import type { InputLayer, OutputLayer } from '../model/architecture.js';
import { counted } from '../text.js';
import { withFeatureFields } from './tables.js';

export interface Schema {
  readonly input: Pick<InputLayer, 'columns'>;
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
