import { spawn } from 'node:child_process';
import { Matrix, solve } from 'ml-matrix';
import { expect, test } from 'vitest';
import { createGraph, readFrame } from '../../src/index.js';
import { refusal } from '../files/refusal.js';
import { hiddenOutput } from '../support/algebra.js';
import { finish } from '../support/command.js';
import { scratchFile } from '../support/files.js';
import { train } from '../support/library.js';
import { relativeError } from '../support/matrices.js';
import { csvFile, homes } from '../support/tables.js';
import { recordingLogger, smoothData } from '../support/training.js';

const SMALL = { hidden: 30, c: 100, testFraction: 0 };
const PRICE = { ...SMALL, target: 'price' };
const closeTo = (expected) => expected.map((value) => expect.closeTo(value, 6));

test('gaps, categories and scaling give the ELM that ml-matrix finds on the pooled rows', async () => {
  const rows = homes(90).map((row, i) => ({
    ...row,
    area: i % 7 ? row.area : 'NA',
    town: i % 11 ? row.town : '?',
  }));
  const { model } = await train(csvFile(rows), { ...PRICE, partition: 'sorted' });

  const standardised = (name) => {
    const known = Matrix.columnVector(rows.map((row) => row[name]).filter(Number.isFinite));
    const [mean, spread] = [known.mean(), known.standardDeviation('column', { unbiased: false })[0]];
    return {
      mean,
      spread,
      values: rows.map((row) => (Number.isFinite(row[name]) ? (row[name] - mean) / spread : 0)),
    };
  };
  const towns = ['Ely', 'Hull', 'Málaga'].map((town) => rows.map((row) => Number(row.town === town)));
  const x = new Matrix([standardised('area').values, standardised('rooms').values, ...towns]).transpose();
  const h = hiddenOutput(
    { input: { shift: Array(5).fill(0), scale: Array(5).fill(1) }, hidden: model.architecture.hidden },
    x,
  );
  const price = standardised('price');
  const beta = solve(
    Matrix.eye(30).div(100).add(h.transpose().mmul(h)),
    h.transpose().mmul(Matrix.columnVector(price.values)),
  );
  expect(relativeError(Matrix.columnVector([...model.beta]), beta)).toBeLessThan(1e-9);
  expect(model.predict(rows.map(({ area, ...rest }) => ({ ...rest, area })))).toEqual(
    closeTo(h.mmul(beta).mul(price.spread).add(price.mean).to1DArray()),
  );
});

test('files with their own column order, case and classes give the model of one file', async () => {
  const rows = homes(120).sort((a, b) => a.town.localeCompare(b.town));
  const whole = await train(csvFile(rows), { ...SMALL, target: 'town' });
  const shouted = rows
    .slice(30)
    .map((row) => ({ PRICE: row.price, Town: row.town, Rooms: row.rooms, Area: row.area }));
  const parts = await train([csvFile(rows.slice(0, 30)), csvFile(shouted)], { ...SMALL, target: 'town' });
  expect([...parts.owner]).toEqual(rows.map((_, i) => Number(i >= 30)));
  expect(parts.model.classes).toEqual(['Ely', 'Hull', 'Málaga']);
  expect([...parts.model.beta]).toEqual(closeTo([...whole.model.beta]));
});

test('a column can name the nodes, and is then no input', async () => {
  const rows = homes(60);
  const run = await train({ x: rows }, { ...PRICE, partition: 'column:town' });
  expect([...run.owner]).toEqual(rows.map(({ town }) => ['Ely', 'Hull', 'Málaga'].indexOf(town)));
  expect(run.model.columns).toEqual(['area', 'rooms']);
});

test('identifiers, dates, empty columns and rows with no target are left out, with a notice', async () => {
  const extras = (i) => ({ id: 100 + i, name: `home ${i}`, sold: `2024-01-${10 + (i % 9)}`, blank: '' });
  const rows = homes(40).map((row, i) => ({ ...extras(i), ...row, price: i === 3 ? '' : row.price }));
  const logger = recordingLogger();
  const { model, result } = await train(csvFile(rows), { ...PRICE, logger });
  expect([model.columns, result.data.rows]).toEqual([['area', 'rooms', 'town'], 39]);
  expect(logger.lines.info.join('\n')).toMatch(
    /1 row with no value.*identifiers: "id", "name".*dates: "sold".*empty: "blank"/s,
  );
});

test('test rows have no say in the scaling or the categories', async () => {
  const rows = homes(50);
  const alone = await train({ x: rows }, PRICE);
  const test = { x: [...homes(9, 2), { area: 1e6, rooms: 1, town: 'Oslo', price: 1 }] };
  const tested = await train({ x: rows }, { ...PRICE, test });
  expect(tested.model.architecture).toEqual(alone.model.architecture);
  expect(tested.result.test.rmse).toBeCloseTo(alone.model.score(test.x).rmse, 8);
  expect((await train({ x: rows }, { ...PRICE, testFraction: undefined })).result.data).toMatchObject({
    rows: 40,
    testRows: 10,
  });
});

test.each([[[0, 1]], [[3, 7]], [[2, 10, 30]], [['1', '2']], [['no', 'yes']], [[false, true]]])(
  'labels %j come back as given',
  async (labels) => {
    const y = Array.from({ length: 60 }, (_, i) => labels[i % labels.length]);
    const x = y.map((_, i) => [(i % labels.length) + i / 1000]);
    const { model } = await train({ x, y }, SMALL);
    expect(model.classes).toEqual(labels.map(String));
    expect(model.predict(x)).toEqual(y);
  },
);

