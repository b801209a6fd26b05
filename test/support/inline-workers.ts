import { shared } from '../../src/arrays.js';
import { WorkerService } from '../../src/cluster/worker-service.js';

/** Each service reserves gigabytes of address space for its kernels, so they are used again. */
const idle = new Map();

/** One worker on the calling thread, which starts in no time. */
class InlineWorkers {
  count = 1;
  #service;
  #kernels;
  #isClosed = false;
  #pool = new Float64Array();

  constructor(kernels) {
    this.#kernels = kernels;
    this.#service = idle.get(kernels)?.pop() ?? new WorkerService();
    this.#service.restartTimings(0);
  }

  async all(call) {
    return [await call(this.#service, 0)];
  }

  pool(length) {
    if (this.#pool.length < length) this.#pool = shared(Float64Array, length);
    return this.#pool;
  }

  fail() {}

  async close() {
    if (this.#isClosed) return;
    this.#isClosed = true;
    idle.set(this.#kernels, [...(idle.get(this.#kernels) ?? []), this.#service]);
  }
}

/** Options for a run with no threads. */
export const noThreads = (kernels = 'auto') => ({
  workers: 1,
  kernels,
  startWorkers: () => new InlineWorkers(kernels),
});

/** The same options with no threads, unless they name a number of workers. */
export const threadsIfAsked = (options = {}) =>
  options.workers === undefined ? { ...options, ...noThreads(options.kernels) } : options;
