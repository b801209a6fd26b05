import { nodesOf } from '../cluster/placement.js';
import { linksOf } from '../graph/graph.js';
import { laplacianExtremes } from '../graph/spectrum.js';
import { findBackend } from '../kernels/load.js';
import { type MemoryEstimate, whyOversized } from './memory-needs.js';
import type { Order } from './pipeline.js';
import { describeSetting, planJob } from './plan.js';
import type { Result } from './result.js';

/** What a run would do. */
export interface DryRun extends Pick<Result, 'data' | 'graph' | 'workers' | 'kernels' | 'instructionSet'> {
  readonly settings: Order['settings'];
  readonly nodesPerWorker: readonly number[];
  /** Links whose ends are on different workers. */
  readonly crossingLinks: number;
  readonly memory: MemoryEstimate;
  /** Why the run would be refused, if it would. */
  readonly refusal?: string;
}

/** Reads the data and places the nodes, but starts no thread. */
export async function dryRun({ settings, network, material }: Order): Promise<DryRun> {
  const backend = findBackend(settings.kernels);
  const plan = planJob(settings, network, laplacianExtremes(network.graph), await material());
  const { placement } = plan.job;
  let crossingLinks = 0;
  for (const { from, to } of linksOf(network.graph))
    crossingLinks += Number(placement.workerOf[from] !== placement.workerOf[to]);
  return {
    settings,
    ...describeSetting(plan, network, backend),
    nodesPerWorker: Array.from(
      { length: settings.workers },
      (_, worker) => nodesOf(placement, worker).length,
    ),
    crossingLinks,
    memory: plan.memory,
    refusal: whyOversized(plan.memory, settings),
  };
}
