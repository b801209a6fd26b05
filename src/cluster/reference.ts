import { sequence } from '../arrays.js';
import type { Block } from '../kernels/block.js';
import { Shard } from '../model/shard.js';
import type { Cost } from '../solvers/costs/cost.js';
import { Newton } from '../solvers/costs/newton.js';
import { ShardLoss } from '../solvers/costs/shard-loss.js';
import { solveDual, solveMoments } from '../solvers/ridge.js';
import type { Site } from '../solvers/solver.js';
import type { Reducer } from './reduce.js';

/** The rows are summed in this many groups, however many workers share them out. */
const GROUPS = 16;

/** Fills `beta` with β*, the centralised answer on the pooled rows. It is only observed: no node learns from it. */
export function solveCentrally(beta: Block, pooled: Shard, c: number, reducer: Reducer, cost?: Cost): void {
  const { features, examples, rows } = pooled;
  const { kernels, size, outputs } = features;
  const { memory } = kernels;
  const ridge = 1 / c;
  const shareOf = (parts: number): Int32Array => sequence(parts).filter((part) => reducer.takes(part));
  beta.values.fill(0);
  memory.scoped(() => {
    if (cost) {
      const solve = (): void =>
        new Newton(new ShardLoss(pooled, cost), ridge, beta).solve(memory.block(outputs, size));
      reducer.reduce(beta, 1, shareOf(1), solve);
    } else if (rows.length < size) solveDual(pooled, ridge, beta);
    else {
      const mine = shareOf(GROUPS);
      const perGroup = Math.ceil(rows.length / GROUPS);
      const moments = memory.block(size + outputs, size);
      const [p, q] = [moments.window(0, 0, size), moments.window(size, 0)];
      reducer.reduce(moments, GROUPS, mine, (index) => {
        const group = rows.subarray(mine[index] * perGroup, (mine[index] + 1) * perGroup);
        new Shard(features, examples, group).addMoments(p, q);
      });
      solveMoments(kernels, p, q, ridge, beta);
    }
  });
}

/** The same where other hosts have some of the rows: the nodes add up their P and Q. */
export function solveBySums(beta: Block, site: Site, c: number): void {
  const { kernels, features } = site;
  kernels.memory.scoped(() => {
    const moments = kernels.memory.block(features.size + features.outputs, features.size);
    const [p, q] = [moments.window(0, 0, features.size), moments.window(features.size, 0)];
    site.reduce(moments, (local) => site.shard(local).addMoments(p, q));
    solveMoments(kernels, p, q, 1 / c, beta);
  });
}
