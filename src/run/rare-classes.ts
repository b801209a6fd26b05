import { chosenClass } from '../model/scores.js';
import type { RunRecord } from '../results/record.js';
import { splitsColumns } from '../solvers/catalogue.js';
import { counted, grouped, listed, quoted } from '../text.js';

/** Fewer test rows of a class than this show too little. */
const LEAST_ROWS = 5;
/** A class is nearly never predicted if so few of its rows are found, and it is named for so few rows beside its own. */
const MOST_RECALL = 0.1;
const MOST_PREDICTED = 0.5;
/** Weights can help only a class that has less than this share of the largest one's rows. */
const MOST_SHARE = 1 / 3;

/** Names the rare classes that a run's model nearly never predicts for the test rows, unless they were given weights. */
export function rareClassNotice({
  result,
  model: { classes },
  answers,
}: Pick<RunRecord, 'result' | 'model' | 'answers'>): string | undefined {
  const { settings, status } = result;
  if (!classes || !answers || settings.classWeight || status === 'diverged' || status === 'interrupted')
    return undefined;
  const { targets, outputs, rows } = answers;
  const width = classes.length === 2 ? 1 : classes.length;
  const counts = classes.map((label) => ({ label, actual: 0, predicted: 0, right: 0 }));
  for (let i = 0; i < targets.rows; i++) {
    const chosen = chosenClass(outputs, (rows?.[i] ?? i) * width, width);
    counts[chosen].predicted++;
    if (chosen === targets.values[i]) counts[chosen].right++;
    if (targets.values[i] >= 0) counts[targets.values[i]].actual++;
  }
  const largest = counts.reduce((most, { actual }) => Math.max(most, actual), 0);
  const missed = counts
    .filter(({ actual }) => actual >= LEAST_ROWS && actual < MOST_SHARE * largest)
    .filter(
      ({ actual, predicted, right }) => right <= MOST_RECALL * actual && predicted <= MOST_PREDICTED * actual,
    );
  if (missed.length === 0) return undefined;
  const remedy = splitsColumns(settings.solver)
    ? 'Set your own threshold on predict --probabilities, or split the rows and add --class-weight balanced.'
    : `Add --class-weight ${result.privacy ? `${missed[0].label}:5` : 'balanced'} to find more, at the price of more false alarms.`;
  const total = (key: 'actual' | 'predicted'): number => missed.reduce((sum, own) => sum + own[key], 0);
  const [who, it] =
    missed.length === 1
      ? [`class ${quoted(missed[0].label)} is`, 'it']
      : [
          `classes ${listed(
            missed.map(({ label }) => label),
            5,
          )} are`,
          'them',
        ];
  return (
    `The rare ${who} nearly never predicted: ${grouped(total('actual'))} of the ${counted(targets.rows, 'test row')} ` +
    `belong to ${it}, and the model names ${it} for ${grouped(total('predicted'))}. ${remedy}`
  );
}