test('arrays, typed arrays, ml-matrix, frames and files with no header all give the same weights', async () => {
  const { x, t } = smoothData(40, 3, 2);
  const file = scratchFile(
    'rows.txt',
    x
      .to2DArray()
      .map((row, i) => `${[...row, ...t.getRow(i)].join(' ')}\n`)
      .join(''),
  );
  const runs = [
    await train({ x, y: t }, SMALL),
    await train({ x: x.to2DArray(), y: t.to2DArray() }, SMALL),
    await train(
      { x: Float64Array.from(x.to1DArray()), y: t.to2DArray().map((row) => Float64Array.from(row)) },
      SMALL,
    ),
    await train(file, { ...SMALL, target: '4,5' }),
    await train(await readFrame(file), {
      ...SMALL,
      target: ['column4', 'column5'],
      topology: createGraph('ring', { nodes: 10 }),
    }),
  ];
  for (const { model } of runs) {
    expect(model.beta).toEqual(runs[0].model.beta);
    expect(model.predict(Float64Array.from(x.getRow(1)))).toEqual([closeTo(runs[0].model.predict(x)[1])]);
  }
});

test.each([
  [{}, /Name the column to predict, with --target.*"area"/],
  [{ target: 'cost' }, /no column "cost", which --target names/],
  [{ ...PRICE, ignore: 'colour' }, /no column "colour", which --ignore/],
  [{ ...PRICE, ignore: 'area,rooms,town' }, /no column to learn from/],
  [{ target: 'town', task: 'regression' }, /line 2: "town" is .* regression needs numbers/],
  [{ target: 'town,rooms', task: 'classification' }, /takes one --target/],
  [{ ...PRICE, partition: 'column:town', nodes: 5 }, /make 3 nodes, but --nodes/],
  [{ target: 'price', testFraction: 1 }, /--test-fraction 1 is not/],
  [{ ...PRICE, activation: 'conv' }, /square images/],
  [{ ...PRICE, solver: 'admm', nodes: 100_000, hidden: 10_000 }, /needs about [\d.]+ TB.*Lower/],
  [{ ...PRICE, node: 3 }, /"node" is not an option/],
])('%j is refused with its cause', async (options, cause) =>
  expect(await refusal(train(csvFile(homes(30)), options))).toMatch(cause),
);

test('data that does not fit together is refused', async () => {
  const rows = homes(30);
  const fewer = csvFile(rows, ['area', 'price'], 'fewer.csv');
  expect(await refusal(train([csvFile(rows), fewer], PRICE))).toMatch(/fewer.csv lacks "rooms", "town"/);
  expect(await refusal(train([fewer, csvFile(rows)], PRICE))).toMatch(/fewer.csv lacks "rooms", "town"/);
  const worded = csvFile(rows.map((row) => ({ ...row, rooms: 'many' })));
  expect(await refusal(train([csvFile(rows), worded], PRICE))).toMatch(
    /"rooms" holds numbers in .* but text, such as "many"/,
  );
  expect(await refusal(train({ x: [[1], [2]], y: [1] }))).toMatch(/2 rows and y has 1/);
  expect(await refusal(train({ x: [[1], [2, 3]], y: [1, 2] }))).toMatch(/row 2 is not as long/);
  expect(await refusal(train({ x: [[1], [Infinity], [3]], y: [1, 2, 3] }))).toMatch(
    /row 2, column 1.*"Infinity"/,
  );
  expect(await refusal(train({ x: [[1], [2]], y: ['a', 'a'] }))).toMatch(/nothing to learn/);
  expect(await refusal(train([[1, 2]]))).toMatch(/must be a path/);
});

test('progress is reported, and a signal stops the rounds', async () => {
  const controller = new AbortController();
  const onProgress = ({ round }) => round >= 5 && controller.abort();
  const { result } = await train(
    { x: homes(50) },
    { ...PRICE, solver: 'dcelm', onProgress, signal: controller.signal },
  );
  expect(result).toMatchObject({ status: 'interrupted', rounds: 5 });
  await expect(train({ x: homes(50) }, { ...PRICE, signal: controller.signal })).rejects.toMatchObject({
    name: 'AbortError',
  });
});

test.skipIf(process.platform !== 'linux')('many runs leave memory and threads flat', async () => {
  // A process of its own has nothing left over from other tests.
  const script = `
    import { readdirSync } from 'node:fs';
    import { setTimeout } from 'node:timers/promises';
    import { train } from '${new URL('../../dist/src/index.js', import.meta.url)}';
    const x = Array.from({ length: 500 }, (_, i) => [Math.sin(i), i / 500]);
    const y = x.map(([a, b]) => a * b);
    async function useAfter(runs) {
      for (let run = 0; run < runs; run++) (await train({ x, y }, { hidden: 300, c: 1, workers: 2 })).model.predict(x);
      await setTimeout(1000);
      return { threads: readdirSync('/proc/self/task').length, ...process.memoryUsage() };
    }
    console.log(JSON.stringify([await useAfter(4), await useAfter(30), await useAfter(6), await useAfter(6)]));`;
  const { stdout } = await finish(spawn(process.execPath, [scratchFile('runs.mjs', script)]));
  const [before, ...after] = JSON.parse(stdout);
  // The workers of one run take about this much. Freed memory sometimes stays resident for a while, but a leak shows in every reading.
  expect(Math.min(...after.map(({ rss }) => rss)) - before.rss).toBeLessThan(60e6);
  for (const { threads, arrayBuffers } of after) {
    expect(threads).toBe(before.threads);
    // Each run leaves 8 MB of shared arrays.
    expect(arrayBuffers).toBeLessThan(100e6);
  }
});
