import { join } from 'node:path';
import { Matrix } from 'ml-matrix';
import { describe, expect, test } from 'vitest';
import { readSafetensors } from '../../src/files/safetensors.js';
import { loadModel, resume } from '../../src/index.js';
import { expectRefusal, resultOf } from '../support/command.js';
import { scratchFile, scratchFolder } from '../support/files.js';
import { noThreads } from '../support/inline-workers.js';
import { openNetwork, train } from '../support/library.js';
import { LOSSES, libsvmLines, minimiserOf, signsOf, thinFile, thinRows } from '../support/linear.js';
import { relativeError } from '../support/matrices.js';
import { stoppingAt } from '../support/resuming.js';
import { recordingLogger } from '../support/training.js';

const ROWS = thinRows(90);
const OPTIONS = { hidden: 0, nodes: 3, c: 0.1, testFraction: 0, tol: 1e-9 };
const CASES = {
  squared: ['quantity', 'squared'],
  huber: ['quantity', 'huber:0.5'],
  logistic: ['two', 'logistic'],
  softmax: ['three', 'logistic'],
};

/** The answer for some rows, under the scaling that a run agreed on for `first`. */
function answerFor(name, rows, { intercept = true, input, first = rows, weightOf } = {}) {
  const [target] = CASES[name];
  const x = new Matrix(rows.map((row) => row.x));
  if (input) x.subRowVector([...input.shift]).divRowVector([...input.scale]);
  const h = intercept ? x.addColumn(rows.map(() => 1)) : x;
  const quantities = Matrix.columnVector(first.map((row) => row.quantity));
  const [mean] = quantities.mean('column');
  const [spread] = quantities.standardDeviation('column', { unbiased: false });
  const classes = [...new Set(first.map((row) => row[target]))].sort();
  const t = rows.map((row) =>
    target === 'quantity' ? [(row.quantity - mean) / spread] : signsOf(row[target], classes),
  );
  const beta = minimiserOf(LOSSES[name], { h, t, weights: weightOf && rows.map(weightOf) }, OPTIONS.c);
  return { beta, outputs: target === 'quantity' ? h.mmul(beta).mul(spread).add(mean) : h.mmul(beta) };
}

const missOf = (weights, { beta }) =>
  relativeError(Matrix.from1DArray(beta.rows, beta.columns, [...weights]), beta);

describe.each(Object.entries(CASES))('%s', (name, [target, loss]) => {
  test.each([true, false])('LIBSVM rows are learnt as they are, with intercept %s', async (intercept) => {
    const file = thinFile(ROWS, target);
    const run = await train(file, { ...OPTIONS, loss, intercept, reference: true });
    const answer = answerFor(name, ROWS, { intercept });
    expect(run.result).toMatchObject({
      status: 'converged',
      distance: expect.closeTo(0, 6),
      data: { inputs: 12 },
    });
    expect(missOf(run.betaOf(2), answer)).toBeLessThan(1e-6);

    const path = join(scratchFolder(), 'model.safetensors');
    await run.model.save(path);
    const model = await loadModel(path);
    for (const rows of [await model.read(file), ROWS.map(({ x }) => x)])
      expect(relativeError(new Matrix(model.outputs(rows)), answer.outputs)).toBeLessThan(1e-6);
  });

  test('a table is standardised first', async () => {
    const [x, y] = [ROWS.map((row) => row.x), ROWS.map((row) => row[target])];
    const run = await train({ x, y }, { ...OPTIONS, loss });
    const answer = answerFor(name, ROWS, run.model.architecture);
    expect(run.model.architecture.input.shift[0]).toBeCloseTo(new Matrix(x).mean('column')[0], 12);
    expect(missOf(run.betaOf(0), answer)).toBeLessThan(1e-6);
    expect(relativeError(new Matrix(run.model.outputs(x)), answer.outputs)).toBeLessThan(1e-6);
  });
});

