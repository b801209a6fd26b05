import type { LabelledRows } from '../../data/labelled-rows.js';
import type { Chunk } from '../../inputs/columns/feed.js';
import type { Block } from '../../kernels/block.js';
import { wasmModule } from '../../kernels/load.js';
import { Memory } from '../../kernels/memory.js';
import type { ScoreSnapshot } from '../../results/snapshot.js';
import { Agents, type Rule } from '../../solvers/dfog/agents.js';
import { endOfSlice, sumTerms } from '../../solvers/dfog/own-rows.js';
import { Tally } from './tally.js';

/** Centralised SGD on the same rows, kept in step with the agents. */
export class Reference {
  readonly tally = new Tally();
  readonly #rule: Rule;
  readonly #learner: Agents;
  readonly #z: Block;
  #round = 0;

  constructor(rule: Rule) {
    this.#rule = rule;
    const module = wasmModule();
    const memory = new Memory({ name: 'wasm', module });
    this.#learner = new Agents(memory, memory.openAgentKernels(module), rule, 1, Int32Array.of(0));
    this.#z = memory.block(1, rule.batch);
  }

  adopt({ owners }: Chunk): void {
    this.#learner.adopt(new Int32Array(owners.length));
  }

  follow(rows: LabelledRows, first: number, limit: number, caps?: Float64Array): void {
    const { batch } = this.#rule;
    for (let top = first, end = first; top < limit; top = end) {
      end = endOfSlice(rows, top, limit, batch);
      this.#learner.load(rows, top, end, caps);
      for (let row = 0; row < end - top; row += batch) {
        this.#learner.estimate(row, this.#z);
        this.#learner.learn(row, ++this.#round, this.#z);
      }
      const margins = new Float64Array(end - top);
      // Its one agent holds every entry.
      sumTerms(rows, top, end, this.#learner.rows.terms, rows.offsets[top], margins);
      this.tally.add(this.#rule, margins, rows.labels.subarray(top));
    }
  }

  save(inputs: number): ScoreSnapshot['reference'] {
    return { tally: { ...this.tally }, weights: this.#learner.save(new Float64Array(2 * inputs)) };
  }

  restore({ tally, weights }: NonNullable<ScoreSnapshot['reference']>, round: number): void {
    Object.assign(this.tally, tally);
    this.#learner.restore(weights);
    this.#round = round;
  }

  weights(inputs: number): Float64Array {
    const weights = new Float64Array(inputs);
    this.#learner.reportWeights(weights);
    return weights;
  }
}
