import type { ColumnCheckpoint, RowCheckpoint } from '../inputs/checkpoint.js';
import type { RowStream } from '../inputs/chunks.js';
import type { Feed } from '../inputs/columns/feed.js';
import type { TrainingData } from '../inputs/training-data.js';
import type { ColumnSettings, Settings } from '../options/options.js';
import type { DataOrigin } from '../results/result.js';
import type { Network } from './network.js';

interface PlanBase {
  readonly network: Network;
  /** When the call that led here began, by `performance.now`. */
  readonly startedAt: number;
}

export interface RowPlan extends PlanBase {
  readonly splits: 'rows';
  readonly settings: Settings & DataOrigin;
  /** It may still be loading while the workers start. */
  data(): Promise<TrainingData>;
  /** Where the rows of `--online` come from. */
  readonly stream?: RowStream;
  readonly isLive?: boolean;
  readonly resumed?: RowCheckpoint;
}

export interface ColumnPlan extends PlanBase {
  readonly splits: 'columns';
  readonly settings: ColumnSettings & DataOrigin;
  readonly feed: Feed;
  readonly resumed?: ColumnCheckpoint;
  /** Whether a single pass is to be held to the least cost at each check, as the batch solvers are, and not to SGD. */
  readonly isRaced?: boolean;
}

/** A run whose settings are all decided. */
export type RunPlan = RowPlan | ColumnPlan;

/** The rows that a plan learns and tests on. Plans that share them get the same object. */
export async function rowsOf(plan: RunPlan): Promise<object> {
  return plan.splits === 'rows' ? (await plan.data()).dataset : (plan.feed.whole ?? plan.feed);
}

/** Closes the stream that a plan has opened, if any. */
export async function closeInput(plan: RunPlan): Promise<void> {
  await (plan.splits === 'rows' ? plan.stream : plan.feed)?.close();
}
