import { roundUp, sequence } from '../arrays.js';
import type { ColumnJob } from '../cluster/agent-network.js';
import { nodesOf } from '../cluster/placement.js';
import { reduceRoom } from '../cluster/reduce.js';
import type { Feed, LoadedColumns } from '../inputs/columns/feed.js';
import { PADDING } from '../kernels/backend.js';
import { MEMORY_LIMIT_BYTES } from '../kernels/memory.js';
import type { ColumnSettings } from '../options/options.js';
import { columnSolver } from '../solvers/catalogue.js';
import { type BatchSolver, isBatch } from '../solvers/columns/definition.js';
import { byteSize, counted } from '../text.js';
import { heldMessages } from './link-memory.js';
import { MAIN_THREAD_BYTES, type MemoryEstimate, MemoryLimit, WORKER_THREAD_BYTES } from './memory.js';

/** The numbers for each row that measuring the cost takes, and that a worker may keep for all its agents. */
const NUMBERS_PER_ROW = 4;

export function estimateAgentMemory(job: ColumnJob, settings: ColumnSettings, feed: Feed): MemoryEstimate {
  const { nodes, batch, workers, memory } = settings;
  const slot = 8 * roundUp(batch, PADDING);
  const held = heldMessages(job.consensus.graph, job.links, slot);
  const copies = sequence(nodes).reduce((sum, agent) => sum + slot * held(agent), 0);
  const estimates = nodes * slot;
  const entries = feed.whole?.rows.values.length ?? 0;
  const common =
    MAIN_THREAD_BYTES +
    24 * entries +
    6 * estimates +
    copies +
    workers * (WORKER_THREAD_BYTES + 36 * feed.inputs);
  const solver = columnSolver(settings.solver);
  const table = isBatch(solver) && feed.whole ? tableBytes(solver, job, feed.whole) : undefined;
  const bytes = common + (table?.bytes ?? 0);
  const largestWorkerBytes = 3 * estimates + copies + (table?.largestWorkerBytes ?? 0);
  if (bytes <= new MemoryLimit(memory).bytes && largestWorkerBytes <= MEMORY_LIMIT_BYTES)
    return { bytes, largestWorkerBytes };

  const size = counted(nodes, 'agent');
  const orMore = memory ? ', or raise --memory' : '';
  const tooMuch = `about ${byteSize(bytes)}, which is more than can be had`;
  const refusal =
    !table || table.bytes < 6 * estimates
      ? `${size} with batches of ${counted(batch, 'row')} need ${tooMuch}. Lower --batch or --nodes${orMore}.`
      : `${solver.name} on ${size} needs ${tooMuch}. ${table.advice}, or use --solver dfog${orMore}.`;
  return { bytes, largestWorkerBytes, refusal };
}

/** What a batch solver's agents keep, and how to make the largest part of that smaller. */
function tableBytes(
  solver: BatchSolver,
  { placement, rowsPerRound }: ColumnJob,
  { rows: { rows, values }, owners, agents }: LoadedColumns,
): MemoryEstimate & { advice: string } {
  const workers = placement.starts.length - 1;
  const widths = new Int32Array(agents);
  for (const agent of owners) widths[agent]++;
  let [byRow, byRound, matrices, largest] = [0, 0, 0, 0];
  for (let worker = 0; worker < workers; worker++) {
    const before = matrices;
    for (const agent of nodesOf(placement, worker)) {
      const needs = solver.memory({ rows, width: widths[agent] });
      // An agent also knows where each row's entries begin.
      byRow += 8 * needs.arrays + 4 * rows;
      byRound += 8 * (needs.perRound ?? 0) * rowsPerRound;
      matrices += 8 * (needs.matrices ?? 0);
    }
    largest = Math.max(largest, matrices - before);
  }
  const sums = 8 * reduceRoom(rowsPerRound, workers) + 12 * workers * rowsPerRound;
  const advice =
    matrices > byRow + byRound
      ? 'Each agent keeps a matrix as wide as its columns: raise --nodes'
      : byRound > byRow
        ? 'Each agent keeps numbers for every row of a round: lower --batch'
        : 'Each agent keeps numbers for every row: lower --nodes';
  return {
    bytes:
      12 * values.length + byRow + byRound + matrices + sums + 8 * NUMBERS_PER_ROW * rows * (workers + 1),
    largestWorkerBytes: largest + 8 * rowsPerRound,
    advice,
  };
}
