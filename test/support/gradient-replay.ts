// The gradient methods once more, on dense matrices in ml-matrix. A matrix x has a row for each node.
import { EigenvalueDecomposition, Matrix } from 'ml-matrix';
import { hashToUniform } from '../../src/random.js';
import { hiddenOutput, linksInto } from './algebra.js';

export const eigenvaluesOf = (matrix) =>
  new EigenvalueDecomposition(matrix, { assumeSymmetric: true }).realEigenvalues.toSorted((a, b) => a - b);

/** Σ weight · matrix, from alternate weights and matrices. */
function sum(...terms) {
  const total = Matrix.mul(terms[1], terms[0]);
  for (let i = 2; i < terms.length; i += 2) total.add(Matrix.mul(terms[i + 1], terms[i]));
  return total;
}

/** W, A and the Laplacian of a graph whose links all have weight 1. */
export function matricesOf(graph) {
  const links = Matrix.zeros(graph.nodes, graph.nodes);
  for (let to = 0; to < graph.nodes; to++)
    for (const { from } of linksInto(graph, to)) links.set(to, from, 1);
  const degrees = links.sum('row');
  const metropolis = new Matrix(
    links.to2DArray().map((row, i) => row.map((link, j) => link / (1 + Math.max(degrees[i], degrees[j])))),
  );
  const shares = Matrix.eye(graph.nodes).add(links);
  return {
    W: Matrix.diag(metropolis.sum('row').map((heard) => 1 - heard)).add(metropolis),
    A: shares.divRowVector(shares.sum('column')),
    laplacian: Matrix.diag(degrees).sub(links),
  };
}

const SLOPES = {
  squared: (output, target) => output - target,
  'huber:0.3': (output, target) => Math.max(-0.3, Math.min(0.3, output - target)),
};

/** The nodes' gradients at the kth step, and S, for the rows that `run` was trained on. */
export function costsOf(run, { x, t }) {
  const { nodes, c, hidden, seed, batch = Infinity, loss = 'squared' } = run.result.settings;
  const h = hiddenOutput(run.model.architecture, x);
  const ridge = 1 / (nodes * c);
  const shards = Array.from({ length: nodes }, (_, node) =>
    [...run.owner.keys()].filter((row) => run.owner[row] === node),
  );
  const gradientOf = (beta, node, k) => {
    const all = shards[node];
    const draw = (_, i) => all[Math.floor(all.length * hashToUniform(seed, k * nodes + node, -1 - i))];
    const rows = all.length > batch ? Array.from({ length: batch }, draw) : all;
    const gradient = Matrix.mul(beta, ridge);
    for (const row of rows) {
      const outputs = h.getRowVector(row).mmul(beta).to1DArray();
      const slopes = Matrix.rowVector(outputs.map((output, m) => SLOPES[loss](output, t.get(row, m))));
      gradient.add(
        h
          .getRowVector(row)
          .transpose()
          .mmul(slopes)
          .mul(all.length / rows.length),
      );
    }
    return gradient.to1DArray();
  };
  const curvatureOf = (rows) => {
    if (rows.length === 0) return 0;
    const own = h.subMatrixRow(rows);
    const whole = eigenvaluesOf(own.transpose().mmul(own)).at(-1);
    if (rows.length <= batch) return whole;
    const longest = Math.max(...rows.map((row) => h.getRowVector(row).norm() ** 2));
    return (1 - 1 / batch) * whole + (rows.length * longest) / batch;
  };
  return {
    ridge,
    smoothness: ridge + Math.max(...shards.map(curvatureOf)),
    gradient: (betas, k) =>
      new Matrix(
        betas
          .to2DArray()
          .map((beta, node) => gradientOf(Matrix.from1DArray(hidden, t.columns, beta), node, k)),
      ),
  };
}

/** Each takes one step. `g` is the gradient at x, and `y` starts at 0, or at g for those that track it. */
const STEPS = {
  dgd: ({ x }, { W, a, gradient }) => ({ x: sum(1, W.mmul(x), -a, gradient(x)) }),
  diffusion: ({ x }, { W, a, gradient }) => ({ x: W.mmul(sum(1, x, -a, gradient(x))) }),
  extra: ({ x, y }, { W, a, gradient }) => ({
    x: sum(1, W.mmul(x), -a, gradient(x), -1, y),
    y: sum(1, y, 0.5, x, -0.5, W.mmul(x)),
  }),
  nids({ x, y }, { W, a, gradient, localSteps }) {
    const v = sum(1, x, -a, gradient(x), -a, y);
    const p = sum(0.5, v, -0.5, W.mmul(v));
    return { x: sum(1, v, -1, p), y: sum(1, y, 1 / (a * localSteps), p) };
  },
  tracking(old, { W, a, gradient }) {
    const x = sum(1, W.mmul(old.x), -a, old.y);
    return { x, g: gradient(x), y: sum(1, W.mmul(old.y), 1, gradient(x), -1, old.g) };
  },
  pushdiging(old, { A, a, gradient }) {
    const [u, v] = [A.mmul(sum(1, old.u, -a, old.y)), A.mmul(old.v)];
    const x = u.clone().divColumnVector(v);
    return { x, u, v, g: gradient(x), y: sum(1, A.mmul(old.y), 1, gradient(x), -1, old.g) };
  },
  apapc({ x, f, y }, { laplacian, a, gradient, mu }) {
    const spectrum = eigenvaluesOf(laplacian);
    const tau = Math.min(1, 0.5 * Math.sqrt((spectrum.at(-1) * mu * a) / spectrum[1]));
    const eta = a / (4 * tau);
    const m = sum(tau, x, 1 - tau, f);
    const p = sum(1, x, -eta, sum(1, gradient(m), -mu, m));
    const dual = sum(1, y, 1 / (eta * spectrum.at(-1)) / (1 + eta * mu), laplacian.mmul(sum(1, p, -eta, y)));
    const next = sum(1, p, -eta, dual).div(1 + eta * mu);
    return { x: next, y: dual, f: sum(1, m, (2 * tau) / (2 - tau), sum(1, next, -1, x)) };
  },
};

/** The nodes' weights after each round of `run`, from round 0. */
export function replay(run, data) {
  const { solver, nodes, hidden, step, localSteps = 1, param } = run.result.settings;
  const { ridge, smoothness, gradient } = costsOf(run, data);
  const numbers = { a: Number.parseFloat(step) / smoothness, mu: param?.mu || ridge, localSteps };
  const [linked, alone] = [matricesOf(run.graph), { W: Matrix.eye(nodes), A: Matrix.eye(nodes) }];
  const x = Matrix.zeros(nodes, hidden * data.t.columns);
  const g = gradient(x, 0);
  let state = {
    x,
    g,
    f: x,
    u: x,
    v: Matrix.ones(nodes, 1),
    y: ['tracking', 'pushdiging'].includes(solver) ? g : x,
  };
  const rounds = [x];
  for (let k = 1; k <= run.result.rounds * localSteps; k++) {
    const exchanges = k % localSteps === 0;
    state = STEPS[solver](state, {
      ...numbers,
      ...(exchanges ? linked : alone),
      gradient: (at) => gradient(at, k),
    });
    if (exchanges) rounds.push(state.x);
  }
  return rounds;
}
