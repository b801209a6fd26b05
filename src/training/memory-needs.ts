import { roundUp } from '../arrays.js';
import type { Job } from '../cluster/job.js';
import { nodesOf } from '../cluster/placement.js';
import { availableMemory } from '../data/limits.js';
import type { Graph } from '../graph/graph.js';
import { buffersNeeded } from '../graph/spanning-tree.js';
import { PADDING } from '../kernels/backend.js';
import { MEMORY_LIMIT_BYTES } from '../kernels/memory.js';
import { Operators } from '../kernels/operators.js';
import { CHUNK_ROWS } from '../model/shard.js';
import { isBuiltIn, type SolverName } from '../solvers/catalogue.js';
import type { Problem } from '../solvers/solver.js';
import { byteSize, counted } from '../text.js';
import { costOf } from './loss.js';
import type { ColumnSettings, Settings } from './options.js';
import type { Shape } from './workload.js';

const MAIN_THREAD_BYTES = 60e6;
const WORKER_THREAD_BYTES = 20e6;

/** A solver's appetite, in bytes. */
interface Needs {
  /** For a node with this many rows. */
  node(rows: number): number;
  /** For each link that a node hears over. */
  readonly link?: number;
  /** For each message that a worker holds or hears. */
  readonly slot: number;
  /** L × L matrices that a worker has at once. */
  readonly squares: number;
}

type Variant = Pick<Problem, 'cost' | 'linkLoss' | 'editable'>;

function needsOf(solver: string, { hidden, outputs }: Shape, { cost, linkLoss, editable }: Variant): Needs {
  const beta = 8 * outputs * roundUp(hidden, PADDING);
  const triangle = Operators.bytes(hidden);
  const withRows = (rows: number): number => 8 * rows * (hidden + outputs) + 4 * beta;
  if (!isBuiltIn(solver)) return { node: withRows, slot: beta, squares: 2 };
  if (cost) return { node: (rows) => withRows(rows) + beta ** 2 / 8, slot: beta, squares: 3 * outputs ** 2 };
  const moments = triangle + beta;
  const needs: Record<SolverName, Needs> = {
    dcelm: {
      node: (rows) => (editable ? moments + 4 * beta : Math.min(triangle, Operators.bytes(hidden, rows))),
      slot: beta,
      squares: 3,
    },
    admm: { node: () => triangle + 7 * beta, link: linkLoss ? 3 * beta : 0, slot: beta, squares: 6 },
    tree: { node: () => beta + (editable ? moments : 0), slot: 0, squares: 1 },
    pushsum: {
      node: () => (linkLoss ? moments : beta),
      link: linkLoss ? moments : 0,
      slot: moments,
      squares: 3,
    },
    local: { node: () => beta, slot: 0, squares: 1 },
    average: { node: () => 0, slot: beta, squares: 1 },
    subgradient: { node: () => triangle + 2 * beta, slot: beta, squares: 2 },
    incremental: { node: () => triangle + 3 * beta, link: 2 * beta, slot: beta, squares: 2 },
  };
  return needs[solver];
}

function scratchBytes({ inputs, hidden, rows }: Shape, squares: number): number {
  return 8 * (squares * hidden ** 2 + inputs * hidden + Math.min(rows, CHUNK_ROWS) * (inputs + hidden));
}

/** The fewest workers among which the nodes fit, leaving a fifth spare for neighbours and imbalance. */
export function leastWorkers(
  solver: string,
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
}

export function estimateMemory(job: Job, shape: Shape, settings: Settings): MemoryEstimate {
  const { problem, placement, shards, tree } = job;
  const { node: nodeBytes, link = 0, slot, squares } = needsOf(settings.solver, shape, problem);
  const { offsets } = problem.graph;
  const square = 8 * shape.hidden ** 2;
  const scratch = scratchBytes(shape, squares + Number(settings.reference) + (problem.choosesC ? 2 : 0));

  let crossing = 0;
  const workers = Array.from({ length: settings.workers }, (_, worker) => {
    const nodes = nodesOf(placement, worker);
    const heard = messagesHeard(job, worker);
    crossing += heard - nodes.length;
    const own = nodes.reduce(
      (sum, node) =>
        sum +
        nodeBytes(shards.offsets[node + 1] - shards.offsets[node]) +
        link * (offsets[node + 1] - offsets[node]),
      0,
    );
    // Centralised Newton holds H for every row.
    const pooled = worker === 0 && problem.cost && settings.reference ? nodeBytes(shape.rows) : 0;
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
  return {
    bytes: MAIN_THREAD_BYTES + common + workers.reduce((sum, bytes) => sum + bytes + WORKER_THREAD_BYTES, 0),
    largestWorkerBytes: Math.max(...workers),
  };
}

function messagesHeard({ problem, placement }: Job, worker: number): number {
  const { offsets, neighbours, nodes } = problem.graph;
  if (problem.redraw) return nodes;
  const own = nodesOf(placement, worker);
  const remote = new Set<number>();
  for (const node of own) {
    for (let link = offsets[node]; link < offsets[node + 1]; link++) {
      if (placement.workerOf[neighbours[link]] !== worker) remote.add(neighbours[link]);
    }
  }
  return own.length + remote.size;
}

/** One line on what does not fit and what to change; nothing if the job fits. */
export function whyOversized(
  { bytes, largestWorkerBytes }: MemoryEstimate,
  settings: Settings,
): string | undefined {
  const { solver, nodes, hidden, workers } = settings;
  const job = `${solver} on ${counted(nodes, 'node')} with ${counted(hidden, 'hidden unit')}`;
  const fix = `--hidden or --nodes${solver === 'tree' || costOf(settings.loss) ? '' : ', or use --solver tree, which keeps no matrix for each node'}`;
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
  return {
    bytes: MAIN_THREAD_BYTES + 24 * entries + 6 * estimates + workers * (WORKER_THREAD_BYTES + 36 * inputs),
    largestWorkerBytes: 3 * estimates,
  };
}

export function whyAgentsOversized(
  { bytes, largestWorkerBytes }: MemoryEstimate,
  { nodes, batch }: ColumnSettings,
): string | undefined {
  if (bytes <= availableMemory() && largestWorkerBytes <= MEMORY_LIMIT_BYTES) return undefined;
  const job = `${counted(nodes, 'agent')} with batches of ${counted(batch, 'row')}`;
  return `${job} need about ${byteSize(bytes)}, which is more than can be had. Lower --batch or --nodes.`;
}
