export const PENALTIES = ['l2', 'l1', 'kl'] as const;
export type Penalty = (typeof PENALTIES)[number];

/** The KL penalty keeps weights above this. */
const FLOOR = 1e-12;
/** A common factor this far from 1 is folded into the weights, long before it underflows. */
const SMALLEST_SCALE = 1e-30;

/** r(w) for one weight. `prior` is the KL penalty's p. */
export function penaltyOf(penalty: Penalty, weight: number, prior: number): number {
  if (penalty === 'kl') return weight > 0 ? weight * Math.log(weight / prior) - weight + prior : prior;
  return penalty === 'l1' ? Math.abs(weight) : (weight * weight) / 2;
}

/**
 * Weights under a penalty. L2 and L1 are applied lazily, so that a step costs only as much as its rows'
 * non-zeros: L2 as a common factor, and L1 as a running total of shrinkage that a weight pays when next used.
 */
export class Weights {
  /** Once settled, a weight is `scale` times its entry here. */
  stored = new Float64Array();
  scale = 1;
  /** The inputs that are learnt here. */
  readonly own: number[] = [];
  #shrinkage = 0;
  #paid = new Float64Array();

  constructor(
    readonly penalty: Penalty,
    readonly prior: number,
  ) {}

  /** Takes on an input, which must be numbered higher than those before it. */
  adopt(input: number): void {
    if (input >= this.stored.length)
      [this.stored, this.#paid] = [this.stored, this.#paid].map((old) => grown(old, input));
    if (this.penalty === 'kl') this.stored[input] = this.prior;
    this.own.push(input);
  }

  /** Brings the given inputs' entries up to date. */
  settle(inputs: Int32Array, from: number, to: number): void {
    if (this.penalty === 'l2') return;
    for (let k = from; k < to; k++) {
      this.stored[inputs[k]] = this.valueOf(inputs[k]);
      this.#paid[inputs[k]] = this.#shrinkage;
    }
  }

  /** The penalty's part of a step: w −= rate · ∇r(w). */
  decay(rate: number): void {
    const { stored } = this;
    if (this.penalty === 'l1') this.#shrinkage += rate;
    else if (this.penalty === 'kl') {
      for (const input of this.own) {
        const weight = Math.max(FLOOR, stored[input]);
        stored[input] = weight - rate * Math.log(weight / this.prior);
      }
    } else {
      this.scale *= 1 - rate;
      if (Math.abs(this.scale) > SMALLEST_SCALE) return;
      for (const input of this.own) stored[input] *= this.scale;
      this.scale = 1;
    }
  }

  /** Changes nothing, so that observing a run cannot change its bits. */
  valueOf(input: number): number {
    const entry = this.stored[input];
    if (this.penalty === 'l2') return this.scale * entry;
    if (this.penalty === 'kl') return Math.max(FLOOR, entry);
    return Math.sign(entry) * Math.max(0, Math.abs(entry) - (this.#shrinkage - this.#paid[input]));
  }

  /** Writes the own inputs' part of the whole network's state, which is 2d + 2 numbers. */
  save(state: Float64Array): void {
    state.set([this.scale, this.#shrinkage]);
    for (const input of this.own) state.set([this.stored[input], this.#paid[input]], 2 + 2 * input);
  }

  restore(state: Float64Array): void {
    [this.scale, this.#shrinkage] = state;
    for (const input of this.own) [this.stored[input], this.#paid[input]] = state.subarray(2 + 2 * input);
  }
}

function grown(values: Float64Array, index: number): Float64Array<ArrayBuffer> {
  const larger = new Float64Array(2 * index + 16);
  larger.set(values);
  return larger;
}
