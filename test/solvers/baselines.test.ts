import { Matrix, solve } from 'ml-matrix';
import { expect, test } from 'vitest';
import { betasOf, linksInto, problemOf } from '../support/algebra.js';
import { relativeError } from '../support/matrices.js';
import { smoothData, trainRaw } from '../support/training.js';

const data = smoothData(120, 8, 2);
const settings = { activation: 'tanh', hidden: 5, partition: 'sorted' };

async function baseline(solver, options) {
  const run = await trainRaw(data, { ...settings, solver, ...options });
  const { shards, ridge } = problemOf(run, data.x, data.t);
  const hessians = shards.map(({ p }) => Matrix.eye(5).mul(ridge).add(p));
  const firstStep = 1 / Math.max(...hessians.map((hessian) => hessian.trace()));
  const descend = (node, beta, k) =>
    Matrix.sub(
      beta,
      hessians[node]
        .mmul(beta)
        .sub(shards[node].q)
        .mul(firstStep / Math.sqrt(k)),
    );
  return { run, descend, alone: shards.map(({ q }, node) => solve(hessians[node], q)) };
}

const worstError = (run, expected) =>
  Math.max(...betasOf(run).map((beta, node) => relativeError(beta, expected[node])));
const distanceAt = ({ history }, round) => history.find((seen) => seen.round === round).distance;

test('local sends nothing, and leaves each node its own solution', async () => {
  const { run, alone } = await baseline('local');
  expect(run.result).toMatchObject({ status: 'finished', rounds: 0, traffic: { messages: 0 } });
  expect(worstError(run, alone)).toBeLessThan(1e-12);
});

test('average agrees on the mean of those, which is not β*, and so has only finished', async () => {
  const { run, alone } = await baseline('average', { topology: 'star' });
  const mean = alone.reduce((sum, beta) => Matrix.add(sum, beta)).div(6);
  expect(worstError(run, alone.fill(mean))).toBeLessThan(1e-6);
  expect(run.result.status).toBe('finished');
  expect(run.result.distance).toBeGreaterThan(0.05);
});

test('subgradient mixes, then descends', async () => {
  const { run, descend } = await baseline('subgradient', { rounds: 25 });
  let betas = Array(6).fill(Matrix.zeros(5, 2));
  for (let round = 1; round <= 25; round++) {
    const last = betas;
    const mixed = (node) =>
      linksInto(run.graph, node)
        .reduce((sum, { from }) => Matrix.add(sum, last[from]), last[node])
        .div(3);
    betas = last.map((_, node) => descend(node, mixed(node), round));
  }
  expect(worstError(run, betas)).toBeLessThan(1e-12);
});

test.each([
  ['ring', [0, 1, 2, 3, 4, 5]],
  ['line', [0, 1, 2, 3, 4, 5, 4, 3, 2, 1]],
  ['star', [0, 1, 0, 2, 0, 3, 0, 4, 0, 5]],
])('incremental carries one β round a %s, a message a round', async (topology, walk) => {
  const { run, descend } = await baseline('incremental', { topology, rounds: 33 });
  const held = [];
  for (let hop = 0, beta = Matrix.zeros(5, 2); hop <= 33; hop++) {
    const node = walk[hop % walk.length];
    if (walk.indexOf(node) === hop % walk.length)
      beta = descend(node, beta, 1 + Math.floor(hop / walk.length));
    held[node] = beta;
  }
  expect(worstError(run, held)).toBeLessThan(1e-12);
  expect(run.result.traffic.messages).toBe(33);
});

test.each(['subgradient', 'incremental'])(
  "%s nears β* as its steps shrink, at the steps' rate of 1/√k",
  async (solver) => {
    const { run } = await baseline(solver, { rounds: 2 ** 16 });
    expect(distanceAt(run, 2 ** 12) / distanceAt(run, 2 ** 16)).toBeCloseTo(4, 0);
    expect(run.result.status).toBe('max-rounds');
  },
);

test.each(['local', 'average', 'subgradient', 'incremental'])('%s runs on a single node', async (solver) => {
  const { run } = await baseline(solver, { nodes: 1 });
  expect(run.result.distance).toBeLessThan(1e-5);
});
