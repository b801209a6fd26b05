import { Matrix, SingularValueDecomposition } from 'ml-matrix';
import { Random } from '../../src/random.js';
import { distanceOf, hiddenOutput } from './algebra.js';
import { noThreads } from './inline-workers.js';
import { smoothData, trainRaw } from './training.js';

/** β* by the singular value decomposition of H, which squares no condition number. */
export function answerBySvd(h, t, c) {
  const svd = new SingularValueDecomposition(h, { autoTranspose: true });
  const gains = svd.diagonal.slice(0, Math.min(h.rows, h.columns)).map((s) => s / (s * s + 1 / c));
  const first = (vectors) => vectors.subMatrix(0, vectors.rows - 1, 0, gains.length - 1);
  return first(svd.rightSingularVectors)
    .mmul(Matrix.diag(gains))
    .mmul(first(svd.leftSingularVectors).transpose().mmul(t));
}

/** Every solver that can say `converged`, on each kind of problem. The seed draws the rest. */
export function* verdictCases(seed) {
  const random = new Random(seed, 'verdicts');
  const one = (...values) => values[random.integer(values.length)];
  for (const solver of ['dcelm', 'admm', 'tree', 'pushsum', 'subgradient', 'incremental'])
    for (const activation of ['sigmoid', 'tanh', 'gaussian', 'relu', 'fourier'])
      for (const c of [1e-4, 1e-2, 1, 1e2, 1e4, 1e6, 1e8, 1e10])
        for (const rows of [12, 120])
          for (const partition of ['iid', 'sorted', 'dirichlet:0.3']) {
            const network = { nodes: one(2, 5, 8), topology: one('ring', 'star', 'complete') };
            const options = {
              solver,
              activation,
              c,
              partition,
              ...network,
              hidden: one(20, 40),
              tol: one(1e-4, 1e-6),
            };
            yield {
              rows,
              inputs: one(1, 3, 6),
              options: { ...options, seed: random.integer(1e6), rounds: 3000 },
            };
          }
}

/** The run's status, and its true distance in units of `tol`. Nothing, if float64 cannot solve the problem at all. */
export async function judge({ rows, inputs, options }) {
  const data = smoothData(rows, inputs, 1, options.seed);
  const run = await trainRaw(data, { ...options, reference: false, ...noThreads() }).catch((error) => {
    if (!/singular in float64/.test(error.message)) throw error;
  });
  if (!run) return { status: 'refused' };
  const answer = answerBySvd(hiddenOutput(run.model.architecture, data.x), data.t, options.c);
  return {
    status: run.result.status,
    message: run.result.message,
    miss: distanceOf(run, answer) / options.tol,
  };
}
