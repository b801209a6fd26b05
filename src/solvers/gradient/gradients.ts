import { norm } from '../../arrays.js';
import type { Block } from '../../kernels/block.js';
import { Operators } from '../../kernels/operators.js';
import { hashToUniform } from '../../random.js';
import { weightRows, weightsIn } from '../shared/weights.js';
import type { Site } from '../site.js';
import { localRidge } from '../site.js';

/** The gradients of the local nodes' costs, fᵢ = ‖β‖²/(2VC) + the node's summed loss. */
export interface Gradients {
  /** Fills each row of `out` with that node's gradient at its row of `x`. The count k decides the batch. */
  find(out: Block, x: Block, k: number): void;
  /** How many rows' gradients that stands for. */
  readonly rows: number;
  /** S, over the whole network. */
  readonly smoothness: number;
}

export function gradientsOf(site: Site): Gradients {
  const { kernels, nodes, problem, sums } = site;
  const batch = problem.stepping?.batch;
  const curvatures = Array.from(nodes, (_, local) => kernels.memory.scoped(() => curvatureOf(site, local)));
  const largest = sums.largest(kernels.memory.block(1, 1), (local, part) =>
    part.set(0, 0, curvatures[local]),
  );
  return {
    find: problem.loss || batch ? fromRows(site, batch) : fromMoments(site),
    rows: nodes.reduce(
      (sum, _, local) => sum + Math.min(site.shard(local).rows.length, batch ?? Infinity),
      0,
    ),
    smoothness: localRidge(problem) + largest.get(0, 0),
  };
}

function curvatureOf(site: Site, local: number): number {
  const { kernels, features } = site;
  const bound = kernels.memory.block(features.size, features.size);
  site.objective(local).addCurvatureBound(bound);
  for (let i = 1; i < bound.rows; i++) for (let j = 0; j < i; j++) bound.set(i, j, bound.get(j, i));
  let x = kernels.memory.block(1, features.size).load(bound.row(0).map((_, i) => hashToUniform(1, i, 0)));
  let size = 1;
  for (let i = 0; i < 50 && size > 0; i++) {
    x = kernels.product(kernels.combine(x, 1 / norm(x.values), x), bound);
    size = norm(x.values);
  }
  return size;
}

/** Under squared error, ∇fᵢ(β) = (I/(VC) + Pᵢ) β − Qᵢ, which is one kernel call for all nodes. */
function fromMoments(site: Site): Gradients['find'] {
  const { kernels, features, nodes, problem } = site;
  const ridge = localRidge(problem);
  const rankOf = (local: number): number | undefined => {
    const { hasFewRows, shard } = site.squaredError(local);
    return hasFewRows ? shard.rows.length : undefined;
  };
  // The low-rank form can hold only the negative of a Hessian.
  const sign = nodes.some((_, local) => rankOf(local) !== undefined) ? -1 : 1;
  const hessians = new Operators(kernels.memory, nodes.length, features.size, features.outputs, rankOf);
  const atZero = weightRows(site);
  for (const local of nodes.keys()) {
    kernels.memory.scoped(() => {
      const [objective, own] = [site.squaredError(local), weightsIn(site, atZero, local)];
      if (objective.hasFewRows) {
        const [h, t] = objective.shard.matrices();
        hessians.setLowRank(local, h, 1, -ridge);
        kernels.addProduct(own, t.transposed, h);
      } else {
        const { p, q } = objective.moments();
        hessians.setSymmetric(local, p.addToDiagonal(ridge), sign);
        kernels.combine(own, -sign, q);
      }
    });
  }
  return (out, x) => {
    kernels.transform(out, atZero, hessians, x);
    if (sign < 0) kernels.combine(out, -1, out);
  };
}

/** A batch is drawn with replacement. A node with no more rows than that uses them all. */
function fromRows(site: Site, batch = Infinity): Gradients['find'] {
  const { kernels, nodes, problem } = site;
  const objectives = Array.from(nodes, (_, local) => site.objective(local));
  const counts = nodes.map((_, local) => site.shard(local).rows.length);
  const picks = new Int32Array(counts.some((rows) => rows > batch) ? batch : 0);
  return (out, x, k) => {
    kernels.combine(out, localRidge(problem), x);
    objectives.forEach((objective, local) => {
      kernels.memory.scoped(() => {
        const [gradient, beta, rows] = [
          weightsIn(site, out, local),
          weightsIn(site, x, local),
          counts[local],
        ];
        if (rows <= batch) return objective.addGradient(gradient, beta);
        // Lost messages are drawn by the same function, with a last argument that is never negative.
        const draw = k * problem.graph.nodes + nodes[local];
        for (let i = 0; i < batch; i++)
          picks[i] = Math.floor(rows * hashToUniform(problem.seed, draw, -1 - i));
        objective.addBatchGradient(gradient, beta, picks, rows / batch);
      });
    });
  };
}
