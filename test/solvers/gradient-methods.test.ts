import fc from 'fast-check';
import { Matrix } from 'ml-matrix';
import { describe, expect, test } from 'vitest';
import { graphFromLinks, resume } from '../../src/index.js';
import { refusalsOf } from '../../src/plan/features.js';
import { rowSolver, SOLVER_NAMES, takesSteps } from '../../src/solvers/catalogue.js';
import { betasOf, distanceOf, problemOf } from '../support/algebra.js';
import { scratchFile, scratchFolder } from '../support/files.js';
import { found } from '../support/found.js';
import { costsOf, replay } from '../support/gradient-replay.js';
import { noThreads } from '../support/inline-workers.js';
import { train } from '../support/library.js';
import { relativeError } from '../support/matrices.js';
import { outcomeOf, stoppingAt } from '../support/resuming.js';
import { recordingLogger, smoothData, trainRaw } from '../support/training.js';

const METHODS = found(SOLVER_NAMES.filter(takesSteps), 'gradient methods');
const data = smoothData(70, 3, 2);
/** Some of these nodes have no rows, some have few, and some have many. */
const UNEVEN = { nodes: 7, topology: 'geometric', degree: 3, partition: 'dirichlet:0.2', hidden: 9, tol: 0 };
const stacked = (run) => new Matrix(betasOf(run).map((beta) => beta.to1DArray()));
const allowed = (solver, options) => Object.keys(options).every((key) => !refusalsOf(solver)[key]);

describe.each(METHODS)('%s', (solver) => {
  const variants = [
    {},
    { loss: 'huber:0.3', kernels: 'wasm' },
    { batch: 4 },
    { localSteps: 3 },
    { localSteps: 2, batch: 3, loss: 'huber:0.3' },
    ...({ pushdiging: [{ topology: 'exponential' }], apapc: [{ param: { mu: 0.5 } }] }[solver] ?? []),
  ];
  test.each(variants.filter((options) => allowed(solver, options)))(
    'matches its equations round by round with %j',
    async (options) => {
      const runFor = (rounds) => trainRaw(data, { ...UNEVEN, solver, ...options, rounds });
      const last = await runFor(12);
      expect(last.result.smoothness / costsOf(last, data).smoothness).toBeCloseTo(1, 8);
      const expected = replay(last, data);
      expect(relativeError(stacked(last), expected[12])).toBeLessThan(1e-8);
      for (const rounds of [1, 2, 3])
        expect(relativeError(stacked(await runFor(rounds)), expected[rounds])).toBeLessThan(1e-8);
    },
  );

  test('resumes to the same bits, through a fault', async () => {
    const noisy = Object.entries({ batch: 3, localSteps: 2, linkLoss: 0.2 });
    const options = {
      ...{ solver, hidden: 5, rounds: 40, fail: ['2@5'], join: ['2@30'] },
      ...Object.fromEntries(noisy.filter(([feature]) => !refusalsOf(solver)[feature])),
    };
    const folder = scratchFolder();
    const { signal, onProgress } = stoppingAt(11);
    const first = await trainRaw(data, options, { signal, onProgress, checkpoint: { folder } });
    expect(first.result.status).toBe('interrupted');
    const [resumed, whole] = [await resume(folder, noThreads()), await trainRaw(data, options)];
    // A resumed run takes the sums of its set-up again.
    const traffic = { ...whole.result.traffic, reduce: expect.anything() };
    expect(outcomeOf(resumed)).toEqual({ ...outcomeOf(whole), traffic });
    expect(resumed.history).toEqual(whole.history);
  });

  test('says that too long a step diverged, and what would not', async () => {
    const { settings } = (await trainRaw(data, { solver, rounds: 0 })).result;
    const { result } = await trainRaw(data, { solver, step: '9/S' });
    expect(result.status).toBe('diverged');
    expect(result.message).toContain(`with a step of 9/S = `);
    expect(result.message).toContain(`Lower --step: ${settings.step} is safe`);
  });

  test('has a default step that is safe on any graph and split', () => {
    const node = fc.nat(6);
    const links = fc.uniqueArray(fc.tuple(node, node), {
      maxLength: 14,
      selector: (pair) => pair.toSorted().join(),
    });
    const extras = fc.constantFrom({}, { linkLoss: 0.6 }, { localSteps: 5 }, { batch: 1 });
    const partition = fc.constantFrom('sorted', 'dirichlet:0.01');
    return fc.assert(
      fc.asyncProperty(
        links,
        fc.boolean(),
        extras,
        partition,
        async (pairs, isOneWay, options, partition) => {
          const ring = [0, 1, 2, 3, 4, 5, 6].map((from) => [from, (from + 1) % 7]);
          const chords = pairs.filter(([from, to]) => ![0, 1, 6].includes(Math.abs(from - to)));
          const topology = graphFromLinks(
            7,
            [...ring, ...chords].map(([from, to]) => ({ from, to, weight: 1 })),
            { directed: isOneWay && solver === 'pushdiging' },
          );
          const run = await trainRaw(data, {
            ...{ solver, topology, partition, hidden: 3, c: 0.1, rounds: 600, tol: 0 },
            ...(allowed(solver, options) && options),
          });
          expect(run.result.status).toBe('finished');
          expect(distanceOf(run, problemOf(run, data.x, data.t).central)).toBeLessThan(options.batch ? 3 : 1);
        },
      ),
      { numRuns: 12 },
    );
  });

  test.runIf(rowSolver(solver).endsAt === 'optimum')(
    'reaches the answer for the nodes that are left',
    async () => {
      const run = await trainRaw(data, {
        solver,
        hidden: 4,
        c: 0.05,
        tol: 1e-9,
        fail: ['0@20', '4@9'],
        join: ['4@50'],
      });
      const rows = [...run.owner.keys()].filter((row) => run.owner[row] !== 0);
      const left = { result: run.result, model: run.model, owner: rows.map((row) => run.owner[row]) };
      const { central } = problemOf(left, data.x.subMatrixRow(rows), data.t.subMatrixRow(rows));
      expect(run.result.status).toBe('converged');
      for (const beta of betasOf(run).slice(1)) expect(relativeError(beta, central)).toBeLessThan(2e-8);
    },
  );
});

