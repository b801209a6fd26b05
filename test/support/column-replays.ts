// The batch solvers on split columns as their papers write them: dense, and with every weight changed at every step.
import { Matrix, solve } from 'ml-matrix';
import { hashToUniform } from '../../src/random.js';
import { SLOPES } from './dfog.js';

const sum = (values) => values.reduce((a, b) => a + b, 0);
const partOf = (x, w, owner, agent) => sum(x.map((value, i) => (owner[i] === agent ? value * w[i] : 0)));
const drawn = (rows, seed, first, count) =>
  Array.from({ length: count }, (_, i) => Math.floor(rows.length * hashToUniform(seed, first + i, -1)));

export function plainVrd2(rows, owner, mixing, { loss, mu, lambda, steps, batch, seed, rounds }) {
  const [K, slope] = [mixing.rows, SLOPES[loss]];
  const [u, v] = [0, 1].map(() => rows.map(() => Array(K).fill(0)));
  let w = Array.from(owner, () => 0);
  for (let round = 0; round < rounds; round++) {
    const mean = w.map(
      (_, i) => sum(rows.map(({ x, y }, n) => slope(u[n][owner[i]], y) * x[i])) / rows.length,
    );
    const gradient = w.map((weight, i) => mean[i] + lambda * weight);
    // A row that is drawn twice in a batch is corrected once.
    for (const n of new Set(drawn(rows, seed, round * batch, batch))) {
      const { x, y } = rows[n];
      const s = u[n].map((_, k) => K * partOf(x, w, owner, k));
      let z = Matrix.columnVector(s.map((own, k) => u[n][k] + own - v[n][k]));
      for (let step = 0; step < steps; step++) z = mixing.mmul(z);
      for (const [i, k] of owner.entries())
        gradient[i] += ((slope(z.get(k, 0), y) - slope(u[n][k], y)) * x[i]) / batch;
      [u[n], v[n]] = [z.to1DArray(), s];
    }
    w = w.map((weight, i) => weight - mu * gradient[i]);
  }
  return w;
}

export function plainFdml(rows, owner, _mixing, { loss, mu, lambda, batch, seed, rounds, param }) {
  const steps = param.staleness + 1;
  let [w, stale] = [Array.from(owner, () => 0), []];
  for (let t = 1; t <= rounds * steps; t++) {
    if ((t - 1) % steps === 0) stale = w;
    const own = drawn(rows, seed, (t - 1) * batch, batch).map((n) => rows[n]);
    w = w.map((weight, i) => {
      const seen = w.map((fresh, j) => (owner[j] === owner[i] ? fresh : stale[j]));
      const pulls = own.map(({ x, y }) => SLOPES[loss](sum(x.map((value, j) => value * seen[j])), y) * x[i]);
      return weight - (mu / Math.sqrt(t)) * (sum(pulls) / batch + lambda * weight);
    });
  }
  return w;
}

export function plainSharing(rows, owner, mixing, { loss, lambda, rounds, param: { rho } }) {
  const [K, N] = [mixing.rows, rows.length];
  const inputs = Array.from({ length: K }, (_, k) => [...owner.keys()].filter((i) => owner[i] === k));
  const blocks = inputs.map((own) => new Matrix(rows.map(({ x }) => own.map((i) => x[i]))));
  let w = inputs.map((own) => Matrix.zeros(own.length, 1));
  let [mean, z, u] = [0, 1, 2].map(() => Matrix.zeros(N, 1));
  for (let round = 0; round < rounds; round++) {
    w = blocks.map((x, k) => {
      const system = x
        .transpose()
        .mmul(x)
        .add(Matrix.eye(x.columns).mul((N * lambda) / rho));
      return solve(system, x.transpose().mmul(x.mmul(w[k]).add(z).sub(mean).sub(u)));
    });
    mean = blocks.reduce((total, x, k) => total.add(x.mmul(w[k])), Matrix.zeros(N, 1)).div(K);
    z = Matrix.columnVector(
      rows.map(({ y }, n) =>
        rootOf((at) => SLOPES[loss](K * at, y) + rho * (at - mean.get(n, 0) - u.get(n, 0))),
      ),
    );
    u = Matrix.add(u, mean).sub(z);
  }
  return Array.from(owner, (k, i) => w[k].get(inputs[k].indexOf(i), 0));
}

/** Where a rising function crosses 0, by bisection. */
export function rootOf(rising, reach = 1e4) {
  let [low, high] = [-reach, reach];
  for (let step = 0; step < 90; step++) {
    const middle = (low + high) / 2;
    if (rising(middle) > 0) high = middle;
    else low = middle;
  }
  return (low + high) / 2;
}

const LOSSES = { logistic: (z, y) => Math.log(1 + Math.exp(-y * z)), squared: (z, y) => (z - y) ** 2 / 2 };

/** The mean loss plus λ/2 ‖w‖², with its gradient and Hessian. */
export function plainCost(rows, weights, { loss, lambda }) {
  const [x, w] = [new Matrix(rows.map((row) => row.x)), Matrix.columnVector([...weights])];
  const margins = x.mmul(w).to1DArray();
  const slopes = rows.map(({ y }, n) => SLOPES[loss](margins[n], y));
  const curvatures = margins.map((z) => (loss === 'squared' ? 1 : 1 / (2 + 2 * Math.cosh(z))));
  return {
    cost:
      sum(rows.map(({ y }, n) => LOSSES[loss](margins[n], y))) / rows.length + (lambda * w.norm() ** 2) / 2,
    gradient: x.transpose().mmul(Matrix.columnVector(slopes)).div(rows.length).add(Matrix.mul(w, lambda)),
    hessian: x
      .transpose()
      .mmul(x.clone().mulColumnVector(curvatures))
      .div(rows.length)
      .add(Matrix.eye(w.rows).mul(lambda)),
  };
}

export function plainOptimum(rows, settings) {
  const w = Matrix.zeros(rows[0].x.length, 1);
  for (let step = 0; step < 15; step++) {
    const { gradient, hessian } = plainCost(rows, w.to1DArray(), settings);
    w.sub(solve(hessian, gradient));
  }
  return w.to1DArray();
}
