import type { LabelledRows } from '../../data/labelled-rows.js';
import { type MarginLoss, slopeAt } from './losses.js';
import { type Penalty, penaltyOf, Weights } from './weights.js';

/** How the agents learn. */
export interface Rule {
  readonly loss: MarginLoss;
  readonly penalty: Penalty;
  readonly mu: number;
  readonly lambda: number;
  readonly batch: number;
  /** The KL penalty's p: 1/d. */
  readonly prior: number;
}

/** Agent i's estimate for row j of a batch is `memory.numbers[start + i · rowStep + j]`. */
export interface Estimates {
  readonly memory: { readonly numbers: Float64Array };
  readonly start: number;
  readonly rowStep: number;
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
  readonly weights: Weights;
  readonly #rule: Rule;
  readonly #count: number;
  readonly #localOf: Int32Array;
  /** Each input's agent, as a place among those held here, or −1. */
  #holderOf = new Int32Array();
  #knownInputs = 0;

  // The entries of the loaded rows that belong to these agents.
  #labels: Float64Array = new Float64Array();
  #offsets = new Int32Array();
  #places = new Int32Array();
  #inputs = new Int32Array();
  #holders = new Int32Array();
  #values = new Float64Array();
  #terms = new Float64Array();

  constructor(
    rule: Rule,
    count: number,
    readonly held: Int32Array,
  ) {
    this.weights = new Weights(rule.penalty, rule.prior);
    this.#rule = rule;
    this.#count = count;
    this.#localOf = new Int32Array(count).fill(-1);
    for (const [local, agent] of held.entries()) this.#localOf[agent] = local;
  }

  /** Takes its own columns of the rows. `owners` has the agent of each input that earlier rows lacked. */
  load({ rows, offsets, indices, values, labels }: LabelledRows, owners: Int32Array): void {
    this.#adopt(owners);
    this.#labels = labels;
    if (this.#offsets.length <= rows) this.#offsets = new Int32Array(rows + 1);
    if (this.#places.length <= indices.length) {
      [this.#places, this.#inputs, this.#holders] = [0, 1, 2].map(() => new Int32Array(indices.length + 1));
      [this.#values, this.#terms] = [0, 1].map(() => new Float64Array(indices.length + 1));
    }
    for (let row = 0, own = 0; row < rows; this.#offsets[++row] = own) {
      for (let k = offsets[row]; k < offsets[row + 1]; k++) {
        const holder = this.#holderOf[indices[k]];
        this.#places[own] = k;
        this.#inputs[own] = indices[k];
        this.#holders[own] = holder;
        this.#values[own] = values[k];
        own += Number(holder >= 0);
      }
    }
  }

  /** Writes zₖ for the batch that begins at row `top`. */
  estimate(top: number, { memory: { numbers }, start, rowStep }: Estimates): void {
    const [offsets, inputs, holders, values, terms] = [
      this.#offsets,
      this.#inputs,
      this.#holders,
      this.#values,
      this.#terms,
    ];
    const end = this.#endOfBatch(top);
    this.weights.settle(inputs, offsets[top], offsets[end]);
    const { stored, scale } = this.weights;
    const count = this.#count;
    for (let at = start, last = start + this.held.length * rowStep; at < last; at++) numbers[at] = 0;
    for (let row = top, column = start; row < end; row++, column++) {
      for (let k = offsets[row], last = offsets[row + 1]; k < last; k++) {
        const term = values[k] * stored[inputs[k]] * scale;
        terms[k] = term;
        numbers[column + holders[k] * rowStep] += count * term;
      }
    }
  }

  /** Takes step `t`, on the batch that begins at row `top`. */
  learn(top: number, t: number, { memory: { numbers }, start, rowStep }: Estimates): void {
    const [offsets, inputs, holders, values] = [this.#offsets, this.#inputs, this.#holders, this.#values];
    const { loss, mu, lambda } = this.#rule;
    const end = this.#endOfBatch(top);
    const rate = mu / Math.sqrt(t);
    this.weights.decay(rate * lambda);
    const { stored, scale } = this.weights;
    const share = rate / ((end - top) * scale);
    for (let row = top, column = start; row < end; row++, column++) {
      const label = this.#labels[row];
      for (let k = offsets[row], last = offsets[row + 1]; k < last; ) {
        // An agent's entries mostly lie together, and one with none in this row needs no slope.
        const holder = holders[k];
        const step = share * label * slopeAt(loss, label * numbers[column + holder * rowStep]);
        for (; k < last && holders[k] === holder; k++) stored[inputs[k]] -= step * values[k];
      }
    }
  }

  /** Writes x·w, entry by entry, for rows that have been estimated. Their sums are the predictions. */
  reportTerms(top: number, end: number, terms: Float64Array): void {
    for (let k = this.#offsets[top]; k < this.#offsets[end]; k++) terms[this.#places[k]] = this.#terms[k];
  }

  reportWeights(weights: Float64Array): void {
    for (const input of this.weights.own) weights[input] = this.weights.valueOf(input);
  }

  /** Adds each agent's λ r(wₖ), once for each row of the batch. Only regret needs this walk over all weights. */
  addPenalties(top: number, sums: Float64Array): void {
    const { penalty, prior, lambda } = this.#rule;
    const times = lambda * (this.#endOfBatch(top) - top);
    for (const input of this.weights.own)
      sums[this.#holderOf[input]] += times * penaltyOf(penalty, this.weights.valueOf(input), prior);
  }

  #endOfBatch(top: number): number {
    return Math.min(this.#labels.length, top + this.#rule.batch);
  }

  #adopt(owners: Int32Array): void {
    if (this.#holderOf.length < this.#knownInputs + owners.length) {
      const known = this.#holderOf;
      this.#holderOf = new Int32Array(2 * this.#knownInputs + owners.length);
      this.#holderOf.set(known);
    }
    for (const agent of owners) {
      if (this.#localOf[agent] >= 0) this.weights.adopt(this.#knownInputs);
      this.#holderOf[this.#knownInputs++] = this.#localOf[agent];
    }
  }
}
