// A comparison in words and rows, for the terminal and for the report.

import { describeMachine } from '../../machine.js';
import { errorOf } from '../../model/scores.js';
import { flagOf, optionText } from '../../options/kinds.js';
import { OPTION_GROUPS } from '../../options/options.js';
import type { TextTable } from '../../report/page.js';
import { errorTitle } from '../../report/run/curves.js';
import { type Line, searchText } from '../../report/run-summary.js';
import { settingLines } from '../../report/setting-lines.js';
import type { Result, StepSearch } from '../../results/result.js';
import { stepSize } from '../../solvers/gradient/step.js';
import { type Spread, spreadOf } from '../../statistics.js';
import { byteSize, counted, duration, grouped, longDuration, rounded } from '../../text.js';
import type { ComparedRun } from './compared-run.js';
import type { Comparison } from './comparison.js';
import { hasDiverged, stepAtGoal } from './curves.js';
import { pointText, valueText } from './grid.js';
import { MEASURES, resourceName } from './measures.js';
import { conditionsOf, contestantsOf, groupedBy, labelOf } from './standings.js';

/** With more contestants than this, the table has only their medians. */
const MOST_WITH_SPREAD = 8;

type Column = [
  title: string,
  value: (run: ComparedRun) => number | undefined,
  format: (value: number) => string,
];

export function commonLines({ runs, machine, grid, measure, goal }: Comparison): Line[] {
  const seeds = [...new Set(runs.map(({ result }) => result.settings.seed))];
  const areInTurn = seeds.every((seed, i) => seed === seeds[0] + i);
  const which = areInTurn ? `${seeds[0]} to ${seeds.at(-1)}` : seeds.join(', ');
  const gridLines = grid.map(
    ({ name, values }, i): Line => [
      i === 0 ? 'Grid' : '',
      `${flagOf(name)}=${values.map(valueText).join(', ')}`,
    ],
  );
  if (conditionsOf({ grid, runs }).length > 0)
    gridLines.push(['', 'The data, network and model above are those of the first run']);
  const { title, meaning } = MEASURES[measure];
  return [
    ...settingLines({
      ...runs[0].result,
      settings: { ...runs[0].result.settings, ...sharedOptions(runs, Object.keys(OPTION_GROUPS.Links)) },
    }).filter(([label]) => label !== 'Solver'),
    ...faultLines(runs),
    ...gridLines,
    seeds.length === 1
      ? ['Seed', `${seeds[0]}`]
      : ['Seeds', `${which}, each with its own random draws. A solver's first row has the medians`],
    ['Measure', `${title}: ${meaning}`],
    ...(goal === undefined
      ? []
      : [['Goal', `${title} at most ${rounded(goal)}, from some check on`] as Line]),
    ...searchLines(runs),
    ['Workers', workersText(runs)],
    ['Machine', describeMachine(machine)],
  ];
}

/** A solver drops those options that mean nothing to it, and a grid varies others. */
function sharedOptions(runs: readonly ComparedRun[], keys: readonly string[]): Record<string, unknown> {
  const shared = keys.map((key) => {
    const fixed = runs.some(({ grid }) => key in grid) ? [] : runs;
    return [key, fixed.find(({ result }) => result.settings[key])?.result.settings[key]];
  });
  return Object.fromEntries(shared);
}

export function faultLines(runs: readonly ComparedRun[]): Line[] {
  const flags = Object.entries(sharedOptions(runs, ['fail', 'join', 'linkLoss', 'redraw'])).flatMap(
    ([key, value]) => (value ? `--${flagOf(key)}${value === true ? '' : ` ${optionText(value)}`}` : []),
  );
  return flags.length > 0 ? [['Faults', flags.join(' ')]] : [];
}

function workersDiffer(runs: readonly ComparedRun[]): boolean {
  return runs.some(({ result }) => result.workers !== runs[0].result.workers);
}

/** They differ only if the grid varies them, or a run needs more workers' memory, or has too few nodes. */
function workersText(runs: readonly ComparedRun[]): string {
  const { min, max } = spreadOf(runs.map(({ result }) => result.workers));
  return workersDiffer(runs)
    ? `From ${min} to ${max}. Compare the times only of runs that had as many`
    : `${min} for each run`;
}

