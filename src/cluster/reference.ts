import { sequence } from '../arrays.js';
import type { Block } from '../kernels/block.js';
import { squaredErrorOf } from '../objectives/held-squares.js';
import { Moments } from '../objectives/moments.js';
import { SquaredError } from '../objectives/squared-error.js';
import type { Site } from '../solvers/site.js';
import { needsPooledRows } from './job.js';
import type { Reducer } from './reduce.js';
import type { WorkerSite } from './worker-site.js';

/** The rows are summed in this many groups, however many workers share them out. */
const GROUPS = 16;

/** Is shown P and Q before they are factored. */
type Witness = (moments: Moments) => void;

/** Fills `beta` with β*, the centralised answer on the given rows. It is only observed: no node learns from it. */
export function solveCentrally(
  beta: Block,
  site: WorkerSite,
  rows: Int32Array,
  c: number,
  reducer: Reducer,
  show?: Witness,
): void {
  const { features, kernels, problem } = site;
  const shareOf = (parts: number): Int32Array => sequence(parts).filter((part) => reducer.takes(part));
  beta.values.fill(0);
  kernels.memory.scoped(() => {
    if (needsPooledRows(problem.loss, site.shardOf(rows).examples))
      reducer.reduce(beta, 1, shareOf(1), () => site.objectiveOf(site.shardOf(rows)).minimise(1 / c, beta));
    else if (rows.length < features.size) new SquaredError(site.shardOf(rows)).solveDual(1 / c, beta);
    else {
      const mine = shareOf(GROUPS);
      const perGroup = Math.ceil(rows.length / GROUPS);
      const moments = new Moments(features);
      reducer.reduce(moments.stacked, GROUPS, mine, (index) => {
        const group = rows.subarray(mine[index] * perGroup, (mine[index] + 1) * perGroup);
        squaredErrorOf(site.shardOf(group)).moments(moments);
      });
      show?.(moments);
      moments.solve(1 / c, beta);
    }
  });
}

/** Finds β* when other hosts have some of the rows: the nodes add up their P and Q. */
export function solveBySums(beta: Block, site: Site, c: number, show?: Witness): void {
  site.kernels.memory.scoped(() => {
    const moments = new Moments(site.features);
    site.sums.add(moments.stacked, (local) => site.squaredError(local).moments(moments));
    show?.(moments);
    moments.solve(1 / c, beta);
  });
}

/** Finds β* of rows that were read in passes, from their nodes' sums. */
export function solveSummed(
  beta: Block,
  site: WorkerSite,
  sums: readonly Float64Array[],
  c: number,
  show?: Witness,
): void {
  site.kernels.memory.scoped(() => {
    const moments = site.summedSquares(sums).moments();
    show?.(moments);
    moments.solve(1 / c, beta);
  });
}
