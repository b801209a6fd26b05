import { basename } from 'node:path';
import { thinned } from '../../arrays.js';
import { describeMachine } from '../../machine.js';
import type { Axis } from '../../report/charts/axes.js';
import { lineChart } from '../../report/charts/lines.js';
import type { Figure, Page } from '../../report/page.js';
import { sourceOf } from '../../report/run/run-page.js';
import { type Line, settingLines } from '../../report/run-summary.js';
import type { Comparison, Step } from './comparison.js';
import { comparisonTable } from './comparison-table.js';

/** This limits the points of all a figure's lines together. */
const MOST_POINTS = 20_000;

export function commonLines({ runs, machine }: Comparison): Line[] {
  const [first, last] = [runs[0], runs[runs.length - 1]].map(({ result }) => result.settings.seed);
  const seeds: Line =
    first === last
      ? ['Seed', `${first}`]
      : [
          'Seeds',
          `${first} to ${last}, each with its own random draws. A solver's first row has the medians`,
        ];
  return [
    ...settingLines(runs[0].result).filter(([label]) => label !== 'Solver'),
    seeds,
    ['Machine', describeMachine(machine)],
  ];
}

export function comparisonPage(comparison: Comparison): Page {
  const { runs } = comparison;
  const figure = (key: keyof Step, title: string, x: Axis, caption: string): Figure => ({
    name: `distance-by-${key}`,
    title,
    caption,
    spec: lineChart({
      x: { ...x, log: true },
      y: { title: 'Distance', log: true },
      series: runs.map(({ result, curve }) => ({
        name: basename(result.settings.solver),
        points: thinned(curve, Math.ceil(1 + MOST_POINTS / runs.length)).map((step) => ({
          x: step[key] ?? 0,
          y: step.distance,
        })),
        dots: 'last',
      })),
      legend: true,
    }),
  });
  return {
    title: `Solvers compared${sourceOf(runs[0].result.settings)}`,
    sections: [
      {
        blocks: [
          { rows: commonLines(comparison) },
          comparisonTable(comparison),
          "Messages are the solver's own. Reduce carries the summaries and the stopping test. Time is the set-up and the rounds.",
        ],
      },
      {
        heading: 'Distance from the centralised answer',
        blocks: [
          'Each run is a line, with a dot where it ended. A solver that has no weights until its end, such as tree, is a dot alone. A value of 0 is left out.',
          figure('round', 'By rounds', { title: 'Round' }, 'The largest ‖βᵢ − β*‖ / ‖β*‖ over the nodes.'),
          figure(
            'bytes',
            'By traffic',
            { title: 'Messages sent (bytes)', format: '~s' },
            'Over all the links, at 8 bytes a number.',
          ),
          figure(
            'seconds',
            'By time',
            { title: 'Set-up and rounds (s)' },
            'Reading the data and observing are not counted.',
          ),
        ],
      },
    ],
  };
}
