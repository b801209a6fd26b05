import { basename } from 'node:path';
import type { NodeMeasure, ReportData } from '../../results/report-data.js';
import type { Result } from '../../results/result.js';
import { splitsColumns } from '../../solvers/catalogue.js';
import { byteSize, counted } from '../../text.js';
import { rangeOf } from '../charts/axes.js';
import { barChart, stackedChart } from '../charts/bars.js';
import { lineChart } from '../charts/lines.js';
import { networkChart } from '../charts/network.js';
import type { Figure, Page, PageBlock } from '../page.js';
import { errorText, type Line, outcomeLines } from '../run-summary.js';
import { settingLines } from '../setting-lines.js';
import { curveBlocks, errorTitle, roundTitle, rulesOf } from './curves.js';
import { faultSections } from './faults.js';
import { fitFigures } from './fit.js';
import { keyScoresOf, noticesOf, runVerdict } from './opening.js';
import { commandFor } from './repeat-command.js';
import { scoreTable } from './score-tables.js';
import { siteSections } from './sites.js';

export function runPage(reportData: ReportData): Page {
  const { result } = reportData;
  const { settings, graph } = result;
  return {
    title: `${basename(settings.solver)} on ${counted(graph.nodes, 'node')}${sourceOf(settings)}`,
    verdict: runVerdict(result),
    sections: [
      { blocks: [...noticesOf(reportData), ...modelBlocks(reportData)] },
      ...faultSections(result),
      ...siteSections(result),
      { heading: 'Progress', blocks: curveBlocks(reportData) },
      {
        heading: 'The network',
        blocks: reportData.nodeMeasures.map((measure) => networkFigure(reportData, measure)),
      },
      { heading: 'Time and traffic', blocks: [...timeFigures(reportData), trafficFigure(result)] },
      { heading: 'To repeat this run', blocks: settingBlocks(reportData) },
    ],
  };
}

/** The scores, then what lies behind them, then the rest of the summary. */
function modelBlocks(reportData: ReportData): (PageBlock | undefined)[] {
  const { result, fit } = reportData;
  const { scores, rest } = keyScoresOf(result, outcomeLines(result));
  const figures = fit ? fitFigures(fit, result.data.testRows) : [];
  const table = scoreTable(reportData);
  const [first, ...others] = figures;
  const shownApart = ['Faults', 'Test error', ...(table ? ['By target'] : [])];
  const lines = {
    rows: [...settingLines(result), ...without(shownApart, rest)],
    // It fills the place that the figures leave empty.
    isBeside: (figures.length + (table?.isBeside ? 1 : 0)) % 2 === 1,
  };
  return [
    { scores },
    fit ? undefined : 'There were no test rows to try the model on. Give some with --test.',
    ...(table?.isBeside ? [first, table, ...others, lines] : [...figures, lines, table]),
  ];
}

/** A line with no label goes on from the one above it, and is dropped with it. */
function without(labels: readonly string[], lines: readonly Line[]): Line[] {
  let current = '';
  return lines.filter(([label]) => {
    current = label || current;
    return !labels.includes(current);
  });
}

/** The data's name, to follow a title. */
export function sourceOf({ experiment, files }: Result['settings']): string {
  const names = files?.slice(0, 4).map((file, i) => (i < 3 ? basename(file) : '…'));
  const source = experiment ?? names?.join(', ');
  return source ? `: ${source}` : '';
}

function networkFigure({ result, network }: ReportData, { kind, values }: NodeMeasure): Figure {
  const byColumns = splitsColumns(result.settings.solver);
  const title = {
    test: errorTitle(result),
    distance: byColumns
      ? `Distance of each agent's weights from ${result.online ? "SGD's" : 'the best'}`
      : 'Distance from the centralised weights',
    disagreement: byColumns
      ? "Distance of each agent's last z from the mean"
      : "Distance from the nodes' mean weights",
  }[kind];
  const known = [...values].filter(Number.isFinite);
  const [least, most] = known.length > 0 ? rangeOf(known).map(errorText) : [];
  const notes = [
    least &&
      (least === most ? `At the end, it is ${least} for all.` : `At the end, from ${least} to ${most}.`),
    network.isGrid && 'Each square shows the worst of the nodes in it.',
    !network.links && 'The links are too many to draw.',
    known.length < values.length &&
      (result.status === 'diverged'
        ? 'A cross is a node that overflowed or is absent.'
        : 'A cross is an absent node.'),
  ];
  return {
    name: `network-${kind}`,
    title,
    caption: notes.filter(Boolean).join(' '),
    spec: networkChart(network, { title, values }),
  };
}

function timeFigures({ result, roundTimes, timeline }: ReportData): Figure[] {
  const { settings, profile, rounds } = result;
  if (rounds === 0) return [];
  const isBanded = roundTimes.some(({ low, high }) => low !== high);
  const byRound: Figure = {
    name: 'round-time',
    title: 'Time per round',
    caption: isBanded
      ? 'The median of nearby rounds, in a band from the quickest to the slowest.'
      : 'On worker 0, waiting included.',
    spec: lineChart({
      x: { title: roundTitle(timeline), whole: true },
      y: { title: 'Wall time (µs)', log: true },
      series: [{ name: 'Time per round', points: roundTimes }],
      rules: rulesOf(timeline).filter(({ x }) => x > 0),
    }),
  };
  const [scale, unit] = result.seconds.rounds < 1 ? [1e3, 'ms'] : [1, 's'];
  const phases = ['Compute', 'Mail', 'Waiting', ...(result.host ? ['Waiting for hosts'] : [])];
  const byWorker: Figure = {
    name: 'workers',
    title: "Each worker's time",
    caption: 'Mail is the copying of messages. A worker waits at the barrier for the slowest.',
    spec: stackedChart(
      { rows: 'Worker', values: `Time over all the rounds (${unit})` },
      phases,
      profile.workers.map(({ compute, mail, wait, peerWait = 0 }) =>
        [compute, mail, Math.max(0, wait - peerWait), peerWait]
          .slice(0, phases.length)
          .map((seconds) => scale * seconds),
      ),
    ),
  };
  // A tree's hops have no times of their own.
  return settings.solver === 'tree' ? [byWorker] : [byRound, byWorker];
}

function trafficFigure({ settings, traffic, data, graph, online }: Result): Figure {
  const bars = [
    { name: "The solver's messages", value: traffic.bytes },
    { name: 'Sums across the network', value: traffic.reduce.bytes },
    {
      name: 'For scale: the training rows',
      value: 8 * (online?.rows ?? data.rows) * (data.inputs + data.outputs),
      isForScale: true,
    },
  ];
  return {
    name: 'traffic',
    title: 'Traffic',
    caption: `At 8 bytes a number${settings.compress ? ', but for the compressed messages' : ''}. The solver sent ${counted(traffic.messages, 'message')}, or ${byteSize(traffic.bytes / graph.nodes)} for each node.`,
    spec: barChart(bars.map((bar) => ({ ...bar, label: byteSize(bar.value) }))),
  };
}

function settingBlocks({ result, choseC }: ReportData): (PageBlock | undefined)[] {
  const { settings } = result;
  const command = commandFor(settings, { choseC, choseStep: result.search !== undefined });
  const items = Object.entries(settings).flatMap(([key, value]) =>
    value === undefined ? [] : `${key}: ${typeof value === 'object' ? JSON.stringify(value) : value}`,
  );
  return [
    command ? { command } : 'A program gave this run its rows or its graph, so no command repeats it.',
    command && settings.of ? "Add --nats, since the server's address is not saved." : undefined,
    { summary: 'Every setting, as the run resolved it', items },
  ];
}
