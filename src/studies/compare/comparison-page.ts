import { flagOf } from '../../options/kinds.js';
import { lineChart, type Series } from '../../report/charts/lines.js';
import { COLOURS, type Spec } from '../../report/charts/style.js';
import type { Figure, Page, Section } from '../../report/page.js';
import { sourceOf } from '../../report/run/run-page.js';
import type { Line } from '../../report/run-summary.js';
import { settingLines } from '../../report/setting-lines.js';
import type { Point } from '../../results/report-data.js';
import { rowSolver, splitsColumns } from '../../solvers/catalogue.js';
import type { Comparison } from './comparison.js';
import { commonLines, comparisonTable, faultLines, whyNoWinner, winnerLines } from './comparison-table.js';
import { comparisonVerdict } from './comparison-verdict.js';
import { hasDiverged, medianCurve } from './curves.js';
import { type GridPoint, pointText } from './grid.js';
import type { Criterion } from './measures.js';
import { MEASURES, RESOURCES, type Resource } from './measures.js';
import {
  type Contestant,
  conditionsOf,
  contestantsOf,
  groupedBy,
  labelOf,
  racesOf,
  resourcesOf,
  standingsOf,
} from './standings.js';

/** These tell the lines apart in a paper that is printed in grey. */
const DASHES = ['solid', 'dashed', 'dash-dot', 'dotted'] as const;
const MOST_LINES = 2 * COLOURS.length;
const MOST_RACES_DRAWN = 12;
/** A line that runs away is cut off at this many times the highest start, so that the others stay legible. */
const CEILING = 10;
/** The horizontal axis is a log one if the lines' lengths differ by more than this factor. */
const MOST_LINEAR_RATIO = 20;

export function comparisonPage(comparison: Comparison, command: string): Page {
  const winners = whyNoWinner(comparison) ? [] : winnerLines(comparison);
  const note =
    "To goal is in rounds. Messages are the solver's own. Reduce carries the summaries and the stopping test. Time is the set-up and the rounds.";
  return {
    title: `Solvers compared${sourceOf(comparison.runs[0].result.settings)}`,
    verdict: comparisonVerdict(comparison),
    sections: [
      { blocks: [winners.length > 0 ? { rows: [...winners, ...faultLines(comparison.runs)] } : undefined] },
      ...curveSections(comparison),
      { heading: 'Where the runs ended', blocks: [{ ...comparisonTable(comparison), note }] },
      {
        heading: 'To repeat this comparison',
        blocks: [{ command }, { rows: [...commonLines(comparison), ...solverLines(comparison)] }],
      },
    ],
  };
}

/** The parameters that each contestant came to have, with the first seed. */
function solverLines({ runs }: Comparison): Line[] {
  const contestants = contestantsOf(runs);
  if (contestants.length > MOST_LINES) return [];
  return contestants.map((own, i) => [
    i === 0 ? 'Solvers' : '',
    new Map(settingLines(own.runs[0].result)).get('Solver') ?? own.name,
  ]);
}

/** Several solvers have a section for each race. A lone solver has its lines for all conditions side by side. */
function curveSections(comparison: Comparison): Section[] {
  const all = contestantsOf(comparison.runs);
  const varied = conditionsOf(comparison);
  const isLone = all.every(({ solver }) => solver === all[0].solver);
  const races = isLone ? [{ conditions: {}, contestants: all }] : racesOf(comparison);
  const sections = races.slice(0, MOST_RACES_DRAWN).map(({ conditions, contestants }, race): Section => {
    const suffix = race > 0 ? `-${race + 1}` : '';
    const tunings = groupedBy(contestants, ({ solver, grid }) =>
      JSON.stringify([solver, varied.map(({ name }) => grid[name])]),
    );
    const { key, title } = MEASURES[comparison.measure];
    const chart = (lines: readonly Contestant[], resource: Resource): Spec | undefined =>
      raceChart(lines, resource, comparison, conditions);
    const isTuned = tunings.length > 1 && tunings.some(({ length }) => length > 1);
    const figures = resourcesOf(comparison.runs).map((resource): Figure => {
      const best = tunings.map((own) => standingsOf(own, resource, comparison)[0]?.contestant ?? own[0]);
      return {
        name: `${flagOf(key)}-by-${flagOf(resource.key)}${suffix}`,
        title: `By ${resource.name}`,
        caption: resource.caption,
        spec: chart(isTuned ? best : contestants, resource),
      };
    });
    const details = tunings.flatMap((own, i): Figure[] =>
      isTuned && own.length > 1 && i < MOST_LINES
        ? [
            {
              name: `tuning-${i + 1}${suffix}`,
              title: `Tuning ${own[0].name}`,
              caption: 'Each of its settings, by rounds.',
              spec: chart(own, RESOURCES[0]),
            },
          ]
        : [],
    );
    const lines =
      all[0].runs.length > 1
        ? 'A line is the median over the seeds, in a band from the least to the most'
        : 'Each run is a line';
    return {
      heading: `${title}${pointText(conditions) && `, with ${pointText(conditions)}`}`,
      blocks: [
        `${lines}, with a dot where it ended. ${isTuned ? 'Each solver is shown at its best tuning for that figure. ' : ''}` +
          'A solver that has no weights until its end, such as tree, is a dot alone. One that spends nothing, such as local, is a level line. A log axis leaves out 0.',
        ...figures,
        ...details,
      ],
    };
  });
  const note = `Only the first ${MOST_RACES_DRAWN} sets of conditions are drawn. compare.csv has the curves of all.`;
  return races.length > MOST_RACES_DRAWN ? [...sections, { blocks: [note] }] : sections;
}

