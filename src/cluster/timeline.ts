import type { Phases } from './timings.js';

/** Splits a worker's time into phases, for work that has no rounds to time. */
export class Timeline {
  /** In microseconds. */
  readonly totals: Phases = { compute: 0, mail: 0, wait: 0 };
  #phase?: keyof Phases;
  #since = 0;

  /** Ends the phase under way, and begins another if one is given. */
  enter(phase?: keyof Phases): void {
    const now = performance.now();
    if (this.#phase) this.totals[this.#phase] += 1e3 * (now - this.#since);
    this.#phase = phase;
    this.#since = now;
  }
}
