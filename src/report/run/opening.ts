// The top of a run's page: how the run ended, and how good its model is.

import type { ClassScores } from '../../model/scores.js';
import type { ReportData } from '../../results/report-data.js';
import type { Result, Status } from '../../results/result.js';
import { counted, grouped, longDuration } from '../../text.js';
import type { KeyScore, PageBlock, Verdict } from '../page.js';
import { fourPlaces, type Line } from '../run-summary.js';
import { absenceNotice } from './faults.js';
import { hasSeveralTargets } from './score-tables.js';

const VERDICTS: Record<Status, Omit<Verdict, 'text'>> = {
  converged: { tone: 'good', word: 'The nodes converged.' },
  finished: { tone: 'plain', word: 'The run finished, with no claim to have converged.' },
  'max-rounds': { tone: 'doubtful', word: 'The nodes did not converge.' },
  split: { tone: 'doubtful', word: 'The nodes did not reach one model.' },
  partial: { tone: 'doubtful', word: "Hosts were lost, and the model is of the others' rows." },
  interrupted: { tone: 'doubtful', word: 'The run was cut short.' },
  diverged: { tone: 'bad', word: 'The nodes diverged. Do not use this model.' },
};

const SITE_ONLY =
  'This page is for the site alone. Its scores and test rows have no noise, and are not private. Share only the folder named shareable.';

/** These are lines of the summary, each a number with any others in brackets after it. */
const TEST_SCORES = ['Accuracy', 'AUC', 'Log-loss', 'RMSE', 'R²'];
const RUNNING_SCORES = ['Running loss', 'Running error', 'Running RMSE'];

export function runVerdict({ status, message }: Result): Verdict {
  return { ...VERDICTS[status], text: message };
}

/** What a reader must know before trusting the scores. */
export function noticesOf({ result, notice }: ReportData): PageBlock[] {
  return [result.privacy && SITE_ONLY, absenceNotice(result), notice].flatMap((text) =>
    text ? { notice: text } : [],
  );
}

/** Takes the main scores out of the summary's lines, and sets each beside what it should be judged against. */
export function keyScoresOf(result: Result, lines: readonly Line[]): { scores: KeyScore[]; rest: Line[] } {
  const labels = result.test ? TEST_SCORES : RUNNING_SCORES;
  const isPooled = hasSeveralTargets(result);
  const yardsticks = yardsticksOf(result);
  const running = `Of rows that were predicted before they were learnt${isPooled ? ', over all the targets together' : ''}`;
  const scores = lines
    // One RMSE over targets in unlike units means little, and a table has each one's.
    .filter(([label]) => labels.includes(label) && !(isPooled && label === 'RMSE' && result.test?.perTarget))
    .map(([label, text]): KeyScore => {
      const [value, others] = text.split(/ \(|\)$/);
      const notes = [
        result.test ? yardsticks[label] : running,
        others && others[0].toUpperCase() + others.slice(1),
      ];
      return { label, value, notes: notes.filter((note): note is string => Boolean(note)) };
    });
  return {
    scores: [...scores, ...simulatedScores(result)],
    rest: lines.filter(
      ([label]) => !labels.includes(label) && label !== 'Simulated' && label !== 'Site only',
    ),
  };
}

/** Whoever describes a network has come to learn how long the run would take on it. */
function simulatedScores({ simulated }: Result): KeyScore[] {
  if (!simulated) return [];
  const { rounds, reduce } = simulated;
  const notes = [
    `${longDuration(rounds)} for the rounds, and ${longDuration(reduce)} for summaries and stopping tests`,
  ];
  return [{ label: 'Simulated time', value: longDuration(rounds + reduce), notes }];
}

/** What a model that ignores its inputs would score. */
function yardsticksOf(result: Result): Record<string, string | undefined> {
  const rows = counted(result.data.testRows, 'test row');
  const targets = hasSeveralTargets(result) && `the ${grouped(result.data.outputs)} targets`;
  const shares = sharesOf(Object.values(result.test?.perClass ?? {}), result.data.testRows);
  const entropy = -shares.reduce((sum, share) => sum + share * Math.log(share), 0);
  const commonest = shares.reduce((most, share) => Math.max(most, share), 0);
  return {
    Accuracy: `On ${rows}${commonest ? `. Always naming the commonest class gives ${fourPlaces(commonest)}` : ''}`,
    AUC: 'Chance gives 0.5',
    'Log-loss': `Of its probabilities${entropy > 0 ? `. The classes' shares alone give ${fourPlaces(entropy)}` : ''}`,
    RMSE: `On ${rows}${targets ? `, over ${targets} together` : ''}`,
    'R²': targets ? `The mean over ${targets}, on ${rows}` : 'Always predicting the mean gives 0',
  };
}

function sharesOf(classes: readonly ClassScores[], testRows: number): number[] {
  return classes.flatMap(({ rows }) => (rows > 0 ? rows / testRows : []));
}