test.each(['dgd', 'extra', 'tracking'])(
  '%s shortens its step where W has an eigenvalue near −1',
  async (solver) => {
    const pairs = Array.from({ length: 100 }, (_, i) => ({
      from: i % 10,
      to: 10 + Math.floor(i / 10),
      weight: 1,
    }));
    const options = { solver, topology: graphFromLinks(20, pairs), hidden: 2, c: 0.001, rounds: 3000 };
    const usual = { dgd: '0.5/S', extra: '0.7/S', tracking: '0.2/S' }[solver];
    expect((await trainRaw(data, { ...options, step: usual })).result.status).toBe('diverged');
    expect((await trainRaw(data, options)).result.distance).toBeLessThan(0.5);
  },
);

test.each([
  [{ solver: 'dgd' }, 'finished', /stopped moving\. dgd settles near/],
  [{ solver: 'diffusion', topology: 'complete' }, 'finished', /stopped moving\. diffusion settles near/],
  [
    { solver: 'dgd', rounds: 20 },
    'max-rounds',
    /limit of 20 rounds, with the nodes still moving\. dgd settles near/,
  ],
  [{ solver: 'nids', batch: 2, rounds: 300 }, 'max-rounds', /noise of --batch/],
])('%j never says that it converged', async (options, status, message) => {
  const { result } = await trainRaw(data, { hidden: 3, c: 0.05, ...options });
  expect(result).toMatchObject({ status, message: expect.stringMatching(message) });
});

test('nodes that run away together have diverged', async () => {
  const { result } = await trainRaw(data, { solver: 'extra', nodes: 1, step: '2.5/S', rounds: 30 });
  expect(result.status).toBe('diverged');
});

test.each([
  [{ solver: 'extra' }, (round) => 70 * round],
  [{ solver: 'tracking' }, (round) => round && 70 * (round + 1)],
  [{ solver: 'diffusion', batch: 4, localSteps: 3 }, (round) => 7 * 4 * 3 * round],
  [{ solver: 'extra', fail: ['1@4'] }, (round) => 60 * round + 10 * Math.min(round, 4)],
])("%j counts each row's gradient", async (options, countAt) => {
  const { result, history } = await trainRaw(data, { nodes: 7, rounds: 10, tol: 0, ...options });
  expect(result.gradientEvaluations).toBe(countAt(10));
  expect(history.map((seen) => seen.gradientEvaluations)).toEqual(history.map(({ round }) => countAt(round)));
});

test('a step may be a number, and a message may hold several vectors and a number', async () => {
  const options = { solver: 'pushdiging', rounds: 5, tol: 0 };
  const relative = await trainRaw(data, { ...options, step: '0.25/S' });
  const absolute = await trainRaw(data, { ...options, step: 0.25 / relative.result.smoothness });
  expect(stacked(absolute)).toEqual(stacked(relative));
  expect(absolute.result.traffic).toMatchObject({ messages: 5 * 12, bytes: 5 * 12 * 8 * (2 * 20 + 1) });
});

test('a solver that takes no steps says so', async () => {
  const logger = recordingLogger();
  const { result } = await trainRaw(data, { solver: 'tree', step: 1, batch: 2, localSteps: 2 }, { logger });
  expect(logger.lines.warn).toEqual(
    ['step', 'batch', 'local-steps'].map((flag) => `--${flag} has no effect on this solver.`),
  );
  expect(result.settings.step).toBeUndefined();
});

test.each(['squared', 'logistic'])(
  'under %s loss, rows too wide for an L × L matrix are learnt',
  async (loss) => {
    // Each row has a column to itself, so its weight solves an equation of its own.
    const lines = Array.from({ length: 40 }, (_, row) => `${row % 2 ? '+1' : '-1'} ${2500 * (row + 1)}:2\n`);
    const { result, model } = await train(scratchFile('wide.svm', lines.join('')), {
      ...{ solver: 'nids', loss, hidden: 0, intercept: false, c: 0.1, nodes: 2, testFraction: 0 },
    });
    const weight = model.beta[99_999];
    const pull = loss === 'squared' ? 2 * (1 - 2 * weight) : 2 / (1 + Math.exp(2 * weight));
    expect(result.status).toBe('converged');
    expect(weight / 0.1).toBeCloseTo(pull, 4);
  },
);

test('softmax is learnt, to where the gradient of its cost is 0', async () => {
  const x = data.x.to2DArray();
  const y = x.map(([a, b]) => (a > 0.5 ? 'a' : b > 0 ? 'b' : 'c'));
  const options = {
    solver: 'apapc',
    loss: 'logistic',
    hidden: 0,
    c: 0.5,
    nodes: 4,
    testFraction: 0,
    tol: 1e-9,
  };
  const { model, result } = await train({ x, y }, options);
  expect(result.status).toBe('converged');
  // In the intercepts, that gradient is β/C plus each class's probabilities, less its count.
  const totals = new Matrix(model.probabilities(x)).sum('column');
  const counts = model.classes.map((label) => y.filter((own) => own === label).length);
  const intercepts = model.outputs([data.x.mean('column')])[0];
  expect(totals.map((total, m) => total - counts[m] + intercepts[m] / 0.5)).toEqual(
    counts.map(() => expect.closeTo(0, 6)),
  );
});
