// report.safetensors: all that a run's page is drawn from.

import { existsSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod/mini';
import { InputError } from '../errors.js';
import { readBundle, writeBundle } from '../files/bundle.js';
import type { Format } from '../files/format.js';
import type { ReportData } from '../results/report-data.js';
import {
  fromSavedResult,
  onlineSchema,
  optimalityFields,
  resultSchema,
  scoresSchema,
  toSavedResult,
} from './result-file.js';
import { anyNumber, checked, fields, floats, integers, list, type Unchanged } from './schema.js';

export const REPORT_DATA_FILE = 'report.safetensors';
const FORMAT: Format = { name: 'coppice-report', version: 1 };

export function observationSchema() {
  return z.extend(onlineSchema(), {
    ...fields(anyNumber(), 'round', 'disagreement'),
    ...fields(z.optional(anyNumber()), 'distance', 'gradientEvaluations'),
    ...optimalityFields(),
    test: z.optional(scoresSchema()),
  });
}

export function timelineSchema() {
  const mark = z.object({ round: anyNumber(), kind: z.enum(['failure', 'join', 'update']) });
  return z.object({ points: list(observationSchema()), marks: list(mark) });
}

function reportSchema() {
  const [number, name] = [anyNumber(), z.string()];
  const points = list(z.object({ x: number, ...fields(z.optional(number), 'y', 'low', 'high') }));
  const confusion = z.object({ classes: list(name), counts: list(z.array(number)) });
  const sample = z.object({
    target: name,
    ...fields(list(number), 'actual', 'predicted'),
    input: z.optional(z.object({ name, values: list(number) })),
  });
  return z.object({
    result: resultSchema(),
    timeline: timelineSchema(),
    drawing: z.object({ places: floats(), areSquares: z.boolean(), links: z.optional(integers()) }),
    shadings: list(z.object({ kind: z.enum(['test', 'distance', 'disagreement']), values: floats() })),
    fit: z.optional(z.union([confusion, list(sample)])),
    roundTimes: points,
    lossRegret: z.optional(points),
    choseC: z.optional(z.boolean()),
    notice: z.optional(z.string()),
  });
}

type SavedReport = z.output<ReturnType<typeof reportSchema>>;

function toSaved({ result, network, nodeMeasures, ...rest }: ReportData): SavedReport {
  type Rest = Omit<SavedReport, 'result' | 'drawing' | 'shadings'>;
  return {
    result: toSavedResult(result),
    drawing: { places: network.positions, areSquares: network.isGrid, links: network.links },
    shadings: nodeMeasures.map(({ kind, values }) => ({ kind, values })),
    ...(rest satisfies Unchanged<typeof rest, Rest>),
  };
}

function fromSaved({ result, drawing, shadings, ...rest }: SavedReport): ReportData {
  return {
    result: fromSavedResult(result),
    network: { positions: drawing.places, isGrid: drawing.areSquares, links: drawing.links },
    nodeMeasures: shadings,
    ...rest,
  };
}

export async function writeReportData(path: string, data: ReportData): Promise<void> {
  await writeBundle(path, FORMAT, toSaved(data));
}

export function hasReportData(folder: string): boolean {
  return existsSync(join(folder, REPORT_DATA_FILE));
}

export async function readReportData(folder: string): Promise<ReportData> {
  if (!hasReportData(folder))
    throw new InputError(
      `${folder} has no ${REPORT_DATA_FILE}. Give the --out folder of a run that has ended.`,
    );
  const path = join(folder, REPORT_DATA_FILE);
  return fromSaved(checked(path, reportSchema(), (await readBundle(path, FORMAT)).value));
}
