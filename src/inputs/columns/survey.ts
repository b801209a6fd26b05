// What files and streams have in common: which column is the label, and which are learnt from.

import type { ReadOptions } from '../../data/frame.js';
import { InputError } from '../../errors.js';
import type { Column } from '../../model/architecture.js';
import type { MarginLoss } from '../../objectives/margin-losses.js';
import type { OwnDataOptions } from '../../options/options.js';
import { agreeOnColumns, profileColumns } from '../../preprocessing/column-profile.js';
import type { JoinedFrame } from '../../preprocessing/joining.js';
import { fieldNamed, rolesIn } from '../../preprocessing/roles.js';
import { TwoClasses } from '../../preprocessing/two-classes.js';

export type FeedOptions = OwnDataOptions & {
  readonly seed: number;
  readonly testFraction: number;
  readonly loss: MarginLoss;
};

export function readOptionsOf(
  { missing, decimal, header, target, ignore, text = [], key }: FeedOptions,
  signal?: AbortSignal,
): ReadOptions {
  return {
    missing,
    decimal,
    header,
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
): { classes: TwoClasses; constant: boolean; columnsIn(rows: Int32Array): Column[] } {
  const reserved = options.key === undefined ? [] : [[options.key, '--key'] as const];
  const { targets, inputs: named, kept } = rolesIn(frame, { ...options, reserved }, notice);
  // Such as those that another host holds.
  const unread = new Set(frame.fields.flatMap(({ name, kind }) => (kind === 'unread' ? name : [])));
  const inputs = named.filter((name) => !unread.has(name));
  if (targets.length > 1 || options.task === 'regression')
    throw new InputError(
      'dfog and sgd learn one target with two classes. For a regression, use --solver tree.',
    );
  const classes = new TwoClasses(targets[0], fieldNamed(frame, targets[0]));
  classes.survey(frame);
  return {
    classes,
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
