import type { Graph } from '../graph/types.js';
import type { ReportedSettings } from '../results/result.js';
import type { ColumnSnapshot, RowSnapshot } from '../results/snapshot.js';
import type { LoadedColumns } from './columns/feed.js';
import type { StreamLayout } from './columns/stream-layout.js';
import type { TrainingData } from './training-data.js';

/** A run as it was saved, from which it can go on. */
export interface Checkpoint<Data = CheckpointData, Snapshot = RowSnapshot | ColumnSnapshot>
  extends CheckpointHeader,
    CheckpointPlace {
  readonly folder: string;
  /** What never changes in a run, and so is written once, in a file of its own. */
  readonly data: Data;
  /** Absent before the first round. */
  readonly snapshot?: Snapshot;
  /** Whether the run stopped in good order. */
  readonly hasEnded?: boolean;
}

export interface CheckpointHeader {
  readonly settings: ReportedSettings;
  /** The folder from which relative paths in the settings count. */
  readonly directory?: string;
  /** The back end and its instruction set, on which the bits depend. */
  readonly kernels: string;
  /** Rounds between checkpoints, if they are not by the clock. */
  readonly every?: number;
  readonly dataDigest: string;
}

/** Besides the graph, it has one of the three. */
export interface CheckpointData {
  readonly graph: Graph;
  readonly training?: TrainingData;
  readonly loaded?: LoadedColumns;
  readonly stream?: StreamLayout;
}

/** What is written again and again. */
export interface CheckpointProgress extends CheckpointHeader {
  readonly snapshot?: RowSnapshot | ColumnSnapshot;
  readonly hasEnded?: boolean;
}

/** Where a folder's checkpoint is. */
export interface CheckpointPlace {
  /** Whether it is of a new run, which has yet to replace the old run in the folder. */
  readonly isPending: boolean;
  /** Changes whenever the checkpoint is written. */
  readonly stamp: string;
}

export type RowCheckpoint = Checkpoint<CheckpointData & { training: TrainingData }, RowSnapshot>;
export type ColumnCheckpoint = Checkpoint<CheckpointData, ColumnSnapshot>;
