import { fileURLToPath } from 'node:url';
import { Matrix } from 'ml-matrix';
import { describe, expect, onTestFinished, test } from 'vitest';
import { openNetwork, runExperiment, train } from '../../src/index.js';
import { dryRun } from '../../src/plan/dry-run.js';
import { planTraining } from '../../src/plan/train.js';
import { Random } from '../../src/random.js';
import { distanceOf, hiddenOutput } from '../support/algebra.js';
import { scratchFile, scratchFolder } from '../support/files.js';
import { noThreads } from '../support/inline-workers.js';
import { labelledRows, missOf, optimumOf } from '../support/optimum.js';
import { solverWith } from '../support/own-solvers.js';
import { smoothData, trainRaw } from '../support/training.js';
import { answerBySvd } from '../support/verdicts.js';

const EXAMPLE = fileURLToPath(new URL('../../docs/examples/gradient-tracking.js', import.meta.url));
const EASY = { target: 'y', hidden: 6, c: 0.1, testFraction: 0 };
const sites = (count, seed = 1) =>
  Array.from({ length: count }, (_, site) => labelledRows(20, new Random(seed, 'site', site)));

async function open(held, options) {
  const network = await openNetwork(
    held.map((x) => ({ x })),
    { ...EASY, ...options, ...noThreads() },
  );
  onTestFinished(() => network.close());
  return network;
}

describe('with fewer rows than units, where nodes agree long before they are right', () => {
  const data = smoothData(30, 6);
  const learn = async (options) => {
    const run = await trainRaw(data, {
      solver: 'admm',
      hidden: 60,
      reference: false,
      ...options,
      ...noThreads(),
    });
    const answer = answerBySvd(hiddenOutput(run.model.architecture, data.x), data.t, options.c);
    return { ...run.result, distance: distanceOf(run, answer) };
  };

  test.each([1, 1e2, 1e4])('C = %d converges only within 20 × tol', async (c) => {
    const { status, distance } = await learn({ c, rounds: 100_000 });
    expect(status).toBe('converged');
    expect(distance).toBeLessThan(20e-6);
  });

  test('a run that cannot show that it has arrived says so, and what would help', async () => {
    const { status, message, distance, disagreement } = await learn({ c: 1e10, rounds: 3000, tol: 1e-4 });
    expect([status, disagreement < 1e-4, distance > 20e-4]).toEqual(['max-rounds', true, true]);
    expect(message).toMatch(/The nodes agree, but may be .* from the centralised answer\. Lower --c/);
  });
});

test('tree claims nothing for weights that are all rounding', async () => {
  const x = Matrix.ones(30, 1);
  const t = Matrix.columnVector(Array.from({ length: 30 }, (_, row) => [0.1, 0.2, -0.3][row % 3]));
  const { result } = await trainRaw({ x, t }, { solver: 'tree', ...noThreads() });
  expect(result).toMatchObject({
    status: 'finished',
    message: expect.stringMatching(/rounding may have left/),
  });
});

test.each(['admm', 'dcelm', 'pushsum'])('%s converges after an outlier has come and gone', async (solver) => {
  const rowsOf = (site) =>
    labelledRows(40, new Random(1, 'outlier', site)).map(({ a, b }) => ({ a, b, y: a * b + a }));
  const network = await open([0, 1, 2, 3, 4, 5].map(rowsOf), {
    solver,
    hidden: 20,
    c: solver === 'dcelm' ? 0.02 : 1,
  });
  const outlier = { x: [{ a: 0.1, b: 0.2, y: 1e5 }] };
  const before = await network.run();
  await network.add(0, outlier);
  const during = await network.run();
  await network.remove(0, outlier);
  const after = await network.run();
  expect([before, during, after].map(({ result }) => result.status)).toEqual(Array(3).fill('converged'));
  expect(distanceOf(after, Matrix.columnVector([...before.model.beta]))).toBeLessThan(40e-6);
});

