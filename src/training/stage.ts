import type { Threads } from '../cluster/threads.js';
import { InputError } from '../errors.js';
import { laplacianExtremes } from '../graph/spectrum.js';
import { type BackendSource, findBackend } from '../kernels/load.js';
import { whyOversized } from './memory-needs.js';
import type { RowOrder } from './pipeline.js';
import { type Material, type Plan, planJob } from './plan.js';

/** A set-up that ends this soon after the signal still yields a run. */
const SET_UP_GRACE_MILLISECONDS = 1000;

/** An order whose rows are read and known to fit, with the threads that are to carry it out. */
export interface Stage {
  readonly threads: Threads;
  readonly backend: BackendSource;
  readonly order: RowOrder;
  readonly material: Material;
  readonly plan: Plan;
  readonly loadedAt: number;
}

export async function setStage(threads: Threads, order: RowOrder, editable = false): Promise<Stage> {
  const { settings, network } = order;
  const backend = findBackend(settings.kernels);
  const spectrum = laplacianExtremes(network.graph);
  const material = await order.material();
  const plan = planJob(settings, network, spectrum, material, editable);
  const refusal = whyOversized(plan.memory, settings);
  if (refusal) throw new InputError(refusal);
  return { threads, backend, order, material, plan, loadedAt: performance.now() };
}

/** For work that has no barrier to stop at, and no result until it ends. */
export async function abandonOnSignal<T>(
  threads: Threads,
  signal: AbortSignal | undefined,
  work: () => Promise<T>,
): Promise<T> {
  let timer: NodeJS.Timeout | undefined;
  const abandonSoon = (): void => {
    timer = setTimeout(() => threads.fail(signal?.reason), SET_UP_GRACE_MILLISECONDS);
  };
  if (signal?.aborted) abandonSoon();
  signal?.addEventListener('abort', abandonSoon);
  try {
    return await work();
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener('abort', abandonSoon);
  }
}
