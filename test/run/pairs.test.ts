// Every pair of features, under every solver, gives the right answer or is refused for a reason that the docs state.
import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { Matrix } from 'ml-matrix';
import { describe, expect, test } from 'vitest';
import { norm } from '../../src/arrays.js';
import { InputError, openNetwork, resume, resumeNetwork, train } from '../../src/index.js';
import { dryRun } from '../../src/plan/dry-run.js';
import { CONFLICTS, FEATURES, refusalsOf, whyRefused } from '../../src/plan/features.js';
import { SPENDS_UNSEEN } from '../../src/plan/privacy.js';
import { planTraining } from '../../src/plan/train.js';
import { Random } from '../../src/random.js';
import { rowSolver, SOLVER_NAMES, splitsColumns, takesSteps, traitsOf } from '../../src/solvers/catalogue.js';
import { FEATURE_OPTIONS } from '../support/feature-options.js';
import { scratchFolder } from '../support/files.js';
import { noThreads } from '../support/inline-workers.js';
import { scaleNoise } from '../support/noise.js';
import { labelledRows, missOf, optimumOf } from '../support/optimum.js';
import { LABELLED_SCHEMA } from '../support/schemas.js';
import { BATCH_SOLVERS } from '../support/solvers.js';
import { csvFile } from '../support/tables.js';

const OWN_SOLVER = fileURLToPath(new URL('../fixtures/own-named-state.js', import.meta.url));
const NODES = 5;
const rows = labelledRows(60, new Random(1, 'pairs'));
const extra = labelledRows(6, new Random(2, 'pairs'));

/** Runs across hosts need a server, so test/sweeps/hosts.test.ts has those. passes.test.ts has those with passes. */
const features = Object.keys(FEATURES).filter((feature) => feature !== 'hosts' && feature !== 'passes');
const COLUMNS_ONLY = ['chebyshev', 'regret', 'shuffle'];
const ROWS_ONLY = ['otherLoss', 'partition'];
const STEPS_ONLY = ['batch', 'localSteps', 'stepSearch'];
/** The gradient methods share all but their equations, so one of them answers for the features that only bring rows. */
const OF_ROWS = ['online', 'live', 'severalFiles', 'partition', 'holdOut'];

function pairsFor(solver) {
  const unused = [
    ...(traitsOf(solver).ignores ?? []),
    ...(splitsColumns(solver) ? ROWS_ONLY : COLUMNS_ONLY),
    ...(!takesSteps(solver) ? STEPS_ONLY : solver === 'nids' ? [] : [...OF_ROWS, 'stepSearch']),
  ];
  const own = features.filter((feature) => !unused.includes(feature));
  return own.flatMap((a, i) => own.slice(i + 1).map((b) => [a, b]));
}

const stalls = (solver, pair) =>
  takesSteps(solver) && (rowSolver(solver).endsAt === 'near' || pair.includes('batch'));

function request(solver, pair) {
  const byColumns = splitsColumns(solver);
  const files = byColumns
    ? ['a', 'b', 'c', 'd', 'e'].map((name) => csvFile(rows, [name, 'y']))
    : Array.from({ length: NODES }, (_, node) => csvFile(rows.slice(12 * node, 12 * node + 12)));
  const options = {
    ...(byColumns
      ? { nodes: NODES, ...(BATCH_SOLVERS.includes(solver) ? { steps: 12, lambda: 0.3 } : { steps: 120 }) }
      : { hidden: 3, c: 0.02, tol: 1e-8, rounds: 1500, nodes: NODES }),
    // A tick does less than a round.
    ...((takesSteps(solver) || solver === 'subgradient') &&
      (pair.includes('asynchronous') || pair.includes('awake')) && { rounds: 25_000 }),
    ...(!byColumns && pair.includes('online') && { chunk: 30 }),
    ...(pair.includes('membership') && { topology: 'complete' }),
    ...(!byColumns && (pair.includes('mask') || pair.includes('epsilon')) && { schema: LABELLED_SCHEMA }),
    ...(stalls(solver, pair) && { step: '0.01/S' }),
    ...Object.assign({}, ...pair.toReversed().map((feature) => FEATURE_OPTIONS[feature])),
    // It gives less weight to the rows of a straggler that nobody waits for.
    ...(solver === 'subgradient' && { stragglers: undefined }),
    ...(pair.includes('checkpoint') && { checkpoint: { folder: scratchFolder() } }),
    ...noThreads(),
  };
  // A private run lets a node fail only if its rows are a whole file.
  const data = pair.includes('severalFiles') || pair.join() === 'membership,epsilon' ? files : csvFile(rows);
  return { data, options: { solver, target: 'y', testFraction: 0, ...options } };
}

