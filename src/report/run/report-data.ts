import { keptRound, keptRounds, type WorkerTimings, wallTime } from '../../cluster/timings.js';
import type { Graph } from '../../graph/types.js';
import type { TestAnswers } from '../../model/scores.js';
import type { Model } from '../../prediction/model.js';
import type { NodeMeasure, Point, ReportData } from '../../results/report-data.js';
import type { Observation } from '../../results/result.js';
import { type RunHistory, timelineOf } from '../../results/timeline.js';
import { rareClassNotice } from '../../run/rare-classes.js';
import { spreadOf } from '../../statistics.js';
import { pointOf } from '../charts/lines.js';
import { networkLayoutOf } from '../charts/network.js';
import { fitOf } from './fit.js';

const TIME_BINS = 200;

/** What a report needs of a finished run. */
export interface ReportSource extends RunHistory {
  readonly graph: Graph;
  readonly model: Model;
  readonly timings: readonly WorkerTimings[];
  readonly answers?: TestAnswers;
  readonly choseC?: boolean;
  measureNodes(): NodeMeasure[];
  findLossRegret?(): Observation[];
}

export function reportDataOf(record: ReportSource): ReportData {
  const { result, graph, model, answers, timings } = record;
  const { layout, worstOf } = networkLayoutOf(graph);
  return {
    result,
    timeline: timelineOf(record),
    network: layout,
    nodeMeasures: record.measureNodes().map(({ kind, values }) => ({ kind, values: worstOf(values) })),
    fit: answers && fitOf(model.architecture, answers),
    roundTimes: roundTimesOf(timings[0]),
    lossRegret: record.findLossRegret?.().map(({ rows = 0, regret }) => ({ x: rows, y: regret })),
    choseC: record.choseC,
    notice: rareClassNotice(record),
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
