// Holds each solver in the catalogue to what its definition promises, with no threads. A new solver needs no line here.
import { Matrix } from 'ml-matrix';
import { describe, expect, test } from 'vitest';
import { rowSolver } from '../../src/solvers/catalogue.js';
import { betasOf, distanceOf, problemOf } from '../support/algebra.js';
import { libsvmFile, plainDfog, sparseRows } from '../support/dfog.js';
import { train } from '../support/library.js';
import { relativeError } from '../support/matrices.js';
import { BATCH_SOLVERS, COLUMN_SOLVERS, ROW_SOLVERS } from '../support/solvers.js';
import { smoothData, trainRaw } from '../support/training.js';

/** A well-conditioned problem, on which even the slowest solver gets close. */
const EASY = { activation: 'tanh', hidden: 5, c: 0.02, tol: 1e-8, rounds: 8192, reference: false };

const NETWORKS = [
  { topology: 'ring', nodes: 6, partition: 'iid', outputs: 1 },
  { topology: 'line', nodes: 4, partition: 'sorted', outputs: 3 },
  { topology: 'star', nodes: 5, partition: 'blocks', outputs: 2 },
  { topology: 'complete', nodes: 2, partition: 'sorted', outputs: 1 },
  { topology: 'geometric', nodes: 9, degree: 4, partition: 'dirichlet:0.5', outputs: 2 },
  { topology: 'grid', nodes: 9, partition: 'dirichlet:0.005', outputs: 2, hasEmptyNodes: true },
];

/** A check for each value of `endsAt`. `solve` runs the solver, and adds its true distance from β*. */
const PROMISES = {
  async optimum(solve) {
    const { result, distance } = await solve();
    if (result.status === 'converged') return expect(distance).toBeLessThan(EASY.tol);
    // Steps that shrink as 1/√k never reach the tolerance, but 16 times the rounds leave a quarter of the distance.
    expect(result).toMatchObject({ status: 'max-rounds', rounds: EASY.rounds });
    expect(distance).toBeLessThan(0.05);
    expect(distance).toBeLessThan((await solve({ rounds: EASY.rounds / 16 })).distance / 3);
  },
  // The bias is in proportion to the step, if there is one.
  async near(solve) {
    const [long, short] = [await solve({ step: '0.1/S' }), await solve({ step: '0.01/S', rounds: 1e5 })];
    expect([long.result.status, short.result.status]).toEqual(['finished', 'finished']);
    expect(short.distance).toBeLessThan(Math.min(0.1, long.distance / 4 + 1e-6));
  },
  async exact(solve) {
    const { result, distance } = await solve();
    expect(result.status).toBe('converged');
    expect(distance).toBeLessThan(1e-12);
  },
  async agreement(solve) {
    const { result, betas } = await solve();
    expect(result.status).toBe('finished');
    expect(betas[0].norm()).toBeGreaterThan(0);
    for (const beta of betas) expect(relativeError(beta, betas[0])).toBeLessThan(10 * EASY.tol);
  },
  async start(solve) {
    const { result, distance } = await solve();
    expect(result).toMatchObject({ status: 'finished', rounds: 0, traffic: { messages: 0 } });
    expect(distance).toBeLessThan(Infinity);
  },
};

describe.each(ROW_SOLVERS)('$name', ({ solver }) => {
  const { endsAt } = rowSolver(solver);

  async function solve(data, options) {
    const run = await trainRaw(data, { ...EASY, solver, ...options });
    const distance = distanceOf(run, problemOf(run, data.x, data.t).central);
    return { result: run.result, owner: run.owner, betas: betasOf(run), distance };
  }

  test.each(NETWORKS)(
    `keeps the promise "${endsAt}" on a $topology of $nodes, with $partition rows and $outputs outputs`,
    ({ outputs, hasEmptyNodes, ...network }) =>
      PROMISES[endsAt](async (options) => {
        const run = await solve(smoothData(120, 8, outputs), { ...network, ...options });
        if (hasEmptyNodes) expect(new Set(run.owner).size).toBeLessThan(network.nodes);
        return run;
      }),
  );

  // One node has all the rows, so even a baseline must find β*.
  test.each([3, 120])('is the centralised ELM on one node with %i rows', async (rows) => {
    const { result, distance } = await solve(smoothData(rows, 8, 2), { nodes: 1 });
    expect(result.traffic.messages).toBe(0);
    expect(distance).toBeLessThan(1e-5);
  });

  test('reports its true distance from β*', async () => {
    const { result, distance } = await solve(smoothData(120, 8, 2), { rounds: 10, reference: true });
    expect(result.distance).toBeCloseTo(distance, 10);
  });
});

describe.each(COLUMN_SOLVERS.filter(({ solver }) => !BATCH_SOLVERS.includes(solver)))(
  '$name',
  ({ solver }) => {
    test.each(['l2', 'l1', 'kl'])(
      'has the weights of centralised SGD under %s, given enough mixing',
      async (penalty) => {
        const rows = sparseRows(100, 9);
        const options = { solver, penalty, testFraction: 0, steps: 200 };
        const { model, result } = await train(libsvmFile(rows), options);
        const expected = plainDfog(rows, Array(9).fill(0), Matrix.eye(1), { ...result.settings, steps: 0 });
        expect([...model.beta]).toEqual(expected.map((weight) => expect.closeTo(weight, 9)));
      },
    );
  },
);