function searchLines(runs: readonly ComparedRun[]): Line[] {
  const searches = runs.flatMap(({ result }) => result.search ?? []);
  if (searches.length === 0) return [];
  const total = (key: Exclude<keyof StepSearch, 'tried'>): number =>
    searches.reduce((sum, own) => sum + own[key], 0);
  const text = searchText({
    trials: total('trials'),
    rounds: total('rounds'),
    bytes: total('bytes'),
    gradientEvaluations: total('gradientEvaluations'),
    seconds: total('seconds'),
  });
  return [['Step search', `${text}; not counted below`]];
}

/** A row for each contestant. Over several seeds, it has the medians, and two more have the least and the most. */
export function comparisonTable(comparison: Comparison): Required<TextTable> {
  const { runs: all, measure, goal } = comparison;
  const { key, title } = MEASURES[measure];
  const count = (amount: number): string => (amount < Infinity ? grouped(Math.round(amount)) : 'never');
  const areMixed = workersDiffer(all);
  const possible: Column[] = [
    ['Rounds', ({ result }) => result.rounds, count],
    [
      'To goal',
      (run) => (goal === undefined ? undefined : (stepAtGoal(run, comparison)?.round ?? Infinity)),
      count,
    ],
    [
      title,
      ({ curve }) => (key === 'testError' ? undefined : curve.at(-1)?.[key]),
      (value) => rounded(value, MEASURES[measure].vanishes ? 2 : 4),
    ],
    [errorTitle(all[0].result), ({ result }) => errorOf(result.test), (error) => rounded(error, 4)],
    ['Step × S', ({ result }) => stepTimesSmoothness(result), rounded],
    ['Messages', ({ result }) => result.traffic.bytes, byteSize],
    ['Reduce', ({ result }) => result.traffic.reduce.bytes, byteSize],
    ['Simulated', ({ result }) => result.simulated?.rounds, longDuration],
    ['Simulated reduce', ({ result }) => result.simulated?.reduce, longDuration],
    ['Workers', ({ result }) => (areMixed ? result.workers : undefined), count],
    ['Time', ({ result: { seconds } }) => seconds.setup + seconds.rounds, duration],
  ];
  const columns = possible.filter(([, value]) => all.some((run) => value(run) !== undefined));
  const contestants = contestantsOf(all);
  const rows = contestants.flatMap((contestant) => {
    const { runs } = contestant;
    const spreads = columns.map(([, value]) => spreadOf(runs.map((run) => value(run) ?? Number.NaN)));
    const cells = (part: keyof Spread): string[] =>
      columns.map(([, , format], i) => (Number.isNaN(spreads[i][part]) ? '–' : format(spreads[i][part])));
    const ends = [
      ['', 'least', ...cells('min')],
      ['', 'most', ...cells('max')],
    ];
    const hasEnds = runs.length > 1 && contestants.length <= MOST_WITH_SPREAD;
    return [[labelOf(contestant), statusesOf(runs), ...cells('median')], ...(hasEnds ? ends : [])];
  });
  return { header: ['Solver', 'Status', ...columns.map(([name]) => name)], rows };
}

function stepTimesSmoothness({ settings: { step }, smoothness }: Result): number | undefined {
  return step && step !== 'auto' && smoothness ? stepSize(step, smoothness) * smoothness : undefined;
}

function statusesOf(runs: readonly ComparedRun[]): string {
  const kinds = groupedBy(runs, ({ result }) => result.status);
  return kinds.map((own) => `${kinds.length > 1 ? `${own.length} ` : ''}${own[0].result.status}`).join(', ');
}

export function whyNoWinner({ runs, plannedRuns, measure }: Comparison): Line | undefined {
  if (runs.length < plannedRuns)
    return [
      'Unfinished',
      `${grouped(runs.length)} of ${counted(plannedRuns, 'run')} ended, so no winner is named.`,
    ];
  if (runs.every(hasDiverged)) return ['No winner', 'Every run diverged.'];
  const { key, title } = MEASURES[measure];
  if (runs.some(({ curve }) => curve.some((step) => step[key] !== undefined))) return undefined;
  return ['No winner', `No run has a ${title.toLowerCase()}. Choose another --measure.`];
}

export function winnerLines(comparison: Comparison): Line[] {
  const why = whyNoWinner(comparison);
  if (why) return [why];
  return groupedBy(comparison.winners, ({ conditions }) => pointText(conditions)).flatMap((own) => {
    const conditions = pointText(own[0].conditions);
    return [
      ...(conditions ? [['With', conditions] as Line] : []),
      ...own.map(({ by, message }): Line => [`By ${resourceName(by)}`, message]),
    ];
  });
}
