import { cellText, type Frame, placeOf } from '../data/frame.js';
import { MOST_CATEGORIES } from '../data/limits.js';
import { categoryKey, isNumber } from '../data/readers/cells.js';
import { InputError } from '../errors.js';
import { type OutputLayer, unscaledOutput } from '../model/architecture.js';
import { counted, grouped, listed, quoted } from '../text.js';
import { type Collective, sourceOn } from './collective.js';
import { mergeCategories, type Selection } from './column-profile.js';
import { fieldNamed } from './roles.js';

export const TASKS = ['auto', 'regression', 'classification'] as const;
export type Task = (typeof TASKS)[number];

/** Unless told, whole numbers are classes if there are at most this many. */
const MOST_GUESSED_CLASSES = 20;

/** The keys of the ways to write yes and no. */
const TRUTHS = ['0', '-1', 'false', 'no', 'n', 'N', '1', 'true', 'yes', 'y', 'Y'];

/**
 * Decides between numbers and classes, and which classes. Regression targets are still to be scaled. The selections
 * need only have each label of the `rows` that they stand for.
 */
export async function agreeOnTask(
  { selections, rows }: { selections: readonly Selection[]; rows: number },
  targets: readonly string[],
  task: Task,
  notice: (text: string) => void,
  hosts: Collective,
): Promise<OutputLayer> {
  if (settlesOnQuantities(selections, targets, task)) return unscaledOutput(targets);

  const [target] = targets;
  const files = selections.map((selection) => ({
    source: sourceOn(hosts, selection.frame),
    labels: mergeCategories(labelsIn(selection, target)),
  }));
  const labels = mergeCategories(files.flatMap((file) => file.labels));
  const kinds = await hosts.gather(
    {
      isNumeric: selections.every(({ frame }) => frame.fields[fieldNamed(frame, target)].kind === 'number'),
      isQuantity: labels.length > 2 && isQuantity(labels, Infinity),
      rows,
    },
    'kind of target',
  );
  const isNumeric = kinds.every((kind) => kind.isNumeric);
  const guesses = task === 'auto' && isNumeric;
  // This is settled before any label is shared, since a quantity's values would give its rows away.
  if (guesses && kinds.some((kind) => kind.isQuantity)) return unscaledOutput(targets);

  const allFiles = (await hosts.gather(files, 'classes')).flat();
  const classes = mergeCategories(allFiles.flatMap((file) => file.labels));
  checkSpellings(target, classes, allFiles, task, notice);
  if (guesses) {
    const allRows = kinds.reduce((sum, kind) => sum + kind.rows, 0);
    if (isQuantity(classes, allRows)) return unscaledOutput(targets);
    if (classes.length > 2) {
      notice(
        `${quoted(target)} is taken as ${classes.length} classes. If it is a quantity, add --task regression.`,
      );
    }
  }
  if (classes.length < 2) {
    throw new InputError(
      `${quoted(target)} is ${listed(classes)} in every training row, so there is nothing to learn.`,
    );
  }
  if (classes.length > MOST_CATEGORIES) {
    throw new InputError(
      `${quoted(target)} has over ${counted(MOST_CATEGORIES, 'class', 'classes')}, and the limit is ${grouped(MOST_CATEGORIES)}. ` +
        (isNumeric ? 'Use --task regression.' : 'Check --target.'),
    );
  }
  const [labelType] = await hosts.gather(labelTypeOf(selections[0].frame, target, classes), 'type of labels');
  return { ...unscaledOutput(targets, classes), labelType };
}

/** Whether the options alone make the targets quantities. If so, it refuses any that are not numbers. */
export function settlesOnQuantities(
  selections: readonly Selection[],
  targets: readonly string[],
  task: Task,
): boolean {
  if (task === 'classification' && targets.length > 1)
    throw new InputError('--task classification takes one --target. Train a model for each.');
  if (task !== 'regression' && targets.length <= 1) return false;
  for (const selection of selections) for (const target of targets) requireNumbers(selection, target);
  return true;
}

/** The same classes under two sets of names would be learnt as twice as many. */
function checkSpellings(
  target: string,
  classes: readonly string[],
  files: readonly { source: string; labels: readonly string[] }[],
  task: Task,
  notice: (text: string) => void,
): void {
  if (classes.length <= 2) return;
  const shown = (some: typeof files): string =>
    `${quoted(target)} is ${some.map(({ source, labels }) => `${listed(labels, 4)} in ${source}`).join(' but ')}`;
  const numerals = files.find(({ labels }) => labels.every(isNumber));
  const words = files.find(({ labels }) => !labels.some(isNumber));
  const other = files.find(
    ({ labels }) => mergeCategories([...labels, ...files[0].labels]).length > files[0].labels.length,
  );
  const unlike = other ? [files[0], other] : [files[0]];
  const areTruths = classes.every((label) => TRUTHS.includes(categoryKey(label)));
  if (areTruths && !classes.every(isNumber))
    throw new InputError(`${shown(unlike)}: two classes, in several spellings. Write each class one way.`);
  if (numerals && words && task === 'auto') {
    throw new InputError(
      `${shown([numerals, words])}. Write each class one way or, if they all differ, add --task classification.`,
    );
  }
  if (other && files.every(({ labels }) => labels.length === 2))
    notice(`${shown(unlike)}. If those are the same two classes, write each one way.`);
}

/** Guesses from a numeric target's distinct values whether it is a quantity, not a set of classes. */
export function isQuantity(labels: readonly string[], rows: number): boolean {
  const areFew = labels.length <= Math.min(MOST_GUESSED_CLASSES, rows / 2);
  return (
    labels.length !== 2 && !(areFew && labels.every((label) => Number.isInteger(Number(categoryKey(label)))))
  );
}

/** The type in which the labels were given; from a file, numbers if they are written plainly. */
export function labelTypeOf(
  frame: Frame,
  target: string,
  classes: readonly string[],
): OutputLayer['labelType'] {
  const column = fieldNamed(frame, target);
  const given = frame.cellTypes?.[column];
  if (given) return given === 'boolean' || given === 'number' ? given : 'string';
  const arePlain = classes.every((label) => String(Number(label)) === label);
  return frame.fields[column].kind === 'number' && arePlain ? 'number' : 'string';
}

/** Lists the distinct labels as written. It stops well past the limit on classes, which is enough to refuse them. */
export function labelsIn({ frame, rows }: Selection, target: string): string[] {
  const column = fieldNamed(frame, target);
  const labels = new Map<number, string>();
  for (let i = 0; i < rows.length && labels.size <= 2 * MOST_CATEGORIES; i++) {
    const value = frame.values[rows[i] * frame.columns + column];
    if (!labels.has(value)) labels.set(value, cellText(frame, rows[i], column) as string);
  }
  return [...labels.values()];
}

export function requireNumbers({ frame, rows }: Selection, target: string): void {
  const column = fieldNamed(frame, target);
  if (frame.fields[column].kind === 'number' || rows.length === 0) return;
  throw new InputError(
    `${placeOf(frame, rows[0])}: ${quoted(target)} is ${quoted(cellText(frame, rows[0], column) ?? '')}, and regression needs ` +
      'numbers. For classes, give one --target and leave out --task.',
  );
}
