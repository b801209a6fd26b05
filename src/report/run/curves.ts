import { errorOf } from '../../model/scores.js';
import type { Point, ReportData } from '../../results/report-data.js';
import type { Observation, Result } from '../../results/result.js';
import type { Mark, Timeline } from '../../results/timeline.js';
import { splitsColumns } from '../../solvers/catalogue.js';
import { type Axis, fittingAxis } from '../charts/axes.js';
import { lineChart, REFERENCE_LINE, type Rule, type Series } from '../charts/lines.js';
import { COLOURS } from '../charts/style.js';
import type { Figure, PageBlock } from '../page.js';
import { hasSeveralTargets } from './score-tables.js';

const MARKS: Record<Mark['kind'], Omit<Rule, 'x'>> = {
  failure: { name: 'Nodes fail', colour: COLOURS[1], dash: 'dotted' },
  join: { name: 'Nodes join', colour: COLOURS[2], dash: 'dash-dot' },
  update: { name: 'Rows change', colour: COLOURS[3], dash: 'dash-dot' },
};

export function errorTitle(result: Result): string {
  if (result.test?.rmse === undefined) return 'Test error rate';
  return hasSeveralTargets(result) ? 'Test RMSE, targets pooled' : 'Test RMSE';
}

export function rulesOf({ marks }: Timeline): Rule[] {
  return marks.map(({ round, kind }) => ({ x: round, ...MARKS[kind] }));
}

export function roundTitle({ points }: Timeline): string {
  return points[0]?.round < 0 ? 'Round, from the start of this run' : 'Round';
}

/** A log scale shows the start of a long run, but would squeeze what follows a late fault. */
function roundAxis(timeline: Timeline): Axis {
  const { points, marks } = timeline;
  const last = points[points.length - 1].round;
  const log =
    last >= 1000 && points[0].round >= 0 && marks.every(({ round }) => round > 0 && round < last / 20);
  return { title: roundTitle(timeline), whole: true, log };
}

/** The observations by round or, where rows were predicted before they were learnt, by row. */
export function curveBlocks({ result, timeline, lossRegret }: ReportData): PageBlock[] {
  const { settings, online, reference } = result;
  const { points } = timeline;
  if (points.length < 2) {
    const why =
      settings.solver === 'tree'
        ? 'Under tree the nodes have no weights until the exchange ends'
        : 'The run ended at its first check';
    return [`${why}, so there is no curve to draw.`];
  }
  const byColumns = splitsColumns(settings.solver);
  const isDfog = byColumns && online !== undefined;
  const x = online ? { title: 'Rows learnt', whole: true, log: isDfog } : roundAxis(timeline);
  const own = byColumns ? settings.solver.toUpperCase() : 'Saved model';
  const of = (value: (seen: Observation) => number | undefined): Point[] =>
    points.map((seen) => ({ x: (online ? seen.rows : seen.round) ?? 0, y: value(seen) }));
  const figure = (name: string, y: Axis, caption: string, series: Series[]): Figure => ({
    name,
    title: y.title,
    caption,
    spec: lineChart({
      // Only a linear scale shows that regret grows more slowly than the rows.
      x: name.endsWith('regret') ? { ...x, log: false } : x,
      y,
      series: series.filter((line) => line.points.some((point) => point.y !== undefined)),
      rules: rulesOf(timeline),
    }),
  });
  const lone = (name: string, y: Axis, caption: string, values: readonly Point[]): Figure =>
    figure(name, y, caption, [{ name: y.title, points: values }]);
  const running = 'The mean over the rows so far, each predicted before it was learnt.';
  const hasGap = result.costGap !== undefined;
  const optimality = of((seen) => (hasGap ? seen.costGap : seen.gradientNorm));
  const errors = of((seen) => errorOf(seen.test));
  const regrets = lossRegret ?? of((seen) => seen.regret);
  const finalRounds = of((seen) =>
    seen.round >= (timeline.marks.at(-1)?.round ?? -Infinity) ? errorOf(reference) : undefined,
  );

  return [
    figure('loss', { title: 'Running loss' }, running, [
      { name: own, points: of((seen) => seen.loss) },
      { name: 'Centralised SGD', points: of((seen) => seen.referenceLoss), ...REFERENCE_LINE },
    ]),
    lone(
      'regret',
      { title: 'Regret', fromZero: true },
      'The summed loss and penalty, less those of the best fixed weights in hindsight.',
      of((seen) => seen.regret),
    ),
    lone(
      'loss-regret',
      { title: 'Regret in the loss', fromZero: true },
      'The summed loss, less that of the best fixed weights in hindsight. With --regret, both include the penalty.',
      lossRegret ?? [],
    ),
    lone(
      'regret-per-row',
      { title: 'Regret per row', fromZero: true },
      'That regret, over the rows learnt. It nears 0 if the agents catch up with the best fixed weights.',
      regrets.map(({ x, y }) => ({ x, y: y === undefined ? y : y / x })),
    ),
    lone(
      'running-error',
      { title: online?.rmse === undefined ? 'Running error rate' : 'Running RMSE' },
      running,
      of((seen) => seen.error ?? seen.rmse),
    ),
    lone(
      'disagreement',
      { title: 'Disagreement', log: true },
      byColumns
        ? "The largest ‖zₖ − z̄‖ / ‖z̄‖ over the agents' estimates, in one round."
        : 'The largest ‖βᵢ − β̄‖ / ‖β̄‖ over the nodes, about their mean. A value of 0 is left out.',
      of((seen) => seen.disagreement),
    ),
    lone(
      'distance',
      { title: 'Distance', log: true },
      isDfog
        ? "‖w − w′‖ / ‖w′‖, where w′ has centralised SGD's weights."
        : byColumns
          ? '‖w − w*‖ / ‖w*‖, where w* has the least cost.'
          : 'The largest ‖βᵢ − β*‖ / ‖β*‖ over the nodes, where β* is the answer for the pooled rows.',
      of((seen) => seen.distance),
    ),
    lone(
      'cost',
      { title: hasGap ? 'Cost gap' : 'Gradient norm', log: true },
      hasGap
        ? 'The cost on the training rows, over the least cost, less 1. A value of 0 or below is left out.'
        : "The length of the cost's gradient, on the training rows. It is 0 at the least cost.",
      optimality.filter(({ y }) => y !== undefined).length > 1 ? optimality : [],
    ),
    figure(
      'test-error',
      fittingAxis(
        errorTitle(result),
        [...errors, ...finalRounds].map(({ y }) => y),
      ),
      byColumns ? "Of all the agents' weights together." : 'Of the node whose model is saved.',
      [
        { name: own, points: errors },
        {
          name: isDfog ? 'Centralised SGD, at the end' : 'Centralised',
          points: finalRounds,
          ...REFERENCE_LINE,
        },
      ],
    ),
    ...(result.parts
      ? ["The curves are the largest part's. Its distance is from the answer for all the survivors' rows."]
      : []),
    ...(settings.reference || result.privacy
      ? []
      : ['Add --reference to measure the distance from the centralised answer.']),
    ...(isDfog && online?.regret === undefined && !lossRegret
      ? ['Regret is not shown. It needs rows from files and, if they are many, --regret.']
      : []),
  ];
}
