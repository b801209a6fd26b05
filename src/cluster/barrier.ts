import { Counters } from './counters.js';

/**
 * A dissemination barrier. In stage s a worker raises its own count, then waits for the worker 2ˢ places
 * before it to do the same; after log₂ W stages it has heard, at some remove, from all. Nothing is
 * contended, however many workers there are.
 */
export class Barrier extends Counters {
  #count = 0;

  wait(): void {
    const { worker, workers } = this;
    for (let reach = 1; reach < workers; reach *= 2) {
      this.#count = (this.#count + 1) | 0;
      this.raise(this.#count, (worker + reach) % workers);
      this.waitFor((worker + workers - reach) % workers, this.#count);
    }
  }
}
