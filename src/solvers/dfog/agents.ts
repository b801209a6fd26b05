import type { LabelledRows } from '../../data/labelled-rows.js';
import type { AgentKernels } from '../../kernels/agent-kernels.js';
import type { Block } from '../../kernels/block.js';
import type { Memory } from '../../kernels/memory.js';
import { MARGIN_LOSSES } from '../../objectives/margin-losses.js';
import type { MeanCost } from '../../objectives/mean-cost.js';
import { PENALTIES, penaltyOf } from '../../objectives/penalties.js';
import { ELSEWHERE, GROUP_BITS, OwnRows, type Places } from './own-rows.js';

export interface Rule extends MeanCost {
  readonly mu: number;
  readonly batch: number;
}

/** Weights as the kernels keep them, with the penalty still owing. */
export interface LazyWeights {
  /** For each input: its stored entry, and the shrinkage that it has paid. */
  readonly entries: Float64Array;
  readonly scale: number;
  readonly shrinkage: number;
}

/**
 * Some of DFOG's K agents, each with its own columns and their weights. For batch t = 1, 2, …
 *
 *     zₖ = K · xₖ·wₖ        then, once the agents have averaged z,
 *     wₖ −= μ/√t · (f′(zₖ, y) xₖ + λ ∇r(wₖ))
 *
 * One agent with every column is centralised SGD.
 */
export class Agents {
  readonly rows: OwnRows;
  readonly #memory: Memory;
  readonly #kernels: AgentKernels;
  readonly #rule: Rule;
  readonly #localOf: Int32Array;
  /** The inputs that are learnt here, in the order of their weights. */
  readonly #own: number[] = [];
  #places: Places = { groups: new Uint8Array(), pairs: new Int32Array() };
  #knownInputs = 0;
  #stored: Float64Array = new Float64Array();
  #paid: Float64Array = new Float64Array();

  constructor(
    memory: Memory,
    kernels: AgentKernels,
    rule: Rule,
    count: number,
    readonly held: Int32Array,
  ) {
    this.rows = new OwnRows(memory, kernels);
    this.#memory = memory;
    this.#kernels = kernels;
    this.#rule = rule;
    this.#localOf = new Int32Array(count).fill(ELSEWHERE);
    for (const [local, agent] of held.entries()) this.#localOf[agent] = local;
    kernels.setRule(MARGIN_LOSSES.indexOf(rule.loss), rule.mu, rule.lambda, count, held.length);
    kernels.setPenalty(PENALTIES.indexOf(rule.penalty), rule.prior);
  }

  /** Takes on more inputs, given the agent of each. */
  adopt(owners: Int32Array): void {
    const known = this.#own.length;
    const inputs = this.#knownInputs + owners.length;
    if (this.#places.pairs.length < 2 * inputs) {
      const room = this.#places.pairs.length / 2 + inputs;
      this.#places = {
        groups: copied(this.#places.groups, new Uint8Array((room >> GROUP_BITS) + 1)),
        pairs: copied(this.#places.pairs, new Int32Array(2 * room).fill(ELSEWHERE)),
      };
    }
    const { groups, pairs } = this.#places;
    for (let i = 0, input = this.#knownInputs; input < inputs; i++, input++) {
      const local = this.#localOf[owners[i]];
      if (local === ELSEWHERE) continue;
      groups[input >> GROUP_BITS] = 1;
      pairs[2 * input] = this.#own.push(input) - 1;
      pairs[2 * input + 1] = local;
    }
    this.#knownInputs = inputs;
    const count = this.#own.length;
    if (this.#stored.length < count) {
      [this.#stored, this.#paid] = [this.#stored, this.#paid].map((old) =>
        copied(old, this.#memory.floats(old.length + count)),
      );
    }
    if (this.#rule.penalty === 'kl') this.#stored.fill(this.#rule.prior, known, count);
    this.#kernels.setWeights(count, this.#stored.byteOffset, this.#paid.byteOffset);
  }

  /** Takes its own columns of the rows from `top` up to `end`, which it then numbers from 0. */
  load(rows: LabelledRows, top: number, end: number, caps?: Float64Array): void {
    this.rows.pick(rows, top, end, this.#places);
    if (caps) this.rows.capSteps(caps.subarray(top, end));
  }

  /** Writes a row of z for each agent, for the batch that begins at row `top`. */
  estimate(top: number, z: Block): void {
    this.#kernels.estimate(top, this.#endOfBatch(top), z.address, z.rowStep);
  }

  /** Takes step `t`, on the batch that begins at row `top`. */
  learn(top: number, t: number, z: Block): void {
    this.#kernels.learn(top, this.#endOfBatch(top), t, z.address, z.rowStep);
  }

  reportWeights(weights: Float64Array): void {
    this.#own.forEach((input, place) => {
      weights[input] = this.#kernels.weightOf(place);
    });
  }

  /** Writes the entries of this worker's inputs, and leaves the others' alone. */
  save(entries: Float64Array): LazyWeights {
    for (const [place, input] of this.#own.entries()) {
      entries[2 * input] = this.#stored[place];
      entries[2 * input + 1] = this.#paid[place];
    }
    return { entries, scale: this.#kernels.owedScale(), shrinkage: this.#kernels.owedShrinkage() };
  }

  restore({ entries, scale, shrinkage }: LazyWeights): void {
    for (const [place, input] of this.#own.entries()) {
      this.#stored[place] = entries[2 * input];
      this.#paid[place] = entries[2 * input + 1];
    }
    this.#kernels.setOwed(scale, shrinkage);
  }

  /** Adds each agent's λ r(wₖ), once for each row of the batch. Only regret needs this walk over all weights. */
  addPenalties(top: number, sums: Float64Array): void {
    const { penalty, prior, lambda } = this.#rule;
    const times = lambda * (this.#endOfBatch(top) - top);
    this.#own.forEach((input, place) => {
      sums[this.#places.pairs[2 * input + 1]] +=
        times * penaltyOf(penalty, this.#kernels.weightOf(place), prior);
    });
  }

  #endOfBatch(top: number): number {
    return Math.min(this.rows.count, top + this.#rule.batch);
  }
}

function copied<T extends Uint8Array | Int32Array | Float64Array>(values: T, larger: T): T {
  larger.set(values);
  return larger;
}
