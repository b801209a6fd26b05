import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { graphFromLinks } from '../../src/index.js';
import { epochsOf } from '../../src/options/epochs.js';
import { betasOf, problemOf } from '../support/algebra.js';
import { coppice, expectRefusal } from '../support/command.js';
import { relativeError } from '../support/matrices.js';
import { smoothData, trainRaw } from '../support/training.js';

const SOLVERS = ['dcelm', 'admm', 'tree', 'pushsum'];
const data = smoothData(120, 3, 2);
const EASY = { c: 0.05, rounds: 50_000, tol: 1e-9, hidden: 6 };

/** β* of some nodes' rows, by ml-matrix. */
function answerFor(run, nodes) {
  const rows = [...run.owner.keys()].filter((row) => nodes.includes(run.owner[row]));
  const own = { result: run.result, model: run.model, owner: rows.map((row) => run.owner[row]) };
  return problemOf(own, data.x.subMatrixRow(rows), data.t.subMatrixRow(rows)).central;
}

function expectAnswer(run, nodes) {
  const [betas, answer] = [betasOf(run), answerFor(run, nodes)];
  for (const node of nodes) expect(relativeError(betas[node], answer)).toBeLessThan(1e-7);
}

describe.each(SOLVERS)('%s', (solver) => {
  test("the survivors of any faults reach their own rows' answer", async () => {
    const nodes = fc.shuffledSubarray([0, 1, 2, 3, 4, 5], { minLength: 3, maxLength: 3 });
    const round = fc.integer({ min: 1, max: 40 });
    await fc.assert(
      fc.asyncProperty(
        nodes,
        round,
        round,
        fc.constantFrom(0, 0.3),
        async ([lost, back, late], first, gap, linkLoss) => {
          const run = await trainRaw(data, {
            ...{ ...EASY, solver, topology: 'complete', linkLoss },
            fail: [`${lost}@${first + gap}`, `${back}@${first}`],
            join: [`${back}@${first + 2 * gap}`, `${late}@${gap}`],
          });
          expect(run.result.status).toBe('converged');
          expect(run.result.distance).toBeLessThan(1e-7);
          expect(run.result.rounds).toBeGreaterThanOrEqual(first + 2 * gap);
          expect(run.betaOf(lost).every(Number.isNaN)).toBe(true);
          expect(run.model.beta.every(Number.isFinite)).toBe(true);
          expectAnswer(
            run,
            [0, 1, 2, 3, 4, 5].filter((node) => node !== lost),
          );
        },
      ),
      { numRuns: 5 },
    );
  });

  test('faults give the same bits on any number of workers', async () => {
    const options = { solver, nodes: 9, topology: 'grid', fail: ['30%@7'], linkLoss: 0.2, rounds: 60 };
    const [one, four] = await Promise.all([1, 4].map((workers) => trainRaw(data, { ...options, workers })));
    expect(four.record.betas).toEqual(one.record.betas);
    expect(four.history).toEqual(one.history);
    expect(four.result.events[0].failed).toHaveLength(3);
  });

  test('a network that falls apart reports each part', async () => {
    const run = await trainRaw(data, { ...EASY, solver, nodes: 7, fail: ['0@5', '3@9'], workers: 3 });
    expect(run.result).toMatchObject({
      status: 'split',
      parts: [
        { nodes: [4, 5, 6], status: 'converged', rows: 51 },
        { nodes: [1, 2], status: 'converged', rows: 34 },
      ],
    });
    for (const { nodes, distance } of run.result.parts) {
      expectAnswer(run, nodes);
      expect(distance).toBeLessThan(1e-7);
    }
    const overall = answerFor(run, [1, 2, 4, 5, 6]);
    expect(run.result.distance).toBeCloseTo(
      Math.max(...[1, 4].map((node) => relativeError(betasOf(run)[node], overall))),
      6,
    );
    expect(run.model.beta).toEqual(run.betaOf(4));
  });
});

test('a run that has long converged still waits for its last fault', async () => {
  const run = await trainRaw(data, { ...EASY, solver: 'admm', fail: ['2@3000'] });
  expect(run.result.rounds).toBeGreaterThan(3000);
  expect(run.result.events).toEqual([{ round: 3000, failed: [2], joined: [] }]);
  expectAnswer(run, [0, 1, 3, 4, 5]);
});

test('tree forms a new tree when its root dies, in mid-exchange too', async () => {
  const spokes = [1, 2, 3, 4, 5].map((to) => ({ from: 0, to, weight: 1 }));
  const rim = [1, 2, 3, 4].map((from) => ({ from, to: from + 1, weight: 1 }));
  for (const round of [1, 10]) {
    const run = await trainRaw(data, {
      ...EASY,
      solver: 'tree',
      topology: graphFromLinks(6, [...spokes, ...rim]),
      fail: [`0@${round}`],
    });
    expect(run.result).toMatchObject({ status: 'converged', rounds: round + 4 });
    expectAnswer(run, [1, 2, 3, 4, 5]);
  }
});

test('tree sends a lost message again', async () => {
  const [clean, lossy] = await Promise.all(
    [0, 0.5].map((linkLoss) => trainRaw(smoothData(400), { solver: 'tree', nodes: 200, linkLoss })),
  );
  expect(lossy.model.beta).toEqual(clean.model.beta);
  expect(lossy.result.traffic.messages / clean.result.traffic.messages).toBeCloseTo(2, 0);
});

test('the seed chooses which share of the nodes fails', () => {
  const failedBy = (seed) => epochsOf({ nodes: 100, seed, fail: ['20%@5'] })[1].failed;
  expect(failedBy(1)).toHaveLength(20);
  expect(failedBy(1)).toEqual(failedBy(1));
  expect(failedBy(1)).not.toEqual(failedBy(2));
});

test('the summary names the faults and the parts', async () => {
  const { stdout, status } = await coppice('run sinc --hidden 10 --nodes 10 --solver tree --fail 2@20,6@40');
  expect(stdout).toMatch(/split into 2 parts\. Each converged/);
  expect(stdout).toMatch(/after round 40, 1 node failed \(6\)/);
  expect(stdout).toMatch(/nodes 3–5: 1,500 rows, converged/);
  expect(status).toBe(0);
});

test.each([
  ['--fail 3', /--fail "3" is not nodes and a round/],
  ['--join 20%@3', /--join "20%@3" is not/],
  ['--fail 4@3', /names a node that is not there: they run from 0 to 3/],
  ['--fail 1@3 --fail 1@5', /1@5 names node 1, which is not in the network/],
  ['--fail 0-3@7', /leave no node after round 7/],
  ['--fail 1@50 --rounds 10', /last fault comes after round 50/],
  ['--fail 1@50 --rounds 51 --solver tree', /tree needs 52 rounds/],
  ['--link-loss 1', /a share from 0 to 0.99/],
  [
    '--solver admm --topology geometric --redraw',
    /admm cannot take --redraw, since .* use --solver dcelm, pushsum/,
  ],
])('refuses %s', (flags, cause) => expectRefusal(`run sinc --hidden 5 ${flags}`, cause));
