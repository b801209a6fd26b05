import { describeMachine } from '../../machine.js';
import type { TextTable } from '../../report/page.js';
import { counted, duration, grouped, percent } from '../../text.js';
import type { SweepRecord } from './record.js';
import type { Measurement } from './sweep.js';

const micros = (value: number): string => duration(value / 1e6);

/** A negative width sets a column to the left. */
const COLUMNS: [title: string, width: number, cell: (measurement: Measurement, cores: number) => string][] = [
  ['Scaling', -7, ({ scaling }) => scaling],
  ['Solver', -11, ({ solver }) => solver],
  ['Topology', -11, ({ topology }) => topology],
  ['Nodes', 7, ({ nodes }) => grouped(nodes)],
  ['L', 5, ({ hidden }) => grouped(hidden)],
  ['Workers', 7, ({ workers }, cores) => (workers > cores ? '*' : '') + grouped(workers)],
  ['Round', 8, ({ roundMicros }) => micros(roundMicros.median)],
  ['Spread', 6, ({ roundMicros: { min, max, median } }) => `±${percent((max - min) / (2 * median))}`],
  ['Speed-up', 8, ({ speedUp }) => `${speedUp.toFixed(2)}×`],
  ['Efficiency', 10, ({ efficiency }) => percent(efficiency)],
  ['Waiting', 7, ({ waiting }) => percent(waiting)],
];

function line(cells: readonly string[]): string {
  return `${cells.map((cell, i) => (COLUMNS[i][1] < 0 ? cell.padEnd(-COLUMNS[i][1]) : cell.padStart(COLUMNS[i][1]))).join('  ')}\n`;
}

export function sweepMethod({ machine, repeats, warmUps }: SweepRecord): string[] {
  return [
    describeMachine(machine),
    `The median of ${counted(repeats, 'run')}, after ${counted(warmUps, 'warm-up')}`,
  ];
}

/** Says why some rows are marked, if any are. */
export function oversubscriptionNotice({
  machine: { cores },
  measurements,
}: SweepRecord): string | undefined {
  if (measurements.every(({ workers }) => workers <= cores)) return undefined;
  return `Cases with more workers than the ${counted(cores, 'usable core')} here (*) show how the workers share a core, not how the solver scales.`;
}

export function sweepTable(measurements: readonly Measurement[], cores: number): Required<TextTable> {
  return {
    header: COLUMNS.map(([title]) => title),
    rows: measurements.map((measurement) => COLUMNS.map(([, , cell]) => cell(measurement, cores))),
  };
}

export function sweepHeading(record: SweepRecord): string {
  return `${sweepMethod(record).join('\n')}\n\n${line(sweepTable([], record.machine.cores).header)}`;
}

export function sweepLines(measurements: readonly Measurement[], cores: number): string {
  return sweepTable(measurements, cores).rows.map(line).join('');
}
