import { sequence } from '../arrays.js';
import type { Block } from '../kernels/block.js';
import type { Features } from '../model/features.js';
import { Shard } from '../model/shard.js';
import { solveDual, solveMoments } from '../solvers/ridge.js';
import type { Barrier } from './barrier.js';
import type { Job } from './job.js';
import type { Reducer } from './reduce.js';

/** The rows are summed in this many groups, however many workers share them out. */
const GROUPS = 16;

/** β*, the centralised ELM on the pooled rows. It is only observed: no node learns from it. */
export function centralSolution(
  job: Job,
  c: number,
  features: Features,
  reducer: Reducer,
  barrier: Barrier,
): Block {
  const { kernels, size, outputs } = features;
  const ridge = 1 / c;
  const rows = sequence(job.problem.rows);
  const beta = kernels.memory.block(outputs, size);
  kernels.memory.scoped(() => {
    if (rows.length < size) {
      solveDual(new Shard(features, job.train, rows), ridge, beta);
      return;
    }
    const mine = sequence(GROUPS).filter((group) => group % barrier.workers === barrier.worker);
    const perGroup = Math.ceil(rows.length / GROUPS);
    const moments = kernels.memory.block(size + outputs, size);
    const [p, q] = [moments.window(0, 0, size), moments.window(size, 0)];
    reducer.reduce(moments, GROUPS, mine, (index) => {
      const group = rows.subarray(mine[index] * perGroup, (mine[index] + 1) * perGroup);
      new Shard(features, job.train, group).addMoments(p, q);
    });
    solveMoments(kernels, p, q, ridge, beta);
  });
  return beta;
}
