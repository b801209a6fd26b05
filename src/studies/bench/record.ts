import { csvTable } from '../../files/csv.js';
import { jsonText } from '../../files/json.js';
import type { Files } from '../../files/output-folder.js';
import { type Machine, thisMachine } from '../../machine.js';
import type { Measurement } from './sweep.js';

const FORMAT_VERSION = 1;

export interface SweepRecord {
  readonly formatVersion: number;
  readonly machine: Machine;
  readonly data: string;
  readonly warmUps: number;
  readonly repeats: number;
  readonly measurements: Measurement[];
}

export function newRecord(data: string, warmUps: number, repeats: number): SweepRecord {
  return { formatVersion: FORMAT_VERSION, machine: thisMachine(), data, warmUps, repeats, measurements: [] };
}

export function recordFiles(record: SweepRecord): Files {
  const rows = record.measurements.map(
    ({ roundMicros, setupSeconds, speedUp, efficiency, waiting, ...setting }) => ({
      ...setting,
      round_us: roundMicros.median,
      round_us_min: roundMicros.min,
      round_us_max: roundMicros.max,
      setup_s: setupSeconds.median,
      speed_up: speedUp,
      efficiency,
      waiting,
      processor: record.machine.processor,
      cores: record.machine.cores,
    }),
  );
  return { 'bench.csv': csvTable(rows), 'bench.json': jsonText(record) };
}
