import { dealOnHost, type Hosting, placeOnHost } from '../cluster/hosting.js';
import type { Job } from '../cluster/job.js';
import type { Placement } from '../cluster/placement.js';
import type { Shards } from '../data/partition.js';
import type { Dataset } from '../data/table.js';
import { linkCount } from '../graph/graph.js';
import type { laplacianExtremes } from '../graph/spectrum.js';
import type { Topology } from '../graph/topologies.js';
import type { BackendSource } from '../kernels/load.js';
import type { Architecture } from '../model/architecture.js';
import type { Timeline } from '../results/timeline.js';
import { costOf, outputUnder } from './loss.js';
import { estimateMemory, type MemoryEstimate } from './memory-needs.js';
import type { Network } from './network.js';
import type { Settings } from './options.js';
import type { Result } from './result.js';
import { stepsOf } from './settings.js';
import { nodeCosts, type Shape } from './workload.js';

/** The rows, dealt to the nodes, and the layers that the nodes share. */
export interface Material {
  readonly dataset: Dataset;
  readonly shards: Shards;
  readonly architecture: Architecture;
  /** The size of the per-node summaries from which the preprocessing was agreed. */
  readonly summaryBytes?: number;
  /** For an update: every node's β, and the rows that it had before. */
  readonly earlier?: { readonly betas: Float64Array; readonly shards: Job['shards'] };
  readonly prelude?: Timeline;
  /** On one host of several: which nodes are its own, and the rows of them all. */
  readonly share?: { readonly hosting: Hosting; readonly rows: number };
}

export interface Plan {
  readonly job: Job;
  readonly shape: Shape;
  readonly spectrum: ReturnType<typeof laplacianExtremes>;
  readonly memory: MemoryEstimate;
}

/** Decides where each node goes, and what that will take. */
export function planJob(
  settings: Settings,
  { graph, tree }: Network,
  spectrum: Plan['spectrum'],
  {
    dataset,
    shards,
    architecture,
    share,
  }: Pick<Material, 'dataset' | 'architecture' | 'share'> & Pick<Job, 'shards'>,
  editable = false,
): Plan {
  const { solver, c, seed, workers, degree, linkLoss } = settings;
  const cost = costOf(settings.loss);
  const shape: Shape = {
    rows: share?.rows ?? shards.rows.length,
    inputs: architecture.input.scale.length,
    outputs: architecture.output.scale.length,
    hidden: settings.hidden,
  };
  const job: Job = {
    solver,
    problem: {
      graph,
      spectrum,
      rows: shape.rows,
      c: c === 'auto' ? Number.NaN : c,
      choosesC: c === 'auto',
      gamma: settings.gamma ?? Number.NaN,
      seed,
      linkLoss,
      cost,
      editable,
      redraw: settings.redraw ? { topology: settings.topology as Topology, degree } : undefined,
    },
    architecture: { ...architecture, output: outputUnder(cost, architecture.output) },
    train: dataset.train,
    test: dataset.test,
    shards,
    tree,
    placement: tree
      ? dealOnHost(tree.order, workers, share?.hosting)
      : placeOnHost(
          graph,
          nodeCosts(graph, shards, shape, stepsOf(solver, settings.rounds)),
          workers,
          share?.hosting,
        ),
  };
  return { job, shape, spectrum, memory: estimateMemory(job, shape, settings) };
}

export function describeData({ job, shape: { rows, inputs, outputs } }: Plan): Result['data'] {
  return { rows, testRows: job.test?.inputs.rows ?? 0, inputs, outputs };
}

/** The parts of a result that say what it ran on. */
export function describeCluster(
  { graph, maxDegree }: Network,
  spectrum: Plan['spectrum'],
  placement: Placement,
  backend: BackendSource,
): Pick<Result, 'graph' | 'workers' | 'kernels' | 'instructionSet'> {
  return {
    graph: {
      nodes: graph.nodes,
      edges: linkCount(graph),
      maxDegree,
      meanDegree: graph.neighbours.length / graph.nodes,
      connectivity: spectrum.second,
      connectivityEstimated: spectrum.estimated,
    },
    workers: placement.starts.length - 1,
    kernels: backend.name,
    instructionSet: backend.instructionSet,
  };
}
