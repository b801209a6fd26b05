import type { Placement } from '../cluster/placement.js';
import { type Graph, linksOf } from '../graph/graph.js';
import { laplacianExtremes } from '../graph/spectrum.js';
import { findBackend } from '../kernels/load.js';
import { type MemoryEstimate, whyOversized } from './memory-needs.js';
import type { RowOrder } from './pipeline.js';
import { describeCluster, describeData, planJob } from './plan.js';
import type { Result } from './result.js';

/** What a run would do. */
export interface DryRun
  extends Pick<Result, 'settings' | 'data' | 'graph' | 'workers' | 'kernels' | 'instructionSet'> {
  readonly nodesPerWorker: readonly number[];
  /** Links whose ends are on different workers. */
  readonly crossingLinks: number;
  readonly memory: MemoryEstimate;
  /** Why the run would be refused, if it would. */
  readonly refusal?: string;
}

/** Reads the data and places the nodes, but starts no thread. */
export async function dryRun({ settings, network, material }: RowOrder): Promise<DryRun> {
  const backend = findBackend(settings.kernels);
  const plan = planJob(settings, network, laplacianExtremes(network.graph), await material());
  const { placement } = plan.job;
  return {
    settings,
    data: describeData(plan),
    ...describeCluster(network, plan.spectrum, placement, backend),
    ...describePlacement(network.graph, placement),
    memory: plan.memory,
    refusal: whyOversized(plan.memory, settings),
  };
}

export function describePlacement(
  graph: Graph,
  placement: Placement,
): Pick<DryRun, 'nodesPerWorker' | 'crossingLinks'> {
  const { starts, workerOf } = placement;
  let crossingLinks = 0;
  for (const { from, to } of linksOf(graph)) crossingLinks += Number(workerOf[from] !== workerOf[to]);
  return {
    nodesPerWorker: Array.from(starts.subarray(1), (end, worker) => end - starts[worker]),
    crossingLinks,
  };
}