/** With a checkpoint, the run is stopped once and resumed. A live network gains rows between two runs. */
async function carryOut(pair, { data, options }) {
  const { checkpoint } = options;
  if (pair.includes('live')) {
    let network = await openNetwork(data, options);
    await network.run({ rounds: 4 });
    await network.add(0, { x: extra });
    if (checkpoint) network = await network.close().then(() => resumeNetwork(checkpoint.folder, noThreads()));
    return network.run().finally(() => network.close());
  }
  if (!checkpoint) return train(data, options);
  const controller = new AbortController();
  await train(data, {
    ...options,
    signal: controller.signal,
    onProgress: ({ round, trial }) => !trial && round > 1 && controller.abort(),
  });
  return resume(checkpoint.folder, noThreads());
}

async function expectRowAnswer(run, solver, pair) {
  const tested = new Set(run.record.answers?.inputs.values);
  const learnt = [...rows.filter(({ a }) => !tested.has(a)), ...(pair.includes('live') ? extra : [])];
  expect(run.owner).toHaveLength(learnt.length);
  const present = [0, 1, 2, 3, 4].filter((node) => node !== 2 || !pair.includes('membership'));
  const rowsOf = (nodes) => learnt.filter((_, row) => nodes.includes(run.owner[row]));
  if (pair.includes('epsilon')) return expectPrivateAnswer(run, rowsOf(present), present.length);
  const { endsAt } = rowSolver(solver);
  const alone = present.map((node) => optimumOf(run, rowsOf([node]), present.length * run.result.settings.c));
  const mean = alone.reduce((sum, beta) => Matrix.add(sum, beta)).div(present.length);
  const optimum = optimumOf(run, rowsOf(present));
  const miss = Math.max(
    ...present.map((node, i) => missOf(run, node, { start: alone[i], agreement: mean }[endsAt] ?? optimum)),
  );

  if (stalls(solver, pair)) {
    expect(run.result.status).not.toBe('converged');
    return expect(miss).toBeLessThan(0.3);
  }
  if (run.result.status === 'converged') expect(miss).toBeLessThan(20e-8);
  // DC-ELM keeps its flows in balance only while no mail is late, and on one-way links while none is lost. That is the
  // user's algorithm's affair.
  const losesOneWay =
    pair.includes('oneWayLinks') && ['linkLoss', 'membership', 'awake'].some((own) => pair.includes(own));
  if (solver === OWN_SOLVER && (losesOneWay || pair.includes('asynchronous')))
    expect(run.result.status).toBe(pair.includes('online') ? 'finished' : 'max-rounds');
  else expect(miss).toBeLessThan(['subgradient', 'incremental'].includes(solver) ? 0.2 : 1e-6);
}

/** private-runs.test.ts holds such a run, with no other feature, to its formulas. */
async function expectPrivateAnswer({ result, model }, x, nodes) {
  const { epsilon, hidden, c } = result.settings;
  const options = { target: 'y', schema: LABELLED_SCHEMA, testFraction: 0, epsilon, hidden, c, nodes };
  const { beta } = (await train({ x }, { ...options, ...noThreads() })).model;
  expect(result).toMatchObject({ status: 'finished', trips: 34 });
  expect(norm(model.beta, beta) / norm(beta)).toBeLessThan(1e-5);
}

