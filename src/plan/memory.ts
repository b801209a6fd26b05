import { roundUp } from '../arrays.js';
import type { Job } from '../cluster/job.js';
import { nodesOf } from '../cluster/placement.js';
import { availableMemory } from '../data/limits.js';
import { buffersNeeded } from '../graph/spanning-tree.js';
import type { Graph } from '../graph/types.js';
import { PADDING } from '../kernels/backend.js';
import { MEMORY_LIMIT_BYTES } from '../kernels/memory.js';
import { Operators } from '../kernels/operators.js';
import { CHUNK_ROWS } from '../model/shard.js';
import { parseLoss } from '../objectives/catalogue.js';
import type { ColumnSettings, Settings } from '../options/options.js';
import { rowSolver } from '../solvers/catalogue.js';
import type { MemoryNeeds, Sizes, SolverDefinition } from '../solvers/solver.js';
import { byteSize, counted } from '../text.js';
import type { Shape } from './workload.js';
import { shapeOf } from './workload.js';

const MAIN_THREAD_BYTES = 60e6;
const WORKER_THREAD_BYTES = 20e6;

type Variant = Pick<Sizes, 'isLossy' | 'isQuadratic' | 'editable'>;

function needsOf(solver: SolverDefinition, { hidden, outputs }: Shape, variant: Variant): MemoryNeeds {
  const beta = 8 * outputs * roundUp(hidden, PADDING);
  return solver.memory({ ...variant, hidden, outputs, beta, triangle: Operators.bytes(hidden) });
}

function scratchBytes({ inputs, hidden, rows }: Shape, squares: number): number {
  return 8 * (squares * hidden ** 2 + inputs * hidden + Math.min(rows, CHUNK_ROWS) * (inputs + hidden));
}

/** The fewest workers among which the nodes fit, leaving a fifth spare for neighbours and imbalance. */
export function leastWorkers(
  solver: SolverDefinition,
  { nodes, neighbours }: Graph,
  shape: Shape,
  variant: Variant,
): number {
  const { node, link = 0, slot, squares } = needsOf(solver, shape, variant);
  const room = 0.8 * (MEMORY_LIMIT_BYTES - scratchBytes(shape, squares));
  const bytes = nodes * (node(Math.ceil(shape.rows / nodes)) + 2 * slot) + neighbours.length * link;
  return room > 0 ? Math.ceil(bytes / room) : 1;
}

export interface MemoryEstimate {
  readonly bytes: number;
  readonly largestWorkerBytes: number;
  /** If the job does not fit: one line on why, and what to change. */
  readonly refusal?: string;
}

export function estimateMemory(job: Job, settings: Settings): MemoryEstimate {
  const { problem, placement, shards, tree } = job;
  const shape = shapeOf(job);
  const variant = {
    isLossy: Boolean(job.links.loss),
    isQuadratic: !problem.loss,
    editable: problem.editable ?? false,
  };
  const { node: nodeBytes, link = 0, slot, squares } = needsOf(rowSolver(job.solver), shape, variant);
  const hessian = job.keepsHessians ? Operators.bytes(shape.hidden) : 0;
  const { offsets } = problem.graph;
  const square = 8 * shape.hidden ** 2;
  const scratch = scratchBytes(shape, squares + Number(settings.reference) + (settings.c === 'auto' ? 2 : 0));

  let crossing = 0;
  const workers = Array.from({ length: settings.workers }, (_, worker) => {
    const nodes = nodesOf(placement, worker);
    const heard = messagesHeard(job, worker);
    crossing += heard - nodes.length;
    const own = nodes.reduce(
      (sum, node) =>
        sum +
        hessian +
        nodeBytes(shards.offsets[node + 1] - shards.offsets[node]) +
        link * (offsets[node + 1] - offsets[node]),
      0,
    );
    // Centralised Newton holds H for every row.
    const pooled = worker === 0 && problem.loss && settings.reference ? nodeBytes(shape.rows) : 0;
    return scratch + own + pooled + 2 * slot * heard;
  });

  const tables = [job.train, job.test].flatMap((examples) =>
    examples ? [examples.inputs, examples.targets] : [],
  );
  const common =
    tables.reduce((sum, { values }) => sum + values.byteLength, 0) +
    job.architecture.hidden.weight.byteLength +
    2 * slot * Math.min(crossing, problem.graph.nodes) +
    Math.max(tree ? (buffersNeeded(tree) * square) / 2 : 0, settings.reference ? 3 * square : 0) +
    2 * 8 * problem.graph.nodes * shape.hidden * shape.outputs;
  const bytes = MAIN_THREAD_BYTES + common + workers.reduce((sum, own) => sum + own + WORKER_THREAD_BYTES, 0);
  const estimate = { bytes, largestWorkerBytes: Math.max(...workers) };
  return { ...estimate, refusal: whyOversized(estimate, settings) };
}

function messagesHeard({ problem, placement, links }: Job, worker: number): number {
  const { offsets, neighbours, nodes } = problem.graph;
  if (links.redraw) return nodes;
  const own = nodesOf(placement, worker);
  const remote = new Set<number>();
  // In node order, the links are read as they lie in memory.
  for (let node = 0; node < nodes; node++) {
    if (placement.workerOf[node] !== worker) continue;
    for (let link = offsets[node]; link < offsets[node + 1]; link++) {
      if (placement.workerOf[neighbours[link]] !== worker) remote.add(neighbours[link]);
    }
  }
  return own.length + remote.size;
}

function whyOversized({ bytes, largestWorkerBytes }: MemoryEstimate, settings: Settings): string | undefined {
  const { solver, nodes, hidden, workers } = settings;
  const job = `${solver} on ${counted(nodes, 'node')} with ${counted(hidden, 'hidden unit')}`;
  const fix = `--hidden or --nodes${solver === 'tree' || parseLoss(settings.loss) ? '' : ', or use --solver tree, which keeps no matrix for each node'}`;
  const available = availableMemory();
  if (bytes > available) {
    const alsoWorkers = workers * WORKER_THREAD_BYTES > bytes / 4 || solver === 'tree' ? '--workers, ' : '';
    return `${job} needs about ${byteSize(bytes)}, and this machine has ${byteSize(available)}. Lower ${alsoWorkers}${fix}.`;
  }
  if (largestWorkerBytes > MEMORY_LIMIT_BYTES) {
    return (
      `${job} needs about ${byteSize(largestWorkerBytes)} on one worker, which can hold ${byteSize(MEMORY_LIMIT_BYTES)}. ` +
      `${workers < nodes ? 'Raise --workers, or lower' : 'Lower'} ${fix}.`
    );
  }
  return undefined;
}

/** For split columns, with this many inputs and non-zeros. */
export function estimateAgentMemory(
  { nodes, batch, workers }: ColumnSettings,
  inputs: number,
  entries: number,
): MemoryEstimate {
  const estimates = 8 * nodes * roundUp(batch, PADDING);
  const bytes =
    MAIN_THREAD_BYTES + 24 * entries + 6 * estimates + workers * (WORKER_THREAD_BYTES + 36 * inputs);
  const largestWorkerBytes = 3 * estimates;
  if (bytes <= availableMemory() && largestWorkerBytes <= MEMORY_LIMIT_BYTES)
    return { bytes, largestWorkerBytes };
  const job = `${counted(nodes, 'agent')} with batches of ${counted(batch, 'row')}`;
  const refusal = `${job} need about ${byteSize(bytes)}, which is more than can be had. Lower --batch or --nodes.`;
  return { bytes, largestWorkerBytes, refusal };
}
