// The formulas once more, plainly and in ml-matrix, as the answers that Coppice is held to.
import { inverse, Matrix, solve } from 'ml-matrix';
import { relativeError } from './matrices.js';

export const ACTIVATION = {
  sigmoid: (z) => 1 / (1 + Math.exp(-z)),
  gaussian: (z) => Math.exp(-z * z),
  tanh: Math.tanh,
  relu: (z) => Math.max(0, z),
  fourier: Math.cos,
  conv: (z) => Math.sqrt(Math.max(0, z)),
};

const asMatrix = (rows, values) => Matrix.from1DArray(rows, values.length / rows, [...values]);

export function hiddenOutput({ input, hidden }, x) {
  const scaled = x
    .clone()
    .subRowVector([...input.shift])
    .divRowVector([...input.scale]);
  const z = scaled
    .mmul(asMatrix(hidden.bias.length, hidden.weight).transpose())
    .addRowVector([...hidden.bias]);
  const h = new Matrix(z.to2DArray().map((row) => row.map(ACTIVATION[hidden.activation])));
  return hidden.activation === 'fourier' ? h.mul(Math.sqrt(2 / h.columns)) : h;
}

/** Each node's P = HᵀH and Q = HᵀT, and β*, for the rows that `run` was trained on. */
export function problemOf(run, x, t) {
  const { nodes, c, hidden } = run.result.settings;
  const h = hiddenOutput(run.model.architecture, x);
  const shards = Array.from({ length: nodes }, (_, node) => {
    const rows = [...run.owner.keys()].filter((row) => run.owner[row] === node);
    if (rows.length === 0) return { p: Matrix.zeros(hidden, hidden), q: Matrix.zeros(hidden, t.columns) };
    const own = h.subMatrixRow(rows);
    return { p: own.transpose().mmul(own), q: own.transpose().mmul(t.subMatrixRow(rows)) };
  });
  const central = solve(Matrix.eye(hidden).div(c).add(h.transpose().mmul(h)), h.transpose().mmul(t));
  return { h, shards, central, ridge: 1 / (nodes * c) };
}

export const betasOf = (run) =>
  Array.from({ length: run.graph.nodes }, (_, node) =>
    asMatrix(run.result.settings.hidden, run.betaOf(node)),
  );

export const distanceOf = (run, central) =>
  Math.max(...betasOf(run).map((beta) => relativeError(beta, central)));

export function linksInto({ offsets, neighbours, weights }, node) {
  return [...neighbours.subarray(offsets[node], offsets[node + 1])].map((from, k) => ({
    from,
    weight: weights[offsets[node] + k],
  }));
}

/** Algorithm 1 of the DC-ELM paper, for as many rounds as `run` took. */
export function replayDcelm(run, { shards, ridge }) {
  const omegas = shards.map(({ p }) => inverse(Matrix.eye(p.rows).mul(ridge).add(p)));
  let betas = shards.map(({ q }, node) => omegas[node].mmul(q));
  for (let round = 0; round < run.result.rounds; round++) {
    const last = betas;
    betas = last.map((beta, node) => {
      const pull = Matrix.zeros(beta.rows, beta.columns);
      for (const { from, weight } of linksInto(run.graph, node))
        pull.add(Matrix.sub(last[from], beta).mul(weight));
      return Matrix.add(beta, omegas[node].mmul(pull).mul(run.result.settings.gamma * ridge));
    });
  }
  return betas;
}
