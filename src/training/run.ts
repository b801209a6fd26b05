import type { WorkerTimings } from '../cluster/timings.js';
import type { Graph } from '../graph/graph.js';
import type { Architecture } from '../model/architecture.js';
import { Model } from '../model/model.js';
import type { Observation, Result } from './result.js';
import { writeRunFolder } from './run-folder.js';

export const RUN_FORMAT_VERSION = 1;

/** All that a run leaves behind. */
export interface RunRecord {
  readonly result: Result;
  readonly history: readonly Observation[];
  readonly graph: Graph;
  readonly architecture: Architecture;
  /** V × M × L, as the kernels keep them. */
  readonly betas: Float64Array;
  readonly owner: Int32Array;
  readonly timings: readonly WorkerTimings[];
}

export class Run {
  readonly result: Result;
  /** Disagreement, distance and test score at each check. */
  readonly history: readonly Observation[];
  readonly graph: Graph;
  /** Node 0's model. */
  readonly model: Model;
  /** The node of each training row. */
  readonly owner: Int32Array;
  readonly #record: RunRecord;

  /** @internal */
  constructor(record: RunRecord) {
    this.#record = record;
    this.result = record.result;
    this.history = record.history;
    this.graph = record.graph;
    this.owner = record.owner;
    this.model = new Model(record.architecture, this.betaOf(0));
  }

  /** A node's last weights, L × M, row by row. */
  betaOf(node: number): Float64Array {
    if (!(Number.isInteger(node) && node >= 0 && node < this.graph.nodes)) {
      throw new RangeError(`There is no node ${node}: they are numbered from 0 to ${this.graph.nodes - 1}.`);
    }
    const { outputs } = this.result.data;
    const { hidden } = this.result.settings;
    const beta = new Float64Array(hidden * outputs);
    for (let m = 0, from = node * beta.length; m < outputs; m++) {
      for (let unit = 0; unit < hidden; unit++) beta[unit * outputs + m] = this.#record.betas[from++];
    }
    return beta;
  }

  /** Writes the run folder. One that already holds a run is refused unless `force` is set. */
  async save(folder: string, options: { force?: boolean } = {}): Promise<void> {
    await writeRunFolder(folder, this, this.#record.timings, options.force ?? false);
  }
}
