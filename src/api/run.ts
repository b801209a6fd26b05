import { bucketed } from '../graph/buckets.js';
import { picked } from '../graph/locality.js';
import type { Graph } from '../graph/types.js';
import type { Model } from '../prediction/model.js';
import { betaIn } from '../results/betas.js';
import type { RunRecord } from '../results/record.js';
import type { Observation, Result } from '../results/result.js';
import { saveRunIn } from './run-folder.js';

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
  /** Each agent's inputs, where the columns are split. */
  #inputs?: ReturnType<typeof bucketed>;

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
    if (betas) return betaIn(betas, node, outputs, betas.length / this.graph.nodes / outputs);
    this.#inputs ??= bucketed(owner, this.graph.nodes);
    const inputs = this.#inputs.items.subarray(this.#inputs.offsets[node], this.#inputs.offsets[node + 1]);
    return picked(model.beta, inputs, new Float64Array(inputs.length));
  }

  /** Writes the run folder. One that already holds a run is refused unless `force` is set. */
  async save(folder: string, options: { force?: boolean } = {}): Promise<void> {
    await saveRunIn(folder, this, options.force ?? false);
  }
}
