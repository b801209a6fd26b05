import type { PhaseSpan, Phases } from './timings.js';

const MOST_SPANS = 20_000;

/** Splits a worker's time into phases, for work that has no rounds to time. */
export class PhaseTimer {
  #totals: Phases = { compute: 0, mail: 0, wait: 0 };
  /** Only the first MOST_SPANS are kept. */
  readonly spans: PhaseSpan[] = [];
  #phase?: keyof Phases;
  #origin?: number;
  #since = 0;

  /** Ends the phase under way, and begins another if one is given. */
  enter(phase?: keyof Phases): void {
    this.#origin ??= performance.now();
    const now = 1e3 * (performance.now() - this.#origin);
    if (this.#phase) {
      this.#totals[this.#phase] += now - this.#since;
      if (this.spans.length < MOST_SPANS)
        this.spans.push({ phase: this.#phase, start: this.#since, length: now - this.#since });
    }
    this.#phase = phase;
    this.#since = now;
  }

  /** Ends the phase under way, and returns the microseconds in each since the last call. */
  stop(): Phases {
    this.enter();
    const totals = this.#totals;
    this.#totals = { compute: 0, mail: 0, wait: 0 };
    return totals;
  }
}
