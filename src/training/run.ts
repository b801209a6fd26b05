import type { NetworkReading } from '../cluster/coordinator.js';
import type { WorkerTimings } from '../cluster/timings.js';
import type { InputError } from '../errors.js';
import { RESULT_FORMAT } from '../formats/result-file.js';
import type { Graph } from '../graph/graph.js';
import type { Model } from '../model/model.js';
import type { TestAnswers } from '../model/scores.js';
import type { NodeMeasure } from '../results/report-data.js';
import type { Timeline } from '../results/timeline.js';
import type { Observation, Result } from './result.js';
import { saveRunIn } from './run-folder.js';

export const RUN_FORMAT_VERSION = RESULT_FORMAT.version;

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
  /** The bad input at which a stream stopped. */
  readonly refusal?: InputError;
  /** Of the checkpoint that the run kept, which `save` keeps too. */
  readonly checkpointStamp?: string;
  readonly answers?: TestAnswers;
  /** What came before an update. */
  readonly prelude?: Timeline;
  /** For each of `history`, what the rounds had taken by then. */
  readonly costs?: readonly Pick<NetworkReading, 'bytes' | 'seconds'>[];
  measureNodes(): NodeMeasure[];
  /** Where a pass did not sum its penalties: `history`, with regret in the loss alone. */
  findLossRegret?(): Observation[];
}

/** A node's part of `betas`, as L × M. */
export function betaIn(betas: Float64Array, node: number, outputs: number, hidden: number): Float64Array {
  const beta = new Float64Array(hidden * outputs);
  for (let m = 0, from = node * beta.length; m < outputs; m++) {
    for (let unit = 0; unit < hidden; unit++) beta[unit * outputs + m] = betas[from++];
  }
  return beta;
}

export class Run {
  readonly result: Result;
  /** What was observed at each check. */
  readonly history: readonly Observation[];
  readonly graph: Graph;
  /** The model of node 0, or of the first survivor; or, where the columns are split, all the agents' weights together. */
  readonly model: Model;
  /** The node of each training row; or, where the columns are split, of each input. */
  readonly owner: Int32Array;
  /** @internal */
  readonly record: RunRecord;

  /** @internal */
  constructor(record: RunRecord) {
    this.record = record;
    this.result = record.result;
    this.history = record.history;
    this.graph = record.graph;
    this.owner = record.owner;
    this.model = record.model;
  }

  /** A node's last weights, L × M, row by row; or an agent's, for its own inputs. */
  betaOf(node: number): Float64Array {
    if (!(Number.isInteger(node) && node >= 0 && node < this.graph.nodes)) {
      throw new RangeError(`There is no node ${node}: they are numbered from 0 to ${this.graph.nodes - 1}.`);
    }
    const { betas, model, owner } = this.record;
    const { outputs } = this.result.data;
    return betas
      ? betaIn(betas, node, outputs, model.beta.length / outputs)
      : model.beta.filter((_, input) => owner[input] === node);
  }

  /** Writes the run folder. One that already holds a run is refused unless `force` is set. */
  async save(folder: string, options: { force?: boolean } = {}): Promise<void> {
    await saveRunIn(folder, this, options.force ?? false);
  }
}
