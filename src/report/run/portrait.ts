import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { keptRound, keptRounds, type WorkerTimings, wallTime } from '../../cluster/timings.js';
import { InputError } from '../../errors.js';
import { readBundle, writeBundle } from '../../files/bundle.js';
import { spreadOf } from '../../statistics.js';
import type { Result } from '../../training/result.js';
import type { NodeMeasure, RunRecord } from '../../training/run.js';
import { type Point, pointOf } from '../charts/lines.js';
import { type Drawing, drawingOf } from '../charts/network.js';
import { type Fit, fitOf } from './fit.js';
import { type Timeline, timelineOf } from './timeline.js';

export const PORTRAIT_FILE = 'report.safetensors';
const FORMAT = { name: 'coppice-report', version: 1 };
const TIME_BINS = 200;

/** All that a run's report shows. Its size is bounded, however large or long the run. */
export interface Portrait {
  readonly result: Result;
  readonly timeline: Timeline;
  readonly drawing: Drawing;
  /** With a value for each of the drawing's places. */
  readonly shadings: readonly NodeMeasure[];
  readonly fit?: Fit;
  /** By round: the median, least and most microseconds of the kept rounds about it. */
  readonly roundTimes: readonly Point[];
  /** By rows learnt. */
  readonly lossRegret?: readonly Point[];
}

export function portraitOf(record: RunRecord): Portrait {
  const { result, graph, model, answers, timings } = record;
  const { drawing, worstOf } = drawingOf(graph);
  return {
    result,
    timeline: timelineOf(record),
    drawing,
    shadings: record.measureNodes().map(({ kind, values }) => ({ kind, values: worstOf(values) })),
    fit: answers && fitOf(model.architecture, answers),
    roundTimes: roundTimesOf(timings[0]),
    lossRegret: record.findLossRegret?.().map(({ rows = 0, regret }) => ({ x: rows, y: regret })),
  };
}

function roundTimesOf(timings: WorkerTimings): Point[] {
  const kept = Array.from({ length: keptRounds(timings) }, (_, index) => keptRound(timings, index));
  const width = ((kept.at(-1)?.round ?? 0) - (kept.at(0)?.round ?? 0) + 1) / TIME_BINS;
  const bins: (typeof kept)[] = [];
  for (const times of kept) {
    const bin = bins.at(-1);
    if (bin && times.round < bin[0].round + width) bin.push(times);
    else bins.push([times]);
  }
  return bins.map((bin) => pointOf(bin[bin.length >> 1].round, spreadOf(bin.map(wallTime))));
}

export async function writePortrait(path: string, portrait: Portrait): Promise<void> {
  await writeBundle(path, FORMAT, portrait);
}

export function hasPortrait(folder: string): boolean {
  return existsSync(join(folder, PORTRAIT_FILE));
}

export async function readPortrait(folder: string): Promise<Portrait> {
  if (!hasPortrait(folder))
    throw new InputError(`${folder} has no ${PORTRAIT_FILE}. Give the --out folder of a run that has ended.`);
  return (await readBundle<Portrait>(join(folder, PORTRAIT_FILE), FORMAT)).value;
}
