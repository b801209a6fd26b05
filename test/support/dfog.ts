import { Matrix } from 'ml-matrix';
import { Random } from '../../src/random.js';
import { scratchFile } from './files.js';

/** Sparse rows of values in [−1, 1], in which every column reaches ±1, so that scaling changes nothing. */
export function sparseRows(count, columns, seed = 1) {
  const random = new Random(seed, 'sparse rows');
  return Array.from({ length: count }, (_, row) => {
    const drawn = () => (random.integer(2) ? Math.round(random.uniform(-100, 100)) / 100 : 0);
    const x = Array.from({ length: columns }, (_, i) => (row === 0 ? (-1) ** i : drawn()));
    const margin = x.reduce((sum, value, i) => sum + value * Math.cos(i), random.uniform(-1, 1));
    return { x, y: row < 2 ? 1 - 2 * row : Math.sign(margin) };
  });
}

export const libsvmOf = (rows) =>
  rows
    .map(({ x, y }) => `${y} ${x.flatMap((value, i) => (value ? `${i + 1}:${value}` : [])).join(' ')}\n`)
    .join('');

export const libsvmFile = (rows) => scratchFile('rows.txt', libsvmOf(rows));

export function metropolis({ nodes, offsets, neighbours }) {
  const degree = (node) => offsets[node + 1] - offsets[node];
  const mixing = Matrix.eye(nodes);
  for (let node = 0; node < nodes; node++) {
    for (const other of neighbours.subarray(offsets[node], offsets[node + 1])) {
      const weight = 1 / (1 + Math.max(degree(node), degree(other)));
      mixing.set(node, other, weight).set(node, node, mixing.get(node, node) - weight);
    }
  }
  return mixing;
}

export const SLOPES = {
  logistic: (z, y) => -y / (1 + Math.exp(y * z)),
  hinge: (z, y) => -y * (y * z < 1),
  squared: (z, y) => z - y,
};
const PENALTY_STEPS = {
  l2: (w, pull, rate) => w - pull - rate * w,
  l1: (w, pull, rate) => Math.sign(w - pull) * Math.max(0, Math.abs(w - pull) - rate),
  kl: (w, pull, rate, prior) => Math.max(1e-12, w - pull - rate * Math.log(w / prior)),
};

/** DFOG as the paper writes it: dense, and with every penalty paid at once. */
export function plainDfog(rows, owner, mixing, { loss, penalty, mu, lambda, steps, batch }) {
  const [agents, prior] = [mixing.rows, 1 / owner.length];
  let weights = Array.from(owner, () => (penalty === 'kl' ? prior : 0));
  for (let top = 0, t = 1; top < rows.length; top += batch, t++) {
    const own = rows.slice(top, top + batch);
    const gradient = weights.map(() => 0);
    for (const { x, y } of own) {
      let z = Matrix.zeros(agents, 1);
      for (const [i, agent] of owner.entries()) z.set(agent, 0, z.get(agent, 0) + agents * x[i] * weights[i]);
      for (let step = 0; step < steps; step++) z = mixing.mmul(z);
      for (const [i, agent] of owner.entries())
        gradient[i] += (SLOPES[loss](z.get(agent, 0), y) * x[i]) / own.length;
    }
    const rate = mu / Math.sqrt(t);
    weights = weights.map((w, i) => PENALTY_STEPS[penalty](w, rate * gradient[i], rate * lambda, prior));
  }
  return weights;
}
