import type { Job } from '../cluster/job.js';
import type { Hosting } from '../cluster/placement.js';
import type { Shards } from '../data/partition.js';
import type { Dataset } from '../data/table.js';
import type { Architecture } from '../model/architecture.js';
import type { Timeline } from '../results/timeline.js';

/** The rows, dealt to the nodes, and the layers that the nodes share. */
export interface TrainingData {
  readonly dataset: Dataset;
  readonly shards: Shards;
  readonly architecture: Architecture;
  /** The size of the per-node summaries from which the preprocessing was agreed. */
  readonly summaryBytes?: number;
  /** For an update: every node's β, and the rows that it had before. */
  readonly earlier?: { readonly betas: Float64Array; readonly shards: Job['shards'] };
  /** For an update: what came before it, for the report. */
  readonly prelude?: Timeline;
  /** On one host of several: which nodes are its own, and the rows of them all. */
  readonly share?: { readonly hosting: Hosting; readonly rows: number };
}
