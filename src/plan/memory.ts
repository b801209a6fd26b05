import { roundUp } from '../arrays.js';
import { type Job, needsPooledRows } from '../cluster/job.js';
import { isLossy } from '../cluster/links.js';
import { sumsLength } from '../cluster/node-sums.js';
import { nodesOf } from '../cluster/placement.js';
import { availableMemory, mostCells } from '../data/limits.js';
import { bytesOf } from '../data/table.js';
import { InputError } from '../errors.js';
import { buffersNeeded } from '../graph/spanning-tree.js';
import type { Graph } from '../graph/types.js';
import { dealsByTarget } from '../inputs/deal.js';
import { PADDING } from '../kernels/backend.js';
import { MEMORY_LIMIT_BYTES } from '../kernels/memory.js';
import { Operators } from '../kernels/operators.js';
import { CHUNK_ROWS } from '../model/shard.js';
import { TEMPERATURE_ROWS } from '../model/temperature.js';
import { designRowBytes } from '../objectives/design-matrix.js';
import { minimiserSquares } from '../objectives/minimiser.js';
import { epochsOf } from '../options/epochs.js';
import type { OwnDataOptions, Settings } from '../options/options.js';
import { USUAL_DIGITS } from '../privacy/fixed-point.js';
import { rowSolver } from '../solvers/catalogue.js';
import { sampleStride } from '../solvers/shared/leave-one-out.js';
import { tripLength } from '../solvers/shared/newton-trips.js';
import type { MemoryNeeds, Sizes, SolverDefinition } from '../solvers/solver.js';
import { byteSize, counted } from '../text.js';
import { heldMessages } from './link-memory.js';
import type { Shape } from './workload.js';
import { shapeOf } from './workload.js';

export const MAIN_THREAD_BYTES = 60e6;
export const WORKER_THREAD_BYTES = 20e6;

/** Rows that are held leave this share of the memory to the rest of the run. */
const SHARE_BESIDE_ROWS = 0.4;
/** The numbers in a chunk that a pass gives the workers. */
const CHUNK_CELLS = 1 << 19;
/** Reading takes memory faster than it is freed: this much for each cell, up to a ceiling that grows with the workers. */
const READING_BYTES_PER_CELL = 128;
const READING_BYTES = 90e6;
const READING_BYTES_PER_WORKER = 15e6;
/** What passes keep of each training row: its use, its node and its place in the shards. */
const BYTES_PER_ROW = 9;
const BYTES_PER_TEST_ROW = 6;
const BYTES_TO_SORT_A_ROW = 36;

/** The memory that a run may take: the machine's, or less under `--memory`. */
export class MemoryLimit {
  readonly bytes = availableMemory();
  readonly isCap: boolean = false;

  constructor(cap = Infinity) {
    if (cap < this.bytes) [this.bytes, this.isCap] = [cap, true];
  }

  /** Completes "… does not fit in". */
  get name(): string {
    return this.isCap ? `the ${byteSize(this.bytes)} of --memory` : `this machine's ${byteSize(this.bytes)}`;
  }

  /** The most cells that can be read and held. Refuses a limit within which nothing could run. */
  get mostCells(): number {
    const spare = this.bytes - MAIN_THREAD_BYTES - WORKER_THREAD_BYTES;
    if (spare <= 0)
      throw new InputError(`${this.shortOf('Any run', MAIN_THREAD_BYTES + WORKER_THREAD_BYTES)} Raise it.`);
    return mostCells(this.isCap ? (1 - SHARE_BESIDE_ROWS) * spare : this.bytes);
  }

  shortOf(job: string, bytes: number): string {
    return `${job} needs about ${byteSize(bytes)}, and ${this.isCap ? '--memory is' : 'this machine has'} ${byteSize(this.bytes)}.`;
  }
}

function readingBytes(cells: number, workers: number): number {
  return Math.min(READING_BYTES_PER_CELL * cells, READING_BYTES + workers * READING_BYTES_PER_WORKER);
}

/** Refuses passes over at least this much that cannot keep to the limit, before they take the memory. */
export function requireRoomForPasses(
  { cells, rows }: { cells: number; rows: number },
  { memory, partition }: OwnDataOptions,
): void {
  const limit = new MemoryLimit(memory);
  const sorts = rows > 0 && dealsByTarget(partition);
  const bytes =
    MAIN_THREAD_BYTES +
    WORKER_THREAD_BYTES +
    readingBytes(cells, 1) +
    rows * (BYTES_PER_ROW + (sorts ? BYTES_TO_SORT_A_ROW : 0));
  if (bytes <= limit.bytes) return;
  throw new InputError(
    `${limit.shortOf('Even in passes, reading these rows', bytes)} Give it more memory${sorts ? ', or use another --partition' : ''}.`,
  );
}

