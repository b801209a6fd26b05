import type { AgentColumns } from './agent-columns.js';

/** A scale this small is folded into the entries, long before it underflows. */
const SMALLEST_SCALE = 1e-30;

/**
 * One agent's weights w under stochastic gradient steps, with a vector ḡ that every step also follows. They are kept as
 *
 *     w = scale · entries − drift · ḡ
 *
 * so a step changes two factors and its row's non-zeros, however many columns there are.
 */
export class LaggedWeights {
  readonly state: Readonly<Record<'entries' | 'meanGradient' | 'factors', Float64Array>>;
  readonly #x: AgentColumns;

  constructor(x: AgentColumns) {
    this.#x = x;
    this.state = {
      entries: new Float64Array(x.width),
      meanGradient: new Float64Array(x.width),
      factors: Float64Array.of(1, 0),
    };
  }

  values(): Float64Array {
    const { entries, meanGradient, factors } = this.state;
    return entries.map((entry, i) => factors[0] * entry - factors[1] * meanGradient[i]);
  }

  /** xₙₖ · w */
  dot(row: number): number {
    const { entries, meanGradient, factors } = this.state;
    return factors[0] * this.#x.dot(row, entries) - factors[1] * this.#x.dot(row, meanGradient);
  }

  /** w −= step · (ḡ + λ w) */
  descend(step: number, lambda: number): void {
    const { entries, factors } = this.state;
    factors[0] *= 1 - step * lambda;
    factors[1] = factors[1] * (1 - step * lambda) + step;
    if (Math.abs(factors[0]) > SMALLEST_SCALE) return;
    entries.set(this.values());
    factors.set([1, 0]);
  }

  /** w += amount · xₙₖ */
  addRow(row: number, amount: number): void {
    this.#x.addRow(row, amount / this.state.factors[0], this.state.entries);
  }

  /** ḡ += amount · xₙₖ, and w stays as it is. */
  addToMeanGradient(row: number, amount: number): void {
    this.#x.addRow(row, amount, this.state.meanGradient);
    this.addRow(row, amount * this.state.factors[1]);
  }
}
