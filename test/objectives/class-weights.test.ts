import { Matrix } from 'ml-matrix';
import { expect, test } from 'vitest';
import { Random } from '../../src/random.js';
import { betasOf, distanceOf, hiddenOutput } from '../support/algebra.js';
import { runExperiment, train } from '../support/library.js';
import { LOSSES, minimiserOf, signsOf, thinRows } from '../support/linear.js';
import { relativeError } from '../support/matrices.js';
import { csvFile } from '../support/tables.js';

const ROWS = thinRows(80, 4);
const LABELS = ['a, low', 'b:mid', 'c'];
const [x, y] = [ROWS.map((row) => row.x), ROWS.map(({ three }) => LABELS[three - 1])];
const OPTIONS = { nodes: 3, hidden: 4, c: 0.05, testFraction: 0, tol: 1e-9 };
const balanced = (label) => y.length / 3 / y.filter((own) => own === label).length;
const listed = (label) => ({ 'a, low': 4, 'b:mid': 0.25, c: 1 })[label];

function answerFor(run, loss, weightOf) {
  const h = hiddenOutput(run.model.architecture, new Matrix(x));
  const t = y.map((label) => signsOf(label, LABELS));
  return minimiserOf(LOSSES[loss], { h, t, weights: y.map(weightOf) }, OPTIONS.c);
}

test.each([
  ...['tree', 'admm', 'dcelm', 'pushsum'].map((solver) => ['squared', { solver }]),
  ['squared', { solver: 'admm', online: true, chunk: 20, testFraction: undefined, rounds: 500 }],
  ['softmax', { loss: 'logistic' }],
  ['huber', { loss: 'huber:0.5' }],
])('balanced weights give the weighted answer under %s, with %o', async (loss, options) => {
  const run = await train({ x, y }, { ...OPTIONS, ...options, classWeight: 'balanced', reference: true });
  expect(distanceOf(run, answerFor(run, loss, balanced))).toBeLessThan(1e-6);
  expect(run.result.distance).toBeLessThan(1e-6);
});

test.each(['a, low:4, B:MID : 1/4', { 'a, low': 4, 'b:mid': 0.25 }])(
  '%o weighs the classes that it names',
  async (classWeight) => {
    const run = await train({ x, y }, { ...OPTIONS, classWeight });
    expect(distanceOf(run, answerFor(run, 'squared', listed))).toBeLessThan(1e-9);
  },
);

test('passes count the classes too', async () => {
  const file = csvFile(
    ROWS.map((row) => ({ ...row.x, y: row.three })),
    ['y', '0', '1', '2', '3'],
  );
  const run = await train(file, {
    ...OPTIONS,
    target: 'y',
    header: true,
    classWeight: 'balanced',
    passRows: 9,
  });
  expect(distanceOf(run, answerFor(run, 'squared', balanced))).toBeLessThan(1e-9);
});

test('a weight of 3 on every class is three times the C', async () => {
  const [weighted, plain] = [
    await train(
      { x, y },
      { ...OPTIONS, solver: 'local', classWeight: Object.fromEntries(LABELS.map((label) => [label, 3])) },
    ),
    await train({ x, y }, { ...OPTIONS, solver: 'local', c: 3 * OPTIONS.c }),
  ];
  expect(relativeError(betasOf(weighted)[1], betasOf(plain)[1])).toBeLessThan(1e-12);
});

test('heavy weights slow admm no more than the same C would', async () => {
  const options = { ...OPTIONS, solver: 'admm', tol: 0, rounds: 20 };
  const classWeight = Object.fromEntries(LABELS.map((label) => [label, 64]));
  const weighted = await train({ x, y }, { ...options, classWeight });
  const plain = await train({ x, y }, { ...options, c: 64 * OPTIONS.c });
  expect(relativeError(betasOf(weighted)[1], betasOf(plain)[1])).toBeLessThan(1e-9);
});

test('balanced weights find a rare class that is otherwise missed', async () => {
  const random = new Random(1, 'rare class');
  const labels = Array.from({ length: 2000 }, (_, row) => row % 50 === 0);
  const rows = labels.map((isRare) => [random.normal() + 1.5 * isRare, random.normal() + 1.5 * isRare]);
  const recallUnder = async (classWeight) => {
    const { model } = await train({ x: rows, y: labels }, { hidden: 0, classWeight });
    return model.predict(rows.filter((_, row) => labels[row])).filter(Boolean).length / 40;
  };
  expect(await recallUnder()).toBeLessThan(0.1);
  expect(await recallUnder('balanced')).toBeGreaterThan(0.7);
});

test.each([
  ['d:2', /names "d", which no training row has. The classes are "a, low", "b:mid"/],
  ['c:2,c:3', /names "c" twice/],
])('%s is refused once the classes are known', (classWeight, cause) =>
  expect(train({ x, y }, { ...OPTIONS, classWeight })).rejects.toThrow(cause),
);

test.each([
  ['c:0', /gives "c" the weight "0", which is not a number from/],
  ['b:2,c:heavy', /gives "c" the weight "heavy"/],
  [{ c: -1 }, /gives "c" the weight "-1"/],
  ['b:2,c', /has "c", with no weight/],
  ['balance', /has "balance", with no weight. Give balanced/],
  [7, /--class-weight 7 is not balanced, or weights/],
])('%o is refused before any row is read', (classWeight, cause) =>
  expect(train('no such file', { classWeight })).rejects.toThrow(cause),
);

test('a quantity has no classes to weigh', async () => {
  const cause = /is for classes, and .* is a quantity/;
  await expect(train({ x, y: ROWS.map((row) => row.quantity) }, { classWeight: 'balanced' })).rejects.toThrow(
    cause,
  );
  await expect(runExperiment('sinc', { classWeight: 'balanced' })).rejects.toThrow(cause);
});
