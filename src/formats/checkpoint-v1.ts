// Reads checkpoints of format version 1, in which the parts of a split network ran one after another.

import type { NodeStates } from '../cluster/job.js';
import type { RunTraffic } from '../cluster/traffic.js';
import type { Graph } from '../graph/types.js';
import type { Checkpoint, CheckpointHeader } from '../inputs/checkpoint.js';
import type { LoadedColumns } from '../inputs/columns/feed.js';
import type { TrainingData } from '../inputs/training-data.js';
import { epochsOf } from '../options/epochs.js';
import type { ReportedSettings } from '../results/result.js';
import type { Check, ColumnSnapshot, RowSnapshot, ScoreSnapshot } from '../results/snapshot.js';

interface RowsV1 {
  readonly epoch: number;
  /** Those that had already had this epoch's rounds. */
  readonly parts: readonly { readonly rounds: number }[];
  readonly checks: readonly Check[];
  readonly traffic: RunTraffic;
  readonly c?: number;
  readonly betas?: Float64Array;
  /** Of the next part. */
  readonly underway?: {
    readonly round: number;
    readonly checks: readonly Check[];
    readonly states: NodeStates;
  };
  readonly ended?: { readonly c: number };
}

type ColumnsV1 = Omit<ColumnSnapshot, 'scores'> & { readonly observer: ScoreSnapshot };

export interface ProgressV1 extends CheckpointHeader {
  readonly standing?: RowsV1 | ColumnsV1;
}

export interface DataV1 {
  readonly graph: Graph;
  readonly material?: TrainingData;
  readonly stock?: LoadedColumns;
}

export function dataFromV1({ graph, material, stock }: DataV1): Checkpoint['data'] {
  return { graph, training: material, loaded: stock };
}

export function progressFromV1({
  standing,
  ...header
}: ProgressV1): CheckpointHeader & Pick<Checkpoint, 'snapshot' | 'hasEnded'> {
  if (!standing) return header;
  if ('observer' in standing) return { ...header, snapshot: { ...standing, scores: standing.observer } };
  return {
    ...header,
    snapshot: rowsFromV1(standing, header.settings),
    hasEnded: standing.ended !== undefined,
  };
}

/** Only the largest part's state is taken. Any other goes on from its nodes' weights. */
function rowsFromV1(
  { epoch, parts, checks, traffic, c, betas, underway, ended }: RowsV1,
  settings: ReportedSettings,
): RowSnapshot {
  const startRound = epochsOf(settings)[epoch].round;
  const main = parts.length === 0 ? underway : undefined;
  const round = main?.round ?? (underway ? parts[0].rounds : startRound);
  return {
    epoch,
    round,
    origin: 0,
    c: ended?.c ?? c,
    choosesC: settings.c === 'auto' && c === undefined,
    history: [...checks, ...(main?.checks ?? [])],
    traffic,
    betas,
    parts: main ? [{ round, startRound, firstCheck: startRound, states: main.states }] : [],
  };
}