/** With so many steps, DFOG is centralised SGD, which dfog.test.ts holds to the paper's formulas. */
async function expectColumnAnswer(run, { data, options: { online, testFraction, shuffle } }) {
  const sgd = await train(data, {
    solver: 'sgd',
    target: 'y',
    online,
    testFraction,
    shuffle,
    ...noThreads(),
  });
  expect(run.result).toMatchObject({ status: 'finished', online: { rows: sgd.result.online.rows } });
  expect([...run.model.beta]).toEqual([...sgd.model.beta].map((weight) => expect.closeTo(weight, 6)));
}

/** batch-columns.test.ts holds `sharing`, alone and on perfect links, to Newton's method. */
async function expectBatchAnswer(run, { data, options: { solver, testFraction, shuffle, lambda } }) {
  const plain = { solver: 'sharing', target: 'y', tol: 1e-8, testFraction, shuffle, lambda };
  const { beta } = (await train(data, { ...plain, ...noThreads() })).model;
  expect(run.result.status).toBe(solver === 'fdml' ? 'finished' : 'converged');
  expect(norm(run.model.beta, beta) / norm(beta)).toBeLessThan(solver === 'fdml' ? 0.3 : 2e-3);
}

describe.each([...SOLVER_NAMES, OWN_SOLVER].map((solver) => [solver.split('/').at(-1), solver]))(
  '%s',
  (_, solver) => {
    test.each(pairsFor(solver))('with %s and %s', async (...pair) => {
      const asked = request(solver, pair);
      // With no noise, a private run has one right answer.
      if (pair.includes('epsilon')) scaleNoise(0);
      const planned = () =>
        planTraining(asked.data, asked.options).then((plan) => dryRun(plan, asked.options));
      // Only a random topology can be redrawn, and none of those has one-way links. sgd has no links at all.
      const isNoSuchGraph = pair.join() === 'oneWayLinks,redraw' && solver !== 'sgd';
      if (isNoSuchGraph || whyRefused(new Set(pair), solver)) {
        const refusal = await carryOut(pair, asked).catch((error) => error);
        expect(refusal).toBeInstanceOf(InputError);
        expect(refusal.message).toMatch(/, since /);
        if (!pair.includes('live')) await expect(planned()).rejects.toThrow(refusal.message);
        return;
      }
      if (!pair.includes('live')) expect((await planned()).refusal).toBeUndefined();
      const run = await carryOut(pair, asked);
      if (BATCH_SOLVERS.includes(solver)) await expectBatchAnswer(run, asked);
      else if (splitsColumns(solver)) await expectColumnAnswer(run, asked);
      else await expectRowAnswer(run, solver, pair);
    });
  },
);

test('every feature has a way to ask for it here', () => {
  expect(Object.keys(FEATURE_OPTIONS)).toEqual(Object.keys(FEATURES));
});

test('the docs state the reason for every refusal', () => {
  const page = readFileSync(new URL('../../docs/features.md', import.meta.url), 'utf8').replaceAll('`', '');
  const lines = page.toLowerCase().split('\n');
  const refusals = [
    ...CONFLICTS.map(([a, b, reason]) => [FEATURES[a], FEATURES[b], reason]),
    ...SPENDS_UNSEEN.map(([what, , reason]) => ['--epsilon', what, reason]),
    ...[...SOLVER_NAMES, 'your own'].flatMap((solver) =>
      Object.entries(refusalsOf(solver)).map(([feature, reason]) => [solver, FEATURES[feature], reason]),
    ),
  ];
  const isStated = (words) => lines.some((line) => words.every((word) => line.includes(word.toLowerCase())));
  expect(refusals.filter((words) => !isStated(words))).toEqual([]);
});
