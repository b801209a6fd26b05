// The parts of a result that runs on split rows and on split columns describe alike.

import type { LinkSettings } from '../cluster/links.js';
import { type RunTraffic, tidySeconds } from '../cluster/traffic.js';
import { linkCount } from '../graph/graph.js';
import { laplacianExtremes } from '../graph/spectrum.js';
import type { Result } from '../results/result.js';
import type { PreparedColumns } from './column-job.js';
import type { PreparedRows } from './row-job.js';
import { shapeOf } from './workload.js';

type Prepared = PreparedRows | PreparedColumns;

export function describeData(prepared: Prepared): Result['data'] {
  if ('data' in prepared) {
    const { rows, inputs, outputs } = shapeOf(prepared.job);
    return { rows, testRows: prepared.job.test?.inputs.rows ?? 0, inputs, outputs };
  }
  const { whole, testRows, inputs, constant } = prepared.plan.feed;
  return { rows: whole?.rows.rows ?? 0, testRows, inputs: inputs - Number(constant), outputs: 1 };
}

export function describeCluster(
  prepared: Prepared,
): Pick<Result, 'graph' | 'workers' | 'kernels' | 'instructionSet'> {
  const { plan, job, backend } = prepared;
  const { graph, maxDegree } = plan.network;
  const spectrum = 'spectrum' in prepared ? prepared.spectrum : laplacianExtremes(graph);
  return {
    graph: {
      nodes: graph.nodes,
      edges: linkCount(graph),
      maxDegree,
      meanDegree: graph.neighbours.length / graph.nodes,
      connectivity: spectrum.second,
      connectivityEstimated: spectrum.estimated,
    },
    workers: job.placement.starts.length - 1,
    kernels: backend.name,
    instructionSet: backend.instructionSet,
  };
}

export function describeTraffic(
  { messages, bytes, simulated = 0, reduce }: RunTraffic,
  { timing }: LinkSettings,
): Pick<Result, 'traffic' | 'simulated'> {
  return {
    traffic: { messages, bytes, reduce: { messages: reduce.messages, bytes: reduce.bytes } },
    simulated: timing && { rounds: tidySeconds(simulated), reduce: tidySeconds(reduce.simulated ?? 0) },
  };
}
