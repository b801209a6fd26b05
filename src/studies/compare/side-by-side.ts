import { usableCores } from '../../cores.js';
import { InputError } from '../../errors.js';
import type { Hooks } from '../../options/hooks.js';
import { dryRun } from '../../plan/dry-run.js';
import { MemoryLimit } from '../../plan/memory.js';
import { type RunPlan, rowsOf } from '../../plan/run-plan.js';
import type { RunRecord } from '../../results/record.js';
import { execute } from '../../run/execute.js';
import { ThreadPool } from '../../run/thread-pool.js';

/** A worker never gives memory back, so one that took more than this is not used again. */
const MOST_BYTES_REUSED = 100e6;

export interface Task {
  readonly plan: RunPlan;
  /** How many workers it should have. It keeps those of its plan if they are fewer, or if it needs their memory. */
  readonly workers: number;
  /** Whether it may have threads that an earlier run has warmed up, which makes its time less than it would be alone. */
  readonly mayStartWarm?: boolean;
  readonly onProgress?: Hooks['onProgress'];
  /** Called only if the run was not interrupted. */
  onEnd(record: RunRecord): void | Promise<void>;
}

interface Needs {
  readonly plan: RunPlan;
  readonly bytes: number;
  readonly largestWorkerBytes: number;
}

/** Carries out the tasks in order, as many at once as the cores and the memory allow. The first failure stops them all. */
export async function runSideBySide(
  tasks: AsyncIterable<Task>,
  hooks: Hooks,
  cores = usableCores(),
): Promise<void> {
  const pool = new ThreadPool();
  const failure = new AbortController();
  const signal = AbortSignal.any([failure.signal, ...(hooks.signal ? [hooks.signal] : [])]);
  const running = new Map<Promise<unknown>, Needs>();

  const fits = (next: Needs): boolean => {
    const all = [...running.values(), next];
    const total = (of: (needs: Needs) => number): number => all.reduce((sum, own) => sum + of(own), 0);
    return (
      total(({ plan }) => plan.settings.workers) <= cores &&
      total(({ bytes }) => bytes) <= new MemoryLimit(next.plan.settings.memory).bytes
    );
  };
  const carryOut = async (
    { mayStartWarm, onProgress, onEnd }: Task,
    { plan, largestWorkerBytes }: Needs,
  ): Promise<void> => {
    const isReused = mayStartWarm && plan.splits === 'rows' && largestWorkerBytes <= MOST_BYTES_REUSED;
    const record = await pool.lend(plan.settings, isReused ? await rowsOf(plan) : undefined, (startWorkers) =>
      execute({ ...plan, startedAt: performance.now() }, { ...hooks, signal, onProgress, startWorkers }),
    );
    if (record.result.status !== 'interrupted') await onEnd(record);
  };

  try {
    for await (const task of tasks) {
      const needs = await needsOf(task.plan, task.workers);
      while (running.size > 0 && !fits(needs)) await Promise.race(running.keys());
      if (signal.aborted) break;
      const ended: Promise<unknown> = carryOut(task, needs)
        .catch((error) => failure.abort(error))
        .finally(() => running.delete(ended));
      running.set(ended, needs);
    }
  } catch (error) {
    failure.abort(error);
  }
  await Promise.all(running.keys());
  await pool.close();
  if (!hooks.signal?.aborted) failure.signal.throwIfAborted();
}

async function needsOf(planned: RunPlan, workers: number): Promise<Needs> {
  const settings = { ...planned.settings, workers: Math.min(workers, planned.settings.workers) };
  const plan = { ...planned, settings } as RunPlan;
  const { memory, refusal } = await dryRun(plan, {});
  if (!refusal) return { plan, ...memory };
  if (workers >= planned.settings.workers) throw new InputError(refusal);
  return needsOf(planned, Infinity);
}
