import { shared } from '../arrays.js';

export const DEFAULT_TIMEOUT_SECONDS = 60;
/** Int32 cells between two workers' heartbeats, so that they share no cache line. */
const SPACING = 32;
const POLLS_PER_TIMEOUT = 8;
const LONGEST_GAP_SECONDS = 1;

/** Raises the alarm when work is under way, but no worker has shown a sign of life for `seconds`. */
export class Watchdog {
  readonly #heartbeats: Int32Array;
  readonly #timer: NodeJS.Timeout;

  constructor(workers: number, seconds: number, isBusy: () => boolean, alarm: () => void) {
    this.#heartbeats = shared(Int32Array, workers * SPACING);
    const gap = Math.min(LONGEST_GAP_SECONDS, seconds / POLLS_PER_TIMEOUT);
    let [last, silence] = [0, 0];
    // Polls are counted, not timed, so that a suspended process does not blame its workers.
    this.#timer = setInterval(() => {
      const now = this.#heartbeats.reduce((sum, beats) => sum + beats);
      // Until the first beat, the threads are still starting.
      silence = isBusy() && now === last && now !== 0 ? silence + gap : 0;
      last = now;
      if (silence >= seconds) alarm();
    }, 1e3 * gap).unref();
  }

  heartbeatOf(worker: number): Int32Array {
    return this.#heartbeats.subarray(worker * SPACING, worker * SPACING + 1);
  }

  stop(): void {
    clearInterval(this.#timer);
  }
}