/** Of too many contestants, it shows the best. */
function raceChart(
  contestants: readonly Contestant[],
  resource: Resource,
  criterion: Criterion,
  conditions: GridPoint,
): Spec | undefined {
  const { key, title, vanishes } = MEASURES[criterion.measure];
  const ranked = standingsOf(contestants, resource, criterion).map(({ contestant }) => contestant);
  const isCut = ranked.length > MOST_LINES;
  const isIdle = (own: Contestant): boolean => spendsNothing(own, resource);
  const listed = contestants.filter(
    (own) => !isCut || isIdle(own) || ranked.slice(0, MOST_LINES).includes(own),
  );
  const curves = listed.map((own) =>
    ranked.includes(own) || isIdle(own) ? medianCurve(own.runs, resource.key, key) : [],
  );

  const starts = curves.flatMap((points) => points.find(({ y }) => Number.isFinite(y))?.y ?? []);
  const ceiling = CEILING * Math.max(...starts) || Infinity;
  const series = listed.map((contestant, i): Series => {
    const diverged = contestant.runs.filter(hasDiverged).length;
    const note = diverged === contestant.runs.length ? ', diverged' : `, ${diverged} diverged`;
    return {
      name: labelOf(contestant, conditions) + (diverged > 0 ? note : ''),
      points: below(ceiling, curves[i], 2 * diverged >= contestant.runs.length),
      dash: DASHES[(i + Math.floor(i / COLOURS.length)) % DASHES.length],
      dots: 'last',
    };
  });
  const ends = series.flatMap(({ points }, i) =>
    listed[i].runs.every(hasDiverged) || isIdle(listed[i]) ? [] : (points.at(-1)?.x ?? []),
  );
  const places = series.flatMap(({ points }) => points.map(({ x }) => x)).filter((x) => x > 0);
  const log =
    places.length > 0 && (ends.length === 0 || Math.max(...ends) > MOST_LINEAR_RATIO * Math.min(...ends));
  const span = [log ? Math.min(...places) : 0, Math.max(0, ...places)];
  return lineChart({
    x: { ...resource.axis, log, fromZero: true },
    y: { title, log: vanishes },
    series: series.map((own, i) => (isIdle(listed[i]) ? levelled(own, span) : own)),
    legend: true,
    legendTitle: isCut ? `The best ${MOST_LINES} of ${ranked.length}` : undefined,
  });
}

/** A solver that ends at its start is counted the rounds up to a fault, but has no use for them. */
function spendsNothing({ solver, runs }: Contestant, { key }: Resource): boolean {
  if (key === 'round' && !splitsColumns(solver) && rowSolver(solver).endsAt === 'start') return true;
  return runs.every(({ curve }) => curve.at(-1)?.[key] === 0);
}

/** A run that spends nothing has only a point at 0, which a log axis would lose. So its last value is drawn across. */
function levelled(series: Series, span: readonly number[]): Series {
  const last = series.points.at(-1);
  return { ...series, points: last ? [...new Set(span)].map((x) => ({ ...last, x })) : [], dots: undefined };
}

/** Holds the points to the ceiling. A line that runs away ends where it last meets it. */
function below(ceiling: number, points: readonly Point[], runsAway: boolean): Point[] {
  const end = runsAway ? points.findLastIndex(({ y = 0 }) => y <= ceiling) + 2 : points.length;
  const held = (value?: number): number | undefined => value && Math.min(value, ceiling);
  return points
    .slice(0, end)
    .map(({ x, y, low, high }) => ({ x, y: held(y), low: held(low), high: held(high) }));
}
