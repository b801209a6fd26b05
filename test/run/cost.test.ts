import { Matrix } from 'ml-matrix';
import { expect, test } from 'vitest';
import { openNetwork, train } from '../../src/index.js';
import { Random } from '../../src/random.js';
import { hiddenOutput } from '../support/algebra.js';
import { libsvmFile, sparseRows } from '../support/dfog.js';
import { noThreads, threadsIfAsked } from '../support/inline-workers.js';
import { labelledRows, optimumOf } from '../support/optimum.js';
import { ROW_SOLVERS } from '../support/solvers.js';
import { csvFile } from '../support/tables.js';

const rows = labelledRows(300, new Random(1, 'cost'));
const OPTIONS = { target: 'y', testFraction: 0, nodes: 6, hidden: 8, c: 2, rounds: 20, tol: 0 };
const trained = (options, data = { x: rows }) => train(data, threadsIfAsked({ ...OPTIONS, ...options }));

const LOSSES = {
  squared: { value: (y, t) => (y - t) ** 2 / 2, slope: (y, t) => y - t },
  logistic: { value: (y, t) => Math.log1p(Math.exp(-t * y)), slope: (y, t) => -t / (1 + Math.exp(t * y)) },
  'huber:0.5': {
    value: (y, t) => (Math.abs(y - t) < 0.5 ? (y - t) ** 2 / 2 : Math.abs(y - t) / 2 - 0.125),
    slope: (y, t) => Math.max(-0.5, Math.min(0.5, y - t)),
  },
};

function costOf(run, own, beta) {
  const { c, loss = 'squared' } = run.result.settings;
  const h = hiddenOutput(run.model.architecture, new Matrix(own.map(({ a, b, c, d, e }) => [a, b, c, d, e])));
  const outputs = h.mmul(beta).to1DArray();
  const weightOf = (row) => (run.result.settings.classWeight && own[row].y === 'yes' ? 3 : 1);
  const each = (of) =>
    Matrix.columnVector(outputs.map((y, row) => weightOf(row) * of(y, own[row].y === 'yes' ? 1 : -1)));
  return {
    cost: beta.norm() ** 2 / (2 * c) + each(LOSSES[loss].value).sum(),
    gradientNorm: h.transpose().mmul(each(LOSSES[loss].slope)).add(Matrix.div(beta, c)).norm(),
  };
}

/** Holds the result to the cost of these rows at the mean of these nodes. */
function expectCost(run, own = rows, nodes = [...Array(run.graph.nodes).keys()]) {
  const mean = Matrix.columnVector(new Matrix(nodes.map((node) => [...run.betaOf(node)])).mean('column'));
  const { cost, gradientNorm } = costOf(run, own, mean);
  expect(run.result.cost).toBeCloseTo(cost, 8);
  expect(run.result.gradientNorm).toBeCloseTo(gradientNorm, 7);
  expect(run.history.at(-1).cost).toBe(run.result.cost);
  return cost;
}

function expectGap(run, own = rows, nodes = undefined) {
  const least = costOf(run, own, optimumOf(run, own)).cost;
  expect(run.result.costGap).toBeCloseTo(expectCost(run, own, nodes) / least - 1, 10);
}

test.each(ROW_SOLVERS)('$name reports the cost of the mean, and its gap', async ({ solver }) => {
  const [plain, measured] = [await trained({ solver }), await trained({ solver, reference: true })];
  expectCost(plain);
  expect(plain.result.costGap).toBeUndefined();
  expectGap(measured);
  expect(measured.model.beta).toEqual(plain.model.beta);
  expect(measured.result.traffic).toEqual(plain.result.traffic);
});

