import { mkdir } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { cpus, release, totalmem } from 'node:os';
import { join } from 'node:path';
import { usableCores } from '../cluster/cores.js';
import { csvLine } from '../files/csv.js';
import { writeWhole } from '../files/whole.js';
import type { Measurement } from './sweep.js';

const FORMAT_VERSION = 1;
export const RECORD_FILE = 'bench.json';

export interface Machine {
  readonly processor: string;
  readonly cores: number;
  readonly memoryBytes: number;
  readonly system: string;
  readonly node: string;
  readonly coppice: string;
}

export interface SweepRecord {
  readonly formatVersion: number;
  readonly machine: Machine;
  readonly data: string;
  readonly warmUps: number;
  readonly repeats: number;
  readonly measurements: Measurement[];
}

export function newRecord(data: string, warmUps: number, repeats: number): SweepRecord {
  const machine = {
    processor: cpus()[0]?.model.trim() ?? 'unknown',
    cores: usableCores(),
    memoryBytes: totalmem(),
    system: `${process.platform} ${release()} ${process.arch}`,
    node: process.version,
    coppice: createRequire(import.meta.url)('#package').version,
  };
  return { formatVersion: FORMAT_VERSION, machine, data, warmUps, repeats, measurements: [] };
}

export async function saveRecord(folder: string, record: SweepRecord): Promise<void> {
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
  await mkdir(folder, { recursive: true });
  await writeWhole(
    join(folder, 'bench.csv'),
    [Object.keys(rows[0]), ...rows.map(Object.values)].map(csvLine),
  );
  await writeWhole(join(folder, RECORD_FILE), `${JSON.stringify(record, null, 2)}\n`);
}
