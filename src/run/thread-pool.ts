import { Threads } from '../cluster/threads.js';
import type { Workers } from '../cluster/workers.js';
import type { ReportedSettings } from '../results/result.js';

type Wanted = Pick<ReportedSettings, 'workers' | 'kernels' | 'timeout'>;

/** Passes warm threads from one run to the next, which saves each about a tenth of a second. */
export class ThreadPool {
  #idle: { readonly threads: Threads; readonly kind: string; readonly rows: object }[] = [];

  /**
   * Lends workers for as long as `work` takes. A worker is slow to let go of shared memory, so it serves only runs on
   * the same `rows`. Without those, it serves this run alone.
   */
  async lend<T>(
    { workers, kernels, timeout }: Wanted,
    rows: object | undefined,
    work: (startWorkers: () => Workers) => Promise<T>,
  ): Promise<T> {
    const kind = `${workers} ${kernels} ${timeout}`;
    const found = this.#idle.find((idle) => idle.kind === kind && idle.rows === rows);
    const unfit = found ? [] : this.#idle;
    this.#idle = found ? this.#idle.filter((idle) => idle !== found) : [];
    await Promise.all(unfit.map((idle) => idle.threads.close()));

    const threads = found?.threads ?? new Threads(workers, timeout);
    let isKept = false;
    try {
      const done = await work(() => lent(threads));
      await threads.all((service) => service.restartTimings(0));
      if (rows) this.#idle.push({ threads, kind, rows });
      isKept = rows !== undefined;
      return done;
    } finally {
      if (!isKept) await threads.close();
    }
  }

  async close(): Promise<void> {
    await Promise.all(this.#idle.splice(0).map(({ threads }) => threads.close()));
  }
}

/** The same workers, which the run that borrows them cannot end. */
function lent(threads: Threads): Workers {
  return {
    count: threads.count,
    all: (call, scope) => threads.all(call, scope),
    pool: (length) => threads.pool(length),
    fail: (error) => threads.fail(error),
    close: async () => {},
  };
}
