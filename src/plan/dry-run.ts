import { linksOf } from '../graph/graph.js';
import type { Hooks } from '../options/hooks.js';
import type { Result } from '../results/result.js';
import { prepareColumns } from './column-job.js';
import { describeCluster, describeData } from './description.js';
import { checkOwnModules } from './features.js';
import type { MemoryEstimate } from './memory.js';
import { describePrivacy } from './privacy.js';
import { prepareRows } from './row-job.js';
import type { RunPlan } from './run-plan.js';
import { closeInput } from './run-plan.js';

/** What a run would do. */
export interface DryRun
  extends Pick<
    Result,
    'settings' | 'data' | 'graph' | 'workers' | 'kernels' | 'instructionSet' | 'masking' | 'privacy'
  > {
  readonly nodesPerWorker: readonly number[];
  /** Links whose ends are on different workers. */
  readonly crossingLinks: number;
  readonly memory: Omit<MemoryEstimate, 'refusal'>;
  /** Why the run would be refused, if it would. */
  readonly refusal?: string;
}

/** Reads the data and places the nodes, as the run would, but starts no thread. */
export async function dryRun(plan: RunPlan, { checkpoint }: Hooks): Promise<DryRun> {
  await closeInput(plan);
  await checkOwnModules(plan.settings, checkpoint !== undefined);
  const prepared = plan.splits === 'rows' ? await prepareRows(plan) : prepareColumns(plan);
  const { refusal, ...memory } = prepared.memory;
  const { starts, workerOf } = prepared.job.placement;
  let crossingLinks = 0;
  for (const { from, to } of linksOf(plan.network.graph))
    crossingLinks += Number(workerOf[from] !== workerOf[to]);
  return {
    settings: plan.settings,
    data: describeData(prepared),
    ...describeCluster(prepared),
    ...('data' in prepared && describePrivacy(prepared.plan.settings, prepared.job.masking)),
    nodesPerWorker: Array.from(starts.subarray(1), (end, worker) => end - starts[worker]),
    crossingLinks,
    memory,
    refusal,
  };
}
