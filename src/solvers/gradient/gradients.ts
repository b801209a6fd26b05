import { isSparse } from '../../data/table.js';
import type { Block } from '../../kernels/block.js';
import { Operators } from '../../kernels/operators.js';
import { HeldSquares } from '../../objectives/held-squares.js';
import { largestEigenvalue } from '../../objectives/lanczos.js';
import { SummedLoss } from '../../objectives/summed-loss.js';
import { hashToUniform } from '../../random.js';
import { weightRows, weightsIn } from '../shared/weights.js';
import type { Site } from '../site.js';
import { localRidge } from '../site.js';

/** The gradients of the local nodes' costs, fᵢ = ‖β‖²/(2VC) + the node's summed loss. */
export interface Gradients {
  /** Fills each row of `out` with that node's gradient at its row of `x`. The count k decides the batch. */
  find(out: Block, x: Block, k: number): void;
  /** How many rows' gradients that stands for, at each local node. */
  readonly rows: Int32Array;
  /** S, over the whole network. */
  readonly smoothness: number;
}

/** Sparse rows give way to P while it has at most this many numbers for each of them. */
const MOMENTS_PER_SPARSE_ROW = 8;

type HeldRows = SummedLoss | HeldSquares;

export function gradientsOf(site: Site): Gradients {
  const { kernels, features, nodes, problem, sums } = site;
  const { batch = Infinity } = problem.stepping ?? {};
  const isWide =
    nodes.length > 0 &&
    isSparse(site.shard(0).examples.inputs) &&
    features.size ** 2 / 2 > (MOMENTS_PER_SPARSE_ROW * problem.rows) / problem.graph.nodes;
  const counts = nodes.map((_, local) => site.shard(local).rows.length);
  const { find, curvatures } =
    problem.loss || batch < Infinity || isWide ? fromRows(site, counts, batch) : fromMoments(site);
  const largest = sums.largest(kernels.memory.block(1, 1), (local, part) =>
    part.set(0, 0, curvatures[local]),
  );
  return {
    find,
    rows: counts.map((rows) => Math.min(rows, batch)),
    smoothness: localRidge(problem) + largest.get(0, 0),
  };
}

/** A way to find the gradients, and the most that each local node's loss can curve. */
interface Way extends Pick<Gradients, 'find'> {
  readonly curvatures: readonly number[];
}

/** Under squared error, ∇fᵢ(β) = (I/(VC) + Pᵢ) β − Qᵢ, which is one kernel call for all nodes. */
function fromMoments(site: Site): Way {
  const { kernels, features, nodes, problem } = site;
  const ridge = localRidge(problem);
  const rankOf = (local: number): number | undefined =>
    kernels.memory.scoped(() => {
      const { hasFewRows, shard } = site.squaredError(local);
      return hasFewRows ? shard.rows.length : undefined;
    });
  // The low-rank form can hold only the negative of a Hessian.
  const sign = nodes.some((_, local) => rankOf(local) !== undefined) ? -1 : 1;
  const hessians = new Operators(kernels.memory, nodes.length, features.size, features.outputs, rankOf);
  const atZero = weightRows(site);
  const curvatures = Array.from(nodes, (_, local) =>
    kernels.memory.scoped(() => {
      const [objective, own] = [site.squaredError(local), weightsIn(site, atZero, local)];
      if (objective.hasFewRows) {
        const [h, t] = objective.shard.matrices();
        hessians.setLowRank(local, h, 1, -ridge);
        kernels.addProduct(own, t.transposed, h);
        return objective.largestCurvature();
      }
      const { p, q } = objective.moments();
      p.mirrored();
      const curvature = largestEigenvalue(kernels, p.rows, (product, x) => kernels.addProduct(product, x, p));
      hessians.setSymmetric(local, p.addToDiagonal(ridge), sign);
      kernels.combine(own, -sign, q);
      return curvature;
    }),
  );
  return {
    curvatures,
    find(out, x): void {
      kernels.transform(out, atZero, hessians, x);
      if (sign < 0) kernels.combine(out, -1, out);
    },
  };
}

/** A batch is drawn with replacement. A node with no more rows than that uses them all. */
function fromRows(site: Site, counts: Int32Array, batch: number): Way {
  const { kernels, nodes, problem } = site;
  const objectives = Array.from(nodes, (_, local): HeldRows => {
    const own = site.objective(local);
    return own instanceof SummedLoss || own instanceof HeldSquares ? own : new HeldSquares(site.shard(local));
  });
  const picks = new Int32Array(counts.some((rows) => rows > batch) ? batch : 0);
  const views = new Map<Block, Block[]>();
  function byNode(rows: Block): Block[] {
    if (!views.has(rows))
      views.set(
        rows,
        Array.from(nodes, (_, local) => weightsIn(site, rows, local)),
      );
    return views.get(rows) as Block[];
  }
  return {
    curvatures: objectives.map((objective, local) => expectedCurvature(objective, counts[local], batch)),
    find(out, x, k): void {
      const [gradients, betas] = [byNode(out), byNode(x)];
      kernels.combine(out, localRidge(problem), x);
      for (let local = 0; local < nodes.length; local++) {
        const rows = counts[local];
        if (rows <= batch) {
          objectives[local].addGradient(gradients[local], betas[local]);
          continue;
        }
        // Lost messages are drawn by the same function, with a last argument that is never negative.
        const draw = k * problem.graph.nodes + nodes[local];
        for (let i = 0; i < batch; i++)
          picks[i] = Math.floor(rows * hashToUniform(problem.seed, draw, -1 - i));
        objectives[local].addBatchGradient(gradients[local], betas[local], picks, rows / batch);
      }
    },
  };
}

/** A batch can curve far more than all the rows. This is its expected smoothness (Gower and others, 2019). */
function expectedCurvature(objective: HeldRows, rows: number, batch: number): number {
  const whole = objective.largestCurvature();
  return rows <= batch ? whole : whole + (rows * objective.largestRowCurvature() - whole) / batch;
}
