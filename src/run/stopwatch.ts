import type { Placement } from '../cluster/placement.js';
import type { WorkerTimings } from '../cluster/timings.js';
import { wallTime } from '../cluster/timings.js';
import { profileOf } from '../results/profile.js';
import type { Result } from '../results/result.js';

/** Splits a run's wall time into loading, set-up, and the rest. It is made once the data is loaded. */
export class Stopwatch {
  #startedAt: number;
  #loadedAt = performance.now();
  #setUpMilliseconds = 0;

  /** `startedAt` is by `performance.now`. */
  constructor(startedAt: number) {
    this.#startedAt = startedAt;
  }

  restart(): void {
    this.#startedAt = this.#loadedAt = performance.now();
    this.#setUpMilliseconds = 0;
  }

  async setUp(work: () => Promise<void>): Promise<void> {
    const stop = this.startSetUp();
    await work();
    stop();
  }

  /** The time counts as set-up until the function that is returned is called. */
  startSetUp(): () => void {
    const start = performance.now();
    return () => {
      this.#setUpMilliseconds += performance.now() - start;
    };
  }

  /** The parts of a result that say where the time went, up to now. */
  describe(
    timings: readonly WorkerTimings[],
    placement: Placement,
  ): Pick<Result, 'seconds' | 'roundMicros' | 'profile'> {
    const total = (performance.now() - this.#startedAt) / 1e3;
    const load = (this.#loadedAt - this.#startedAt) / 1e3;
    const setup = this.#setUpMilliseconds / 1e3;
    const rounds = wallTime(timings[0].totals) / 1e6;
    return {
      seconds: { load, setup, rounds, observe: total - load - setup - rounds, total },
      roundMicros: timings[0].wall,
      profile: profileOf(timings, placement),
    };
  }
}