test.each([
  { solver: 'dcelm', loss: 'logistic' },
  { solver: 'tree', loss: 'logistic', rounds: 500 },
  { solver: 'admm', loss: 'logistic' },
  { solver: 'extra', loss: 'logistic' },
  { solver: 'admm', hidden: 60, count: 40 },
  { solver: 'tree', hidden: 60, count: 40 },
  { solver: 'tree', hidden: 150 },
  { solver: 'tree', c: 'auto' },
  { solver: 'dcelm', nodes: 280, topology: 'star' },
  { solver: 'tree', passRows: 70 },
  { solver: 'dcelm', online: true, chunk: 100, testFraction: undefined },
  { solver: 'tree', online: true, chunk: 100, testFraction: undefined },
])('so does %o', async ({ count, ...options }) => {
  const own = rows.slice(0, count);
  expectCost(await trained(options, csvFile(own)), own);
  expectGap(await trained({ ...options, reference: true }, csvFile(own)), own);
});

test.each([
  { solver: 'dcelm', loss: 'huber:0.5' },
  { solver: 'dcelm', classWeight: 'yes:3' },
  { solver: 'tree', classWeight: 'yes:3', passRows: 70 },
])('the cost under %o is right too', async (options) => {
  expectCost(await trained(options, csvFile(rows)));
});

test('each check has the cost that a run which ends there has', async () => {
  const { history } = await trained({ solver: 'dcelm', reference: true });
  const { cost, gradientNorm, costGap } = (await trained({ solver: 'dcelm', reference: true, rounds: 7 }))
    .result;
  expect(history[7]).toMatchObject({ round: 7, cost, gradientNorm, costGap });
  const plain = await trained({ solver: 'dcelm' });
  const measured = plain.history.filter((seen) => 'cost' in seen);
  expect(measured.map(({ round }) => round)).toEqual([0, 1, 2, 4, 8, 16, 20]);
  for (const seen of measured)
    expect(seen.cost).toBeCloseTo(history.find(({ round }) => round === seen.round).cost, 9);
});

test("after a failure it is the survivors' cost, and after a split the largest part's", async () => {
  const options = { solver: 'admm', topology: 'line', reference: true };
  const heldBy = (run, nodes) => rows.filter((_, row) => nodes.includes(run.owner[row]));
  const failed = await trained({ ...options, fail: '0@5' });
  expectGap(failed, heldBy(failed, [1, 2, 3, 4, 5]), [1, 2, 3, 4, 5]);
  const split = await trained({ ...options, fail: '2@5' });
  expectCost(split, heldBy(split, [3, 4, 5]), [3, 4, 5]);
  expect(split.result.costGap).toBeUndefined();
});

test.each(['tree', 'admm'])('it follows the rows of a live network under %s', async (solver) => {
  const network = await openNetwork({ x: rows.slice(0, 250) }, { ...OPTIONS, solver, ...noThreads() });
  expectCost(await network.run(), rows.slice(0, 250));
  await network.add(2, { x: rows.slice(250) });
  expectCost(await network.run());
  await network.close();
});

test.each(['tree', 'admm'])(
  'under %s, cost and temperature have the same bits on three workers',
  async (solver) => {
    const seen = ({ result: { cost, gradientNorm, traffic }, model }) => [cost, gradientNorm, traffic, model];
    expect(seen(await trained({ solver, workers: 3 }))).toEqual(seen(await trained({ solver })));
  },
);

test.each([{ solver: 'tree' }, { solver: 'tree', passRows: 30 }, { solver: 'extra' }])(
  'sparse rows have the cost of their linear model under %o',
  async (options) => {
    const own = sparseRows(80, 12);
    const run = await trained(
      { ...options, hidden: 0, intercept: false, target: undefined },
      libsvmFile(own),
    );
    const mean = Matrix.columnVector(
      new Matrix([0, 1, 2, 3, 4, 5].map((node) => [...run.betaOf(node)])).mean('column'),
    );
    const errors = new Matrix(own.map(({ x }) => x))
      .mmul(mean)
      .sub(Matrix.columnVector(own.map(({ y }) => y)));
    expect(run.result.cost).toBeCloseTo(errors.norm() ** 2 / 2 + mean.norm() ** 2 / 4, 8);
  },
);