export function rowsPerChunk({ train }: Job): number {
  return Math.max(CHUNK_ROWS, Math.floor(CHUNK_CELLS / (train.inputs.columns + train.targets.columns)));
}

/** What a run in passes has in place of its rows. */
function passBytes(job: Job, settings: Settings): number {
  const { train, test, shards, placement } = job;
  const { rows, hidden, outputs } = shapeOf(job);
  const [own, testRows] = [shards.rows.length, test?.inputs.rows ?? 0];
  const sampled =
    (settings.c === 'auto' ? own / sampleStride(rows) : 0) +
    (job.architecture.output.classes ? Math.min(own, TEMPERATURE_ROWS) : 0);
  const rowBytes = 8 * (train.inputs.columns + train.targets.columns);
  const faults = epochsOf(settings).length - 1;
  return (
    readingBytes((own * rowBytes) / 8, settings.workers) +
    (sampled + 2 * Math.min(own, rowsPerChunk(job))) * rowBytes +
    (BYTES_PER_ROW + 4 * faults) * own +
    BYTES_PER_TEST_ROW * testRows +
    8 *
      testRows *
      outputs *
      (1 + Number(settings.reference) + Number(job.architecture.output.classes !== undefined)) +
    8 * placement.starts[settings.workers] * sumsLength(hidden, outputs)
  );
}

type Variant = Pick<Sizes, 'isLossy' | 'isQuadratic' | 'takesTrips' | 'isPrivate' | 'isBatched' | 'editable'>;

function needsOf(
  solver: SolverDefinition,
  { hidden, outputs, entries }: Shape,
  variant: Variant,
): MemoryNeeds {
  const beta = 8 * outputs * roundUp(hidden, PADDING);
  const row = designRowBytes(hidden, entries) + 8 * (outputs + 1);
  const needs = solver.memory({ ...variant, hidden, outputs, beta, row, triangle: Operators.bytes(hidden) });
  // Sparse rows are held under squared error too.
  const isHeld = entries !== undefined && variant.isQuadratic;
  return isHeld ? { ...needs, node: (rows) => needs.node(rows) + rows * row } : needs;
}

function scratchBytes({ inputs, hidden, rows, isLinear, entries }: Shape, squares: number): number {
  const layer = isLinear ? 0 : inputs;
  const chunk = entries === undefined ? Math.min(rows, CHUNK_ROWS) : 0;
  return 8 * (squares * hidden ** 2 + layer * hidden + chunk * (layer + hidden));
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

/** Under a cap, the workers that nobody asked for take at most a quarter of it. */
export function mostWorkers(cap = Infinity, shape?: Shape): number {
  return Math.max(
    1,
    Math.floor(
      cap / 4 / (WORKER_THREAD_BYTES + READING_BYTES_PER_WORKER + (shape ? scratchBytes(shape, 3) : 0)),
    ),
  );
}

export interface MemoryEstimate {
  readonly bytes: number;
  readonly largestWorkerBytes: number;
  /** If the job does not fit: one line on why, and what to change. */
  readonly refusal?: string;
}

function needsOfJob(job: Job): MemoryNeeds {
  const { problem } = job;
  return needsOf(rowSolver(job.solver), shapeOf(job), {
    isLossy: isLossy(job.links),
    isQuadratic: !problem.loss,
    takesTrips: problem.takesTrips,
    isPrivate: problem.noise !== undefined,
    isBatched: problem.stepping?.batch !== undefined,
    editable: problem.editable ?? false,
  });
}

/** On wide sparse rows, nothing but the solver could need an L × L matrix. */
export function isMatrixFree(job: Job): boolean {
  return needsPooledRows(undefined, job.train) && needsOfJob(job).squares < 1;
}

export function estimateMemory(job: Job, settings: Settings, inPasses = false): MemoryEstimate {
  const { problem, placement, shards, tree } = job;
  const shape = shapeOf(job);
  const { node: nodeBytes, link = 0, slot, squares } = needsOfJob(job);
  const hessian = job.keepsHessians ? Operators.bytes(shape.hidden) : 0;
  const { offsets } = problem.graph;
  const square = 8 * shape.hidden ** 2;
  const weights = { size: shape.hidden, outputs: shape.outputs };
  const plainMessage = problem.takesTrips && !problem.noise ? 8 * tripLength(weights) : square / 2;
  const message = plainMessage * (job.masking ? USUAL_DIGITS : 1);
  const poolsRows = settings.reference && needsPooledRows(problem.loss, job.train);
  // From P, the reference is solved in one square, and half of another keeps that P for the cost.
  const observed = poolsRows ? minimiserSquares(weights) : settings.reference ? 1.5 : 0;
  const scratch =
    scratchBytes(shape, squares + observed + (settings.c === 'auto' ? 2 : 0)) + (job.masking ? message : 0);

  const held = heldMessages(problem.graph, job.links, slot);
  let [crossing, mail] = [0, 0];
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
    const ownMail = nodes.reduce((sum, node) => sum + slot * held(node), 0);
    mail += ownMail;
    // Centralised Newton holds H for every row.
    const pooled = worker === 0 && poolsRows ? nodeBytes(shape.rows) : 0;
    return scratch + own + ownMail + pooled + 2 * slot * heard;
  });

  const tables = [job.train, job.test].flatMap((examples) =>
    examples ? [examples.inputs, examples.targets] : [],
  );
  // It is little beside a machine's memory, but much beside a cap.
  const reading = settings.memory
    ? readingBytes(job.train.inputs.values.byteLength / 8, settings.workers)
    : 0;
  // Each check keeps a β to be scored, which tells only if the rows are sparse. There are about eight for each doubling.
  const checks =
    shape.entries === undefined ? 0 : Math.min(settings.rounds, 8 * Math.log2(1 + settings.rounds));
  const common =
    tables.reduce((sum, table) => sum + bytesOf(table), 0) +
    (inPasses ? passBytes(job, settings) : reading) +
    (job.architecture.hidden?.weight.byteLength ?? 0) +
    2 * slot * Math.min(crossing, problem.graph.nodes) +
    Math.max(tree ? buffersNeeded(tree) * message : 0, settings.reference && !poolsRows ? 3 * square : 0) +
    2 * 8 * (problem.graph.nodes + checks) * shape.hidden * shape.outputs;
  const bytes = MAIN_THREAD_BYTES + common + workers.reduce((sum, own) => sum + own + WORKER_THREAD_BYTES, 0);
  const estimate = { bytes, largestWorkerBytes: Math.max(...workers) };
  return { ...estimate, refusal: whyOversized(estimate, settings, { shape, squares, inPasses, mail }) };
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

