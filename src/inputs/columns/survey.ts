// What files and streams have in common: which column is the label, and which are learnt from.

import { sequence } from '../../arrays.js';
import type { ReadOptions } from '../../data/frame.js';
import { InputError } from '../../errors.js';
import type { Column } from '../../model/architecture.js';
import type { MarginLoss } from '../../objectives/margin-losses.js';
import type { OwnDataOptions } from '../../options/options.js';
import { agreeOnColumns, profileColumns } from '../../preprocessing/column-profile.js';
import type { JoinedFrame } from '../../preprocessing/joining.js';
import { fieldNamed, rolesIn } from '../../preprocessing/roles.js';
import { isQuantity, labelsIn, requireNumbers } from '../../preprocessing/task.js';

export type FeedOptions = OwnDataOptions & {
  readonly seed: number;
  readonly testFraction: number;
  readonly loss?: MarginLoss;
};

interface Survey {
  readonly target: string;
  readonly column: number;
  readonly isRegression: boolean;
  readonly constant: boolean;
  columnsIn(rows: Int32Array): Column[];
}

export function readOptionsOf(
  { missing, decimal, header, sheet, target, ignore, text = [], key }: FeedOptions,
  signal?: AbortSignal,
): ReadOptions {
  return {
    missing,
    decimal,
    header,
    sheet,
    signal,
    labels: target,
    ignore,
    text: key === undefined ? text : [...text, key],
  };
}

export function surveyColumns(
  frame: JoinedFrame,
  options: FeedOptions,
  notice: (text: string) => void,
): Survey {
  const reserved = options.key === undefined ? [] : [[options.key, '--key'] as const];
  const { targets, inputs: named, kept } = rolesIn(frame, { ...options, reserved }, notice);
  // Such as those that another host holds.
  const unread = new Set(frame.fields.flatMap(({ name, kind }) => (kind === 'unread' ? name : [])));
  const inputs = named.filter((name) => !unread.has(name));
  if (targets.length > 1)
    throw new InputError(`${options.solver} learns one target. For several, use --solver tree.`);
  const [target] = targets;
  return {
    target,
    column: fieldNamed(frame, target),
    isRegression: isRegression(frame, target, options),
    // Centred columns need a constant beside them. LIBSVM files come ready to use.
    constant: options.intercept ?? frame.bulk.length === 0,
    columnsIn(rows) {
      const columns = agreeOnColumns(
        inputs,
        [profileColumns({ frame, rows }, inputs)],
        (name) => kept.includes(name),
        notice,
      );
      if (columns.length + frame.bulk.length > 0) return columns;
      throw new InputError(`${frame.source} has no column to learn from, besides the target.`);
    },
  };
}

/** Squared error takes any numbers but two as a quantity. With no loss named, they must not look like classes. */
function isRegression(frame: JoinedFrame, target: string, { task = 'auto', loss }: FeedOptions): boolean {
  const selection = { frame, rows: sequence(frame.rows) };
  if (task === 'regression') requireNumbers(selection, target);
  if (task !== 'auto') return task === 'regression';
  if (frame.fields[fieldNamed(frame, target)].kind !== 'number' || (loss ?? 'squared') !== 'squared')
    return false;
  const labels = labelsIn(selection, target).filter((label) => label !== undefined);
  return loss ? labels.length !== 2 : isQuantity(labels, Infinity);
}
