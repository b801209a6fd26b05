import { csvLine } from '../files/csv.js';
import { chosenClass, probabilitiesOf } from '../model/scores.js';
import type { Answers, Model } from '../prediction/model.js';
import { scoreList } from '../report/run-summary.js';
import { counted } from '../text.js';

const ROWS_AT_ONCE = 4096;

/** Prints a line for each row to stdout. If the rows had their targets, the scores go to stderr. */
export async function printPredictions(
  model: Model,
  answers: Answers,
  options: { outputs?: boolean; json: boolean },
): Promise<void> {
  const { targets, classes } = model;
  const { rows, outputs, scores, scored, keys } = answers;
  const width = model.architecture.output.scale.length;
  const outputsOf = (row: number): number[] => Array.from(outputs.subarray(row * width, (row + 1) * width));
  if (options.json) {
    const probabilities = model.hasProbabilities
      ? Array.from({ length: rows }, (_, row) => probabilitiesOf(outputsOf(row)))
      : undefined;
    process.stdout.write(
      `${JSON.stringify({ keys, predictions: model.decode(outputs), probabilities, scores })}\n`,
    );
    return;
  }
  const chances = classes && model.hasProbabilities ? classes.map((label) => `probability_${label}`) : [];
  const raw = classes && options.outputs ? classes.slice(-width).map((label) => `output_${label}`) : [];
  const lineOf = (row: number): string => {
    const own = outputsOf(row);
    if (!classes) return csvLine(own);
    const label = classes[chosenClass(outputs, row * width, width)];
    return csvLine([
      ...(keys ? [keys[row]] : []),
      label,
      ...(chances.length > 0 ? probabilitiesOf(own) : []),
      ...own.slice(0, raw.length),
    ]);
  };
  const keyName = keys ? [model.architecture.input.key as string] : [];
  process.stdout.write(csvLine([...keyName, ...targets, ...chances, ...raw]));
  for (let top = 0; top < rows && !process.stdout.destroyed; top += ROWS_AT_ONCE) {
    const lines = Array.from({ length: Math.min(ROWS_AT_ONCE, rows - top) }, (_, i) => lineOf(top + i));
    await new Promise((written) => process.stdout.write(lines.join(''), written));
  }
  if (scores && scored)
    process.stderr.write(`${scoreList(scores)}, on ${counted(scored.targets.rows, 'row')}\n`);
}
