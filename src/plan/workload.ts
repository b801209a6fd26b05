import type { Job } from '../cluster/job.js';
import { usableCores } from '../cores.js';
import type { Shards } from '../data/partition.js';
import { entriesOf, type InputTable, isSparse } from '../data/table.js';
import type { Graph } from '../graph/types.js';
import type { Logger } from '../logger.js';
import { unitsOf } from '../model/architecture.js';
import { rowSolver } from '../solvers/catalogue.js';
import { counted } from '../text.js';

// Work is counted in multiply-adds. A worker pays for its barrier with this much a round,
const ROUND_WORK_PER_WORKER = 40_000;
// and for starting and warming up, about a tenth of a second, with this much in all.
const TOTAL_WORK_PER_WORKER = 4e8;
/** Balancing weighs a node's set-up against at most this many rounds. */
const TYPICAL_ROUNDS = 3000;
const USUAL_HESSIANS = 8;

export interface Shape {
  readonly rows: number;
  readonly inputs: number;
  readonly outputs: number;
  /** L, the length of h(x). */
  readonly hidden: number;
  readonly isLinear?: boolean;
  readonly takesTrips?: boolean;
  /** The mean number of non-zeros in a row, if the rows are sparse. */
  readonly entries?: number;
  /** Under a gradient method: its steps in a round, and the most rows that each reads, unless it works from P. */
  readonly steps?: { readonly count: number; readonly rows?: number };
}

export function entriesPerRow(inputs: InputTable): number | undefined {
  return isSparse(inputs) ? entriesOf(inputs) / (inputs.rows || 1) : undefined;
}

export function shapeOf({
  problem,
  architecture,
  train,
}: Pick<Job, 'problem' | 'architecture' | 'train'>): Shape {
  const { input, output } = architecture;
  return {
    rows: problem.rows,
    inputs: input.scale.length,
    outputs: output.scale.length,
    hidden: unitsOf(architecture),
    isLinear: !architecture.hidden,
    entries: entriesPerRow(train.inputs),
    steps: problem.stepping && gradientSteps(problem.stepping, problem.loss !== undefined),
  };
}

export function gradientSteps(
  { localSteps = 1, batch }: { localSteps?: number; batch?: number },
  hasOtherLoss: boolean,
): Shape['steps'] {
  return { count: localSteps, rows: batch ?? (hasOtherLoss ? Infinity : undefined) };
}

/** About how many times each node will be stepped. */
export function stepsOf(solver: string, rounds: number): number {
  return Math.min(rounds, rowSolver(solver).usualRounds ?? rounds);
}

function setUpWork(rows: number, { inputs, hidden }: Shape): number {
  const solved = Math.min(hidden, 2 * rows);
  return rows * hidden * (inputs + solved / 2) + solved ** 3 / 2;
}

function roundWork(rows: number, links: number, { hidden, outputs, entries = hidden, steps }: Shape): number {
  const product =
    steps?.rows === undefined
      ? hidden * Math.min(hidden, 2 * rows)
      : 2 * entries * Math.min(rows, steps.rows);
  return outputs * (hidden * links + (steps?.count ?? 1) * (2 * hidden + product));
}

/** Most of the work in a tree's trips is in summing the curvature. */
function tripsWork(rows: number, { hidden, outputs, entries = hidden }: Shape): number {
  return USUAL_HESSIANS * rows * outputs * entries ** 2;
}

/** The workers that the user asked for, if any, and at most one for each node. */
export function chooseWorkers(nodes: number, given?: number, logger?: Logger): number | undefined {
  if (given !== undefined && given > nodes)
    logger?.info(`Using ${counted(nodes, 'worker')}, one for each node.`);
  return given && Math.min(given, nodes);
}

/** How many workers this much work can keep busy, with this much between two barriers. */
export function usefulWorkers(total: number, perBarrier: number): number {
  return Math.max(1, Math.floor(Math.min(perBarrier / ROUND_WORK_PER_WORKER, total / TOTAL_WORK_PER_WORKER)));
}

/** As many workers as a job on split rows can keep busy. */
export function workersFor({ nodes, neighbours }: Graph, shape: Shape, rounds: number): number {
  const rows = shape.rows / nodes;
  const setUp = nodes * (shape.takesTrips ? tripsWork(rows, shape) : setUpWork(rows, shape));
  const round = nodes * roundWork(rows, neighbours.length / nodes, shape);
  const useful = Math.max(usefulWorkers(setUp, Infinity), usefulWorkers(setUp + rounds * round, round));
  return Math.min(useful, usableCores(), nodes);
}

/** What each node will cost its worker over the run. */
export function nodeCosts(
  graph: Graph,
  shards: Pick<Shards, 'offsets'>,
  shape: Shape,
  rounds: number,
): Float64Array {
  return new Float64Array(graph.nodes).map((_, node) => {
    const rows = shards.offsets[node + 1] - shards.offsets[node];
    const links = graph.offsets[node + 1] - graph.offsets[node];
    return 1 + setUpWork(rows, shape) + Math.min(rounds, TYPICAL_ROUNDS) * roundWork(rows, links, shape);
  });
}