describe('sparse rows', () => {
  test.each(['dcelm', 'admm', 'pushsum'])(
    '%s reaches the answer of the nodes that survive',
    async (solver) => {
      const run = await train(thinFile(ROWS, 'quantity'), { ...OPTIONS, solver, nodes: 4, fail: '3@5' });
      const rows = ROWS.filter((_, row) => run.owner[row] < 3);
      expect(missOf(run.betaOf(0), answerFor('squared', rows, { first: ROWS }))).toBeLessThan(1e-6);
    },
  );

  test('test rows get the scores that the saved model gives them', async () => {
    const test = thinFile(thinRows(300, 14, 2), 'three');
    const logger = recordingLogger();
    const options = { ...OPTIONS, testFraction: undefined, test, logger };
    const { result, model } = await train(thinFile(ROWS, 'three'), options);
    expect(result.test.accuracy).toBe(model.score(await model.read(test)).accuracy);
    expect(result.test.accuracy).toBeGreaterThan(0.6);
    expect(logger.lines.info).toContainEqual(
      expect.stringMatching(/features 1 to 12, and others are left out/),
    );
  });

  test('passes give the same answer', async () => {
    const run = await train(thinFile(ROWS, 'quantity'), { ...OPTIONS, passRows: 7 });
    expect(missOf(run.betaOf(0), answerFor('squared', ROWS))).toBeLessThan(1e-9);
  });

  test.each(['tree', 'admm'])('a window over a stream holds its newest rows, under %s', async (solver) => {
    const rows = thinRows(500);
    const options = {
      ...OPTIONS,
      testFraction: undefined,
      solver,
      online: true,
      chunk: 20,
      window: 50,
      rounds: 400,
    };
    const run = await train(thinFile(rows, 'quantity'), options);
    const answer = answerFor('squared', rows.slice(-50), { first: rows.slice(0, 200) });
    expect(missOf(run.betaOf(1), answer)).toBeLessThan(1e-6);
    expect(run.result.online.rmse).toBeLessThan(1.3);
  });

  test('a live network finds the rows to remove, in whatever order their features are', async () => {
    const network = await openNetwork(thinFile(ROWS.slice(0, 60), 'two'), { ...OPTIONS, loss: 'logistic' });
    try {
      await network.add(1, thinFile(ROWS.slice(60), 'two'));
      await network.remove(1, thinFile(ROWS.slice(61, 70), 'two'));
      await expect(network.remove(1, thinFile(ROWS.slice(62, 63), 'two'))).rejects.toThrow(
        /no node holds this row/,
      );
      await expect(network.add(1, { x: [ROWS[0].x], y: [1] })).rejects.toThrow(/is not in LIBSVM's format/);
      const answer = answerFor('logistic', [...ROWS.slice(0, 61), ...ROWS.slice(70)]);
      expect(missOf((await network.run()).betaOf(0), answer)).toBeLessThan(1e-6);
    } finally {
      await network.close();
    }
  });

  test('a resumed run, and one on two threads, have the bits of an unbroken one', async () => {
    const [file, folder] = [thinFile(ROWS, 'three'), scratchFolder()];
    const options = {
      ...OPTIONS,
      loss: 'logistic',
      classWeight: 'balanced',
      solver: 'dcelm',
      rounds: 30,
      tol: 0,
    };
    const whole = await train(file, { ...options, workers: 2 });
    const first = await train(file, { ...options, ...stoppingAt(10), checkpoint: { folder } });
    expect(first.result.status).toBe('interrupted');
    expect((await resume(folder, noThreads())).betaOf(1)).toEqual(whole.betaOf(1));
  });

  test('an update keeps the class weights, and the intercept is the last row of beta', async () => {
    const [first, before, folder] = [ROWS.slice(0, 60), scratchFolder(), scratchFolder()];
    const flags =
      '--hidden 0 --nodes 3 --partition blocks --c 0.1 --test-fraction 0 --tol 1e-9 --loss logistic --class-weight balanced';
    await resultOf(`train ${thinFile(first, 'two')} ${flags} --checkpoint --out ${before}`);
    await resultOf(
      `update ${before} --out ${folder} --node 2 --add ${thinFile(ROWS.slice(60), 'two')} --remove ${thinFile(first.slice(51), 'two')}`,
    );
    const weightOf = ({ two }) => 30 / first.filter((row) => row.two === two).length;
    const answer = answerFor('logistic', [...ROWS.slice(0, 51), ...ROWS.slice(60)], { weightOf });
    const { beta } = (await readSafetensors(join(folder, 'nodes.safetensors'))).tensors;
    expect(beta.shape).toEqual([3, 13, 1]);
    expect(missOf(beta.values.subarray(0, 13), answer)).toBeLessThan(1e-6);
    const { tensors, metadata } = await readSafetensors(join(folder, 'model.safetensors'));
    expect(metadata).toMatchObject({ activation: 'none', spans: '[{"first":1,"count":12}]' });
    expect([...tensors['output.weight'].values, ...tensors['output.shift'].values]).toEqual([
      ...beta.values.subarray(0, 13),
    ]);
  });

  test('a number too large to square is refused by its place', () =>
    expectRefusal(
      `train ${scratchFile('rows.svm', '1 1:2\n-1 2:1e200\n')} --hidden 0 --test-fraction 0`,
      /line 2: "feature2" is 1e\+200/,
    ));
});

describe('a million columns', () => {
  // Spread out so, the rows have the same answer, with 0 for every other weight.
  const STRIDE = 90_000;
  const wideFile = (target) =>
    scratchFile(
      'wide.svm',
      libsvmLines(ROWS, target)
        .join('')
        .replace(/(\d+):/g, (_, index) => `${1 + (index - 1) * STRIDE}:`),
    );

  test('are learnt and scored with no L × L matrix and no dense row', async () => {
    const options = {
      ...OPTIONS,
      testFraction: undefined,
      nodes: 2,
      solver: 'nids',
      loss: 'logistic',
      rounds: 8,
      tol: 0,
    };
    const [narrow, wide] = [thinFile(ROWS, 'two'), wideFile('two')];
    const [expected, run] = [
      await train(narrow, { ...options, test: narrow }),
      await train(wide, { ...options, test: wide }),
    ];
    const beta = run.betaOf(1);
    expect(run.result.data.inputs).toBe(990_001);
    expect([...ROWS[0].x.map((_, i) => beta[i * STRIDE]), beta.at(-1)]).toEqual(
      Array.from(expected.betaOf(1), (weight) => expect.closeTo(weight, 8)),
    );
    expect(run.result.test.logLoss).toBeCloseTo(expected.result.test.logLoss, 8);
  });

  test.each([
    [
      { solver: 'admm' },
      /admm on 3 nodes with a linear model of 990,001 inputs needs .* Use --solver tree, or a gradient method/,
    ],
    [{ solver: 'dcelm', loss: 'logistic' }, /a row and a column for each input/],
    [{ hidden: 10 }, /the limit is 20,000. Use fewer, or a linear model, by --hidden 0/],
  ])('are refused under %o, with the remedy', (options, cause) =>
    expect(train(wideFile('two'), { ...OPTIONS, ...options })).rejects.toThrow(cause),
  );
});

test('an option that the model has no use for gets a warning', async () => {
  const logger = recordingLogger();
  await train(thinFile(ROWS, 'two'), { ...OPTIONS, activation: 'relu', logger });
  await train(thinFile(ROWS, 'two'), { ...OPTIONS, hidden: 5, intercept: false, logger });
  expect(logger.lines.warn).toEqual([
    '--activation has no effect with --hidden 0.',
    '--intercept has no effect without --hidden 0.',
  ]);
});
