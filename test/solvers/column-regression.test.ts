import { join } from 'node:path';
import { Matrix, solve } from 'ml-matrix';
import { describe, expect, test } from 'vitest';
import { loadModel, resume } from '../../src/index.js';
import { Random } from '../../src/random.js';
import { roundsCsv } from '../../src/report/rounds-csv.js';
import { scratchFile, scratchFolder } from '../support/files.js';
import { noThreads } from '../support/inline-workers.js';
import { train } from '../support/library.js';
import { csvFile } from '../support/tables.js';

const NOISE = 500;

function homes(count, seed = 1) {
  const random = new Random(seed, 'homes');
  return Array.from({ length: count }, () => {
    const [area, age, floor] = [random.uniform(40, 200), random.uniform(0, 90), random.uniform(0, 9)];
    return { area, age, floor, price: 1e6 + 300 * area - 200 * age + 900 * floor + NOISE * random.normal() };
  });
}

const [rows, testRows] = [homes(1500), homes(200, 2)];
const given = () => ({ target: 'price', nodes: 3, test: csvFile(testRows) });
const rmseOf = (model) =>
  Math.hypot(...model.predict(testRows).map((price, i) => price - testRows[i].price)) /
  Math.sqrt(testRows.length);

test.each([
  { solver: 'dfog' },
  { solver: 'sgd' },
  { solver: 'dfog', online: true },
  { solver: 'vrd2' },
  { solver: 'fdml' },
  { solver: 'sharing' },
])('%o learns a quantity unasked, and its saved model answers in the same units', async (options) => {
  const { model, result, history } = await train(csvFile(rows), { ...given(), ...options });
  const path = join(scratchFolder(), 'model.safetensors');
  await model.save(path);
  const rmse = rmseOf(await loadModel(path));
  expect(rmse).toBeLessThan(1.2 * NOISE);
  expect(result.settings).toMatchObject({ loss: 'squared', task: 'regression' });
  expect(result.test.rmse).toBeCloseTo(rmse, 5);
  expect(result.test.error).toBeUndefined();
  if (!options.online) expect(history.at(-1).test.rmse).toBeCloseTo(rmse, 5);
});

test('sharing with next to no penalty is least squares', async () => {
  const { model } = await train(csvFile(rows), {
    ...given(),
    solver: 'sharing',
    lambda: 1e-12,
    tol: 0,
    rounds: 300,
  });
  const design = (some) => new Matrix(some.map(({ area, age, floor }) => [area, age, floor, 1]));
  const fitted = design(testRows).mmul(
    solve(design(rows), Matrix.columnVector(rows.map(({ price }) => price))),
  );
  expect(model.predict(testRows)).toEqual(fitted.to1DArray().map((price) => expect.closeTo(price, 2)));
});

test('without a constant, the target is not centred', async () => {
  const file = scratchFile('rows.txt', '30.5 1:1\n61 1:2\n91.5 1:3\n'.repeat(9));
  const { model } = await train(file, { solver: 'sharing', nodes: 1, lambda: 1e-10, testFraction: 0 });
  expect(model.predict(await model.read(scratchFile('new.txt', '0 1:10\n')))[0]).toBeCloseTo(305, 1);
});

test('the running RMSE is that of predictions made before each row', async () => {
  const options = { solver: 'sgd', target: 'price', testFraction: 0 };
  const squaresAfter = async (rounds) => {
    const { model, result } = await train(csvFile(rows), { ...options, rounds });
    return { model, squares: rounds * result.online.rmse ** 2 };
  };
  const [before, after] = [await squaresAfter(9), await squaresAfter(10)];
  const miss = before.model.predict([rows[9]])[0] - rows[9].price;
  expect((after.squares - before.squares) / miss ** 2).toBeCloseTo(1, 8);
});

describe('on long rows', () => {
  const random = new Random(1, 'wide');
  const lines = Array.from({ length: 600 }, () => {
    const x = Array.from({ length: 300 }, () => random.uniform(0.5, 1));
    return `${x[0] + x[1]} ${x.map((value, i) => `${i + 1}:${value}`).join(' ')}\n`;
  });
  const learn = (options) => train(scratchFile('wide.txt', lines.join('')), { solver: 'dfog', ...options });

  test.each([{}, { online: true }, { batch: 5 }, { steps: 2, nodes: 12 }, { lambda: 100 }])(
    'the default steps are safe, with %o',
    async (options) => {
      const { result } = await learn(options);
      expect(result.status).toBe('finished');
      // That is twice the loss of predicting 0.
      expect(result.online.loss).toBeLessThan(1);
    },
  );

  test('a step that is given has no cap, and a blow-up that stays finite is still divergence', async () => {
    const { result, model } = await learn({ mu: 0.06 });
    expect(result).toMatchObject({ status: 'diverged', message: expect.stringContaining('Lower --mu') });
    expect(model.beta.every(Number.isFinite)).toBe(true);
  });

  test('capped DFOG with an exact consensus is capped SGD', async () => {
    const { result } = await learn({ topology: 'complete', reference: true });
    expect(result.distance).toBeLessThan(1e-12);
  });
});

test.each([false, true])(
  'a regression goes on from its checkpoint to the same bits (online: %s)',
  async (online) => {
    const [file, folder] = [csvFile(rows), scratchFolder()];
    const options = { ...given(), solver: 'dfog', online, reference: true, batch: 4 };
    const whole = await train(file, options);
    await train(file, { ...options, rounds: 77, checkpoint: { folder } });
    const resumed = await resume(folder, { rounds: 1000, ...noThreads() });
    expect(resumed.model.predict(testRows)).toEqual(whole.model.predict(testRows));
    expect(resumed.result.online).toEqual(whole.result.online);
  },
);

test('rounds.csv has the running loss and the regret beside the running RMSE', async () => {
  const run = await train(csvFile(rows), { ...given(), solver: 'dfog', regret: true });
  const lines = [...roundsCsv(run.record)].map((line) => line.trim().split(','));
  const last = Object.fromEntries(lines[0].map((name, i) => [name, Number(lines.at(-1)[i])]));
  const { loss, rmse, regret } = run.result.online;
  expect(last).toMatchObject({ loss, rmse, regret, cost_gap: run.result.costGap });
});

test('a few whole numbers are a quantity only when the user says so', async () => {
  const file = csvFile(rows.map((row, i) => ({ ...row, price: i % 4 })));
  const options = { solver: 'dfog', target: 'price', nodes: 2 };
  await expect(train(file, options)).rejects.toThrow(/third class.*add --task regression/);
  for (const said of [{ task: 'regression' }, { loss: 'squared' }])
    expect((await train(file, { ...options, ...said })).model.classes).toBeUndefined();
});

test('squared error on two classes gives a classifier', async () => {
  const file = csvFile(rows.map((row) => ({ ...row, price: row.area > 120 ? 'dear' : 'cheap' })));
  const { model, result } = await train(file, { solver: 'dfog', target: 'price', nodes: 2, loss: 'squared' });
  expect(model.classes).toEqual(['cheap', 'dear']);
  expect(result.test.accuracy).toBeGreaterThan(0.95);
});
