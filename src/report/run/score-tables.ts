// The test scores of each class, or of each target.

import type { Scores } from '../../model/scores.js';
import type { ReportData } from '../../results/report-data.js';
import type { Result } from '../../results/result.js';
import { counted, grouped } from '../../text.js';
import { isLongName, numberedIfAlike } from '../charts/short-names.js';
import type { PageTable } from '../page.js';
import { errorText, fourPlaces } from '../run-summary.js';

const MOST_TARGETS = 100;

export function hasSeveralTargets({ test, online, data }: Result): boolean {
  return data.outputs > 1 && (test ?? online)?.rmse !== undefined;
}

export function scoreTable({ result, fit }: ReportData): PageTable | undefined {
  if (fit && 'counts' in fit) return classTable(result, fit.classes);
  return hasSeveralTargets(result) ? targetTable(result.test) : undefined;
}

/** It has the classes of the confusion matrix, in the same order and with their whole names. */
function classTable({ test, settings }: Result, classes: readonly string[]): PageTable | undefined {
  const all = new Map(Object.entries(test?.perClass ?? {}));
  const labels = numberedIfAlike(classes);
  const rows = classes.flatMap((label, i) => {
    const own = all.get(label);
    return own ? [[labels[i], fourPlaces(own.precision), fourPlaces(own.recall), grouped(own.rows)]] : [];
  });
  if (rows.length === 0) return undefined;
  const left = all.size - rows.length;
  const notes = [
    'Precision is how often the model is right when it names a class. Recall is the share of its rows that it finds.',
    settings.classWeight &&
      'Class weights raise the recall and the probabilities of the classes that they favour.',
    left > 0 && `result.json has ${counted(left, 'rarer class', 'rarer classes')} too.`,
  ];
  return {
    header: ['Class', 'Precision', 'Recall', 'Test rows'],
    rows,
    isBeside: !classes.some(isLongName),
    note: notes.filter(Boolean).join(' '),
  };
}

function targetTable({ perTarget }: Scores = {}): PageTable | undefined {
  if (!perTarget) return undefined;
  const all = Object.entries(perTarget);
  const rows = all
    .slice(0, MOST_TARGETS)
    .map(([name, { rmse, r2 }]) => [name, errorText(rmse), r2 === undefined ? '–' : fourPlaces(r2)]);
  const left = all.length - rows.length;
  return {
    header: ['Target', 'RMSE', 'R²'],
    rows,
    isBeside: true,
    note: `Each RMSE is in its target's own units.${left > 0 ? ` result.json has ${counted(left, 'more target')}.` : ''}`,
  };
}
