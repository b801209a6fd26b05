import type { NetworkReading } from '../cluster/coordinator.js';
import type { WorkerTimings } from '../cluster/timings.js';
import type { InputError } from '../errors.js';
import type { Graph } from '../graph/types.js';
import type { GatherSpan } from '../hosts/gather-log.js';
import type { TestAnswers } from '../model/scores.js';
import type { Model } from '../prediction/model.js';
import type { HostChange } from './host-changes.js';
import type { NodeMeasure } from './report-data.js';
import type { Observation, Result } from './result.js';
import type { Timeline } from './timeline.js';

/** All that a run leaves behind. What only a report needs is worked out when it asks. */
export interface RunRecord {
  readonly result: Result;
  readonly history: readonly Observation[];
  readonly graph: Graph;
  readonly model: Model;
  /** V × M × L, as the kernels keep them. Where the columns are split, the model has all the weights. */
  readonly betas?: Float64Array;
  readonly owner: Int32Array;
  readonly timings: readonly WorkerTimings[];
  /** On a host, when its main thread waited for the others. */
  readonly gathers?: readonly GatherSpan[];
  /** The bad input at which a stream stopped. */
  readonly refusal?: InputError;
  /** Of the checkpoint that the run kept, which `save` keeps too. */
  readonly checkpointStamp?: string;
  /** On a host, if others were lost. */
  readonly hostChanges?: readonly HostChange[];
  readonly answers?: TestAnswers;
  /** What came before an update. */
  readonly prelude?: Timeline;
  /** For each of `history`, what the rounds had taken by then. */
  readonly costs?: readonly Pick<NetworkReading, 'bytes' | 'seconds' | 'simulated'>[];
  /** Whether the run chose its C, which the result's settings then have in place of `auto`. */
  readonly choseC?: boolean;
  measureNodes(): NodeMeasure[];
  /** Where a pass did not sum its penalties: `history`, with regret in the loss alone. */
  findLossRegret?(): Observation[];
}
