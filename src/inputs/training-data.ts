import type { Job } from '../cluster/job.js';
import type { Hosting } from '../cluster/placement.js';
import type { Shards } from '../data/partition.js';
import type { Dataset } from '../data/table.js';
import type { Architecture } from '../model/architecture.js';
import type { Timeline } from '../results/timeline.js';
import type { ExamplePasses } from './examples.js';
import type { Sites } from './sites.js';

/** The rows, dealt to the nodes, and the layers that the nodes share. */
export interface TrainingData {
  readonly dataset: Dataset;
  /**
   * Where the rows are, if they do not fit in memory. `dataset` then has no training rows, and of the test rows only
   * room for their targets.
   */
  readonly passes?: ExamplePasses;
  readonly shards: Shards;
  readonly sites?: Sites;
  readonly architecture: Architecture;
  /** The size of the per-node summaries from which the preprocessing was agreed. */
  readonly summaryBytes?: number;
  /** An update starts from every node's β, and the rows that it had before. */
  readonly earlier?: { readonly betas: Float64Array; readonly shards: Job['shards'] };
  /** An update keeps the earlier run's timeline for its report. */
  readonly prelude?: Timeline;
  /** If there are several hosts. */
  readonly share?: HostShare;
}

/** Which nodes are this host's, and how many rows all the hosts' nodes have. */
export interface HostShare {
  readonly hosting: Hosting;
  readonly rows: number;
  /** Each node's count, where the shards have only this host's rows. */
  readonly nodeRows?: Int32Array;
}
