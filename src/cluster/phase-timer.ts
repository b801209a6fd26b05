import { type HostPhases, type PhaseSpan, processMicros } from './timings.js';

const MOST_SPANS = 20_000;

/** Splits a worker's time into phases, for work that has no rounds to time. */
export class PhaseTimer {
  #totals: HostPhases = { compute: 0, mail: 0, wait: 0, peerWait: 0 };
  /** Only the first MOST_SPANS are kept. */
  readonly spans: PhaseSpan[] = [];
  /** When the first span began, by `processMicros`. */
  origin?: number;
  #phase?: keyof HostPhases;
  #since = 0;

  /** Ends the phase under way, and begins another if one is given. */
  enter(phase?: keyof HostPhases): void {
    this.origin ??= processMicros();
    const now = processMicros() - this.origin;
    if (this.#phase) {
      this.#totals[this.#phase] += now - this.#since;
      if (this.spans.length < MOST_SPANS)
        this.spans.push({ phase: this.#phase, start: this.#since, length: now - this.#since });
    }
    this.#phase = phase;
    this.#since = now;
  }

  /** Ends the phase under way, and returns the microseconds in each since the last call. */
  stop(): HostPhases {
    this.enter();
    const totals = this.#totals;
    this.#totals = { compute: 0, mail: 0, wait: 0, peerWait: 0 };
    return { ...totals, wait: totals.wait + totals.peerWait };
  }
}
