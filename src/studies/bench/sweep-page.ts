import { basename } from 'node:path';
import { lineChart, pointOf, REFERENCE_LINE, type Series } from '../../report/charts/lines.js';
import type { Figure, Page, Section } from '../../report/page.js';
import type { Point } from '../../results/report-data.js';
import { counted, grouped } from '../../text.js';
import type { SweepRecord } from './record.js';
import type { Measurement } from './sweep.js';
import { oversubscriptionNotice, sweepMethod, sweepTable } from './sweep-table.js';
import { sweepVerdict } from './sweep-verdict.js';

type Label = (measurement: Measurement) => string;

const SETTINGS: Label[] = [
  ({ solver }) => basename(solver),
  ({ topology }) => basename(topology),
  ({ hidden }) => `L = ${grouped(hidden)}`,
];

export function sweepPage(record: SweepRecord, command: string): Page {
  const { measurements, data } = record;
  const scalings = [...new Set(measurements.map(({ scaling }) => scaling))];
  return {
    title: `Scale-out on ${data === 'generated' ? 'generated rows' : data}`,
    verdict: sweepVerdict(record),
    sections: [
      { blocks: [`${sweepMethod(record).join('. ')}.`, oversubscriptionNotice(record)] },
      ...scalings.map((scaling) =>
        scalingSection(
          scaling,
          measurements.filter((own) => own.scaling === scaling),
        ),
      ),
      { heading: 'Network size', blocks: [sizeFigure(measurements)] },
      { heading: 'All the measurements', blocks: [sweepTable(measurements, record.machine.cores)] },
      { heading: 'To repeat this sweep', blocks: [{ command }] },
    ],
  };
}

/** A series for each combination of the settings that vary, and of `label`. */
function seriesOf(
  measurements: readonly Measurement[],
  label: Label,
  point: (own: Measurement) => Point,
): Series[] {
  const varying = SETTINGS.filter((setting) => new Set(measurements.map(setting)).size > 1);
  const nameOf: Label = (own) => [...varying, label].map((part) => part(own)).join(', ');
  return [...new Set(measurements.map(nameOf))].map((name) => ({
    name,
    points: measurements
      .filter((own) => nameOf(own) === name)
      .map(point)
      // Strong and weak scaling may both have timed a case.
      .filter(({ x }, i, points) => points.findIndex((other) => other.x === x) === i)
      .sort((a, b) => a.x - b.x),
    dots: 'all',
  }));
}

function scalingSection(scaling: Measurement['scaling'], measurements: readonly Measurement[]): Section {
  const isWeak = scaling === 'weak';
  const counts = [...new Set(measurements.map(({ workers }) => workers))].sort((a, b) => a - b);
  const size: Label = ({ nodes, workers }) =>
    isWeak ? `${counted(nodes / workers, 'node')} a worker` : counted(nodes, 'node');
  const figure = (
    title: string,
    caption: string,
    value: (own: Measurement) => number,
    ideal: (workers: number) => number,
    format: string,
  ): Figure => ({
    name: `${scaling}-${title.toLowerCase()}`,
    title,
    caption,
    spec: lineChart({
      x: { title: 'Workers', whole: true, ticks: counts, log: counts.length > 4 },
      y: { title, fromZero: true, format },
      series: [
        ...seriesOf(measurements, size, (own) => ({ x: own.workers, y: value(own) })),
        { name: 'Ideal', points: counts.map((x) => ({ x, y: ideal(x) })), ...REFERENCE_LINE },
      ],
    }),
  });
  return {
    heading: isWeak
      ? 'Weak scaling: the network grows with the workers'
      : 'Strong scaling: the same network on more workers',
    blocks: [
      figure(
        'Speed-up',
        'Work done in a second, against the fewest workers.',
        ({ speedUp }) => speedUp,
        (workers) => workers / counts[0],
        '~r',
      ),
      figure(
        'Efficiency',
        'The speed-up, over the growth in workers.',
        ({ efficiency }) => efficiency,
        () => 1,
        '.0%',
      ),
    ],
  };
}

function sizeFigure(measurements: readonly Measurement[]): Figure {
  return {
    name: 'round-time',
    title: 'Time per round',
    caption: "The band spans the repeats. A tree's whole exchange counts as one round.",
    spec: lineChart({
      x: { title: 'Nodes, V', log: true },
      y: { title: 'Median round (µs)', log: true },
      series: seriesOf(
        measurements,
        ({ workers }) => counted(workers, 'worker'),
        ({ nodes, roundMicros }) => pointOf(nodes, roundMicros),
      ),
      legend: true,
    }),
  };
}
