import type { Graph } from '../graph/types.js';
import type { ReportedSettings } from '../results/result.js';
import type { ColumnSnapshot, RowSnapshot } from '../results/snapshot.js';
import type { LoadedColumns } from './columns/feed.js';
import type { StreamLayout } from './columns/stream-layout.js';
import type { TrainingData } from './training-data.js';

/** A run as it was saved, from which it can go on. */
export interface Checkpoint<
  Data = CheckpointData,
  Snapshot extends RowSnapshot | ColumnSnapshot = RowSnapshot | ColumnSnapshot,
> extends CheckpointProgress,
    CheckpointPlace {
  readonly folder: string;
  /** What never changes in a run, and so is written once, in a file of its own. */
  readonly data: Data;
  /** Absent before the first round. */
  readonly snapshot?: Snapshot;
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
  readonly host?: SavedHost;
}

/** Which host of which run wrote a checkpoint. Nothing about the server is saved. */
export interface SavedHost {
  readonly name: string;
  readonly index: number;
  readonly of: number;
  readonly wait: number;
  readonly continues: boolean;
  /** A random id that tells runs of one name apart. */
  readonly run: string;
  /** A digest of the command that began the run, and of the state of its files. */
  readonly command?: string;
}

/** Besides the graph, it has one of the three. */
export interface CheckpointData {
  readonly graph: Graph;
  readonly training?: TrainingData;
  readonly loaded?: LoadedColumns;
  readonly stream?: StreamLayout;
}

/** What is written again and again. */
export interface CheckpointProgress extends CheckpointHeader, SavedSnapshot {
  /** Whether the run stopped in good order. */
  readonly hasEnded?: boolean;
  /** A host keeps the snapshot before its last, in case another was killed before it had written that. */
  readonly previous?: SavedSnapshot;
}

/** The start of a run has neither field. */
export interface SavedSnapshot {
  readonly snapshot?: RowSnapshot | ColumnSnapshot;
  /** It is the same on all the hosts that saved it together. */
  readonly snapshotId?: string;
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
