// Who won a comparison, in one line. The winners' table has the figures.

import { flagOf } from '../../options/kinds.js';
import type { Verdict } from '../../report/page.js';
import { counted, rounded } from '../../text.js';
import type { Comparison } from './comparison.js';
import { whyNoWinner } from './comparison-table.js';
import { pointText } from './grid.js';
import { MEASURES, resourceName } from './measures.js';
import {
  type Contestant,
  conditionsOf,
  contestantsOf,
  groupedBy,
  labelOf,
  type Winner,
} from './standings.js';

export function comparisonVerdict(comparison: Comparison): Verdict {
  const { winners, runs, measure, goal } = comparison;
  const [why, text] = whyNoWinner(comparison) ?? [];
  if (text) return { tone: 'doubtful', word: `${why}.`, text };
  if (winners.length === 0)
    return { tone: 'plain', word: 'There was no race.', text: 'No solver had a rival that could be ranked.' };

  const title = MEASURES[measure].title.toLowerCase();
  const arrived = winners.filter(({ reachedGoal }) => reachedGoal);
  const word = whoWon(arrived.length > 0 ? arrived : winners, comparison, contestantsOf(runs));
  if (goal === undefined)
    return { tone: 'good', word, text: `The winner has the lowest ${title} for the same spending.` };
  const aim = `a ${title} of ${rounded(goal)} or less`;
  if (arrived.length === 0)
    return {
      tone: 'doubtful',
      word: 'No solver reached the goal.',
      text: `That was ${aim}, so they are judged by how near they came. ${word}`,
    };
  const missed = racesIn(winners).length - racesIn(arrived).length;
  const misses = missed > 0 ? ` In ${counted(missed, 'other race')}, none reached it.` : '';
  return { tone: 'good', word, text: `The winner spent least to reach ${aim}.${misses}` };
}

function racesIn(winners: readonly Winner[]): Winner[][] {
  return groupedBy(winners, ({ conditions }) => pointText(conditions));
}

function whoWon(winners: readonly Winner[], comparison: Comparison, all: readonly Contestant[]): string {
  const isLone = all.every(({ solver }) => solver === all[0].solver);
  // A lone solver races against its own tunings, and so they are named.
  const nameOf = ({ solver, grid }: Pick<Winner, 'solver' | 'grid'>, { conditions }: Winner): string =>
    labelOf(
      { ...(all.find((own) => own.solver === solver) as Contestant), grid: isLone ? grid : {} },
      conditions,
    );
  const outcomeOf = (winner: Winner): string =>
    winner.tiesWith
      ? `${nameOf(winner, winner)} tied with ${nameOf(winner.tiesWith, winner)}`
      : `${nameOf(winner, winner)} won`;
  const summaries = racesIn(winners).map((race) =>
    groupedBy(race, outcomeOf)
      .map((own) => `${outcomeOf(own[0])} by ${joined(own.map(({ by }) => resourceName(by)))}`)
      .join('; '),
  );
  if (new Set(summaries).size === 1)
    return `${summaries[0]}${racesIn(comparison.winners).length > 1 ? `, in ${counted(summaries.length, 'race')}` : ''}.`;
  return `The winner depends on ${joined(conditionsOf(comparison).map(({ name }) => `--${flagOf(name)}`))}.`;
}

/** Writes `a, b and c`. */
function joined(words: readonly string[]): string {
  return words.length > 1 ? `${words.slice(0, -1).join(', ')} and ${words.at(-1)}` : words[0];
}