function whyOversized(
  { bytes, largestWorkerBytes }: MemoryEstimate,
  settings: Settings,
  { shape, squares, inPasses, mail }: { shape: Shape; squares: number; inPasses: boolean; mail: number },
): string | undefined {
  const { solver, nodes, hidden, workers } = settings;
  const model = shape.isLinear
    ? `a linear model of ${counted(shape.inputs, 'input')}`
    : counted(hidden, 'hidden unit');
  const job = `${solver} on ${counted(nodes, 'node')} with ${model}`;
  const keepsSquares = solver !== 'tree' && squares >= 1;
  // No other setting can help if one worker's L × L matrices are too large.
  if (shape.isLinear && keepsSquares && 8 * squares * shape.hidden ** 2 > MEMORY_LIMIT_BYTES)
    return (
      `${job} needs about ${byteSize(bytes)}, since it works on matrices with a row and a column for each input. ` +
      `Use --solver tree${shape.entries === undefined ? '' : ', or a gradient method such as nids'}.`
    );
  const fix = `${shape.isLinear ? '' : '--hidden or '}--nodes${keepsSquares ? ', or use --solver tree, which keeps no matrix for each node' : ''}`;
  const limit = new MemoryLimit(settings.memory);
  if (
    settings.asynchronous &&
    mail > bytes / 2 &&
    (bytes > limit.bytes || largestWorkerBytes > MEMORY_LIMIT_BYTES)
  )
    return `${job} needs about ${byteSize(mail)} for mail that is on its way, which is more than can be had. Raise --compute, or lower --latency.`;
  if (bytes > limit.bytes) {
    const alsoWorkers = workers * WORKER_THREAD_BYTES > bytes / 4 || solver === 'tree' ? '--workers, ' : '';
    const kept = inPasses
      ? ` Passes also keep a little of each test row${settings.c === 'auto' ? ', and a sample for --c auto' : ''}.`
      : '';
    return `${limit.shortOf(job, bytes)} ${limit.isCap ? 'Raise it, or lower' : 'Lower'} ${alsoWorkers}${fix}.${kept}`;
  }
  if (largestWorkerBytes > MEMORY_LIMIT_BYTES) {
    return (
      `${job} needs about ${byteSize(largestWorkerBytes)} on one worker, which can hold ${byteSize(MEMORY_LIMIT_BYTES)}. ` +
      `${workers < nodes ? 'Raise --workers, or lower' : 'Lower'} ${fix}.`
    );
  }
  return undefined;
}
