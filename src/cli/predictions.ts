import { csvLine } from '../files/csv.js';
import type { Answers, Model } from '../model/model.js';
import { chosenClass } from '../model/scores.js';
import { counted } from '../text.js';
import { scoreList } from './summary.js';

const ROWS_AT_ONCE = 4096;

/** A line for each row, on stdout. Scores, if the rows had their targets, go to stderr. */
export async function printPredictions(
  model: Model,
  answers: Answers,
  options: { outputs?: boolean; json: boolean },
): Promise<void> {
  const { targets, classes } = model;
  const { rows, outputs, scores, scoredRows } = answers;
  if (options.json) {
    process.stdout.write(`${JSON.stringify({ predictions: model.decode(outputs), scores })}\n`);
    return;
  }
  const width = model.architecture.output.scale.length;
  const extra = classes && options.outputs ? classes.slice(-width).map((label) => `output_${label}`) : [];
  const lineOf = (row: number): string => {
    const own = Array.from(outputs.subarray(row * width, (row + 1) * width));
    return csvLine(
      classes ? [classes[chosenClass(outputs, row * width, width)], ...own.slice(0, extra.length)] : own,
    );
  };
  process.stdout.write(csvLine([...targets, ...extra]));
  for (let top = 0; top < rows && !process.stdout.destroyed; top += ROWS_AT_ONCE) {
    const lines = Array.from({ length: Math.min(ROWS_AT_ONCE, rows - top) }, (_, i) => lineOf(top + i));
    await new Promise((written) => process.stdout.write(lines.join(''), written));
  }
  if (scores) process.stderr.write(`${scoreList(scores)}, on ${counted(scoredRows, 'row')}\n`);
}