test("a user's solver converges though its nodes start almost together, far from 0", async () => {
  // Gradient tracking from β = 1, with a first step so short that the spread then grows a thousandfold.
  const solver = scratchFile(
    'solver.mjs',
    `import tracking from ${JSON.stringify(`file://${EXAMPLE}`)};
    export default {
      ...tracking,
      init(data, node) {
        const state = tracking.init(data, node);
        const x = state.x.clone().fill(1);
        return { ...state, x, y: state.gradientAt(x), gradient: state.gradientAt(x), least: state.curvature, curvature: 1e6 * state.curvature };
      },
      update(state, inbox) {
        return { ...tracking.update.call(this, state, inbox), curvature: Math.max(state.least, state.curvature / 4) };
      },
    };`,
  );
  const held = sites(4);
  const run = await train(
    held.map((x) => ({ x })),
    { ...EASY, solver, c: 0.02, ...noThreads() },
  );
  expect(Math.max(...run.history.map(({ disagreement }) => disagreement))).toBeGreaterThan(
    1e3 * run.history[1].disagreement,
  );
  expect(run.result.status).toBe('converged');
  expect(missOf(run, 0, optimumOf(run, held.flat()))).toBeLessThan(20e-6);
});

test.each(['iid', 'sorted', 'dirichlet:0.1'])(
  'the example solver converges on %s shards',
  async (partition) => {
    const x = labelledRows(120, new Random(1, 'skewed'));
    const run = await train(
      { x },
      { ...EASY, solver: EXAMPLE, nodes: 6, partition, c: 0.03, hidden: 4, ...noThreads() },
    );
    expect(run.result.status).toBe('converged');
    expect(missOf(run, 0, optimumOf(run, x))).toBeLessThan(20e-6);
  },
);

describe.each(['dcelm', 'admm', 'pushsum'])('a live network under %s that loses messages', (solver) => {
  test('goes on from the round reached, however short its runs', async () => {
    const [whole, pieces] = [
      await open(sites(5), { solver, linkLoss: 0.5 }),
      await open(sites(5), { solver, linkLoss: 0.5 }),
    ];
    for (let round = 0; round < 39; round++) await pieces.run({ rounds: 1, tol: 0 });
    expect((await pieces.run({ rounds: 1, tol: 0 })).record.betas).toEqual(
      (await whole.run({ rounds: 40, tol: 0 })).record.betas,
    );
  });

  test('forgets its agreement on a restart', async () => {
    const network = await open(sites(5), { solver, linkLoss: 0.3 });
    expect((await network.run()).result.disagreement).toBeLessThan(1e-6);
    await network.add(0, { x: sites(1, 2)[0].slice(0, 1) }, { restart: true });
    const { disagreement } = (await network.run({ rounds: 0 })).result;
    expect(disagreement).toBeGreaterThan(0.3);
  });
});

test("a live network's run whose signal has already come stops where it stands", async () => {
  const network = await open(sites(5), { solver: 'admm' });
  const before = await network.run({ rounds: 3 });
  const { result, record } = await network.run({ signal: AbortSignal.abort() });
  expect([result.status, result.rounds, record.betas]).toEqual(['interrupted', 0, before.record.betas]);
});

test('the lone nodes of a star whose centre fails share one job, and each reaches its own answer', async () => {
  const held = sites(40);
  const workers = noThreads();
  let calls = 0;
  const startWorkers = () => {
    const own = workers.startWorkers();
    const all = own.all.bind(own);
    return Object.assign(own, { all: (call) => ++calls && all(call) });
  };
  const options = { ...EASY, ...workers, startWorkers, solver: 'admm', topology: 'star', fail: '0@1' };
  const run = await train(
    held.map((x) => ({ x })),
    options,
  );
  expect(run.result.parts.map(({ nodes, status }) => `${nodes} ${status}`)).toEqual(
    held.slice(1).map((_, i) => `${i + 1} converged`),
  );
  for (let node = 1; node < 40; node++)
    expect(missOf(run, node, optimumOf(run, held[node]))).toBeLessThan(1e-9);
  expect(calls).toBeLessThan(40);
});

test('a job that cannot fit is refused before its threads start', async () => {
  let starts = 0;
  const startWorkers = () => ++starts && noThreads().startWorkers();
  await expect(
    runExperiment('sinc', { hidden: 10_000, solver: 'pushsum', nodes: 5000, startWorkers }),
  ).rejects.toThrow(/needs about/);
  expect(starts).toBe(0);
});

test.each([
  [/tree needs \d+ rounds/, () => ({ solver: 'tree', c: 1, fail: '1@50', rounds: 51 })],
  [/tree needs \d+ rounds/, () => ({ solver: 'tree', linkLoss: 0.9, rounds: 20 })],
  [/lacks update/, () => ({ solver: solverWith('update: 3') })],
  [/lacks gradient, hessian/, () => ({ loss: solverWith() })],
  [/does not name it/, () => ({ solver: solverWith(), checkpoint: { folder: scratchFolder() } })],
])('a dry run, like the run, says %s', async (cause, optionsOf) => {
  const [data, options] = [{ x: sites(1)[0] }, { ...EASY, ...optionsOf(), ...noThreads() }];
  await expect(train(data, options)).rejects.toThrow(cause);
  await expect(planTraining(data, options).then((plan) => dryRun(plan, options))).rejects.toThrow(cause);
});
