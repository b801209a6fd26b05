import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Matrix, solve } from 'ml-matrix';
import { describe, expect, test, vi } from 'vitest';
import { norm } from '../../src/arrays.js';
import { InputError, loadModel, readFrame } from '../../src/index.js';
import { MaskedSum } from '../../src/privacy/masked-sum.js';
import { Random } from '../../src/random.js';
import { fixture } from '../data/fixtures.js';
import { hiddenOutput } from '../support/algebra.js';
import { expectRefusal } from '../support/command.js';
import { scratchFile, scratchFolder } from '../support/files.js';
import { train } from '../support/library.js';
import { scaleNoise } from '../support/noise.js';
import { labelledRows } from '../support/optimum.js';
import { HOMES_SCHEMA, LABELLED_SCHEMA } from '../support/schemas.js';
import { csvFile, homes } from '../support/tables.js';

const rows = labelledRows(3000, new Random(1, 'private'));
const LABELLED = { target: 'y', schema: LABELLED_SCHEMA, epsilon: 1, nodes: 4, hidden: 8, testFraction: 0 };
const HOMES = { ...LABELLED, target: 'price', schema: HOMES_SCHEMA };

/** Every total that a run opens, in order. */
async function totalsOf(data, options) {
  const totals = [];
  const { open } = MaskedSum.prototype;
  const spy = vi.spyOn(MaskedSum.prototype, 'open').mockImplementation(function (digits) {
    open.call(this, digits);
    totals.push(this.segments.flatMap((piece) => [...piece]));
  });
  const run = await train(data, options).finally(() => spy.mockRestore());
  return { run, totals };
}

test('without its noise, the private fit of a quantity is ridge regression on rows of length 1', async () => {
  scaleNoise(0);
  const x = rows.slice(0, 200).map((row) => ({ ...row, y: row.a * row.b }));
  const schema = { columns: [...LABELLED_SCHEMA.columns.slice(0, 5), { name: 'y', min: -1, max: 1 }] };
  const { model, result } = await train({ x }, { ...LABELLED, schema, epsilon: 100, c: 3 });
  const plain = hiddenOutput(model.architecture, new Matrix(x.map(({ a, b, c, d, e }) => [a, b, c, d, e])));
  const h = new Matrix(plain.to2DArray().map((row) => row.map((value) => value / Math.hypot(...row))));
  const sigma = result.privacy.releases[0].sigma * Math.sqrt(4 / 3);
  const ridge = 1 / 3 + Math.SQRT2 * 1.5 * sigma * Math.sqrt(2 * 8);
  const beta = solve(
    h.transpose().mmul(h).add(Matrix.eye(8).mul(ridge)),
    h.transpose().mmul(Matrix.columnVector(x.map(({ y }) => y))),
  );
  expect(norm(model.beta, beta.to1DArray()) / beta.norm()).toBeLessThan(1e-6);
  expect(model.predict(x.slice(0, 3))).toEqual(
    h
      .mmul(beta)
      .to1DArray()
      .slice(0, 3)
      .map((y) => expect.closeTo(y, 6)),
  );
});

test.each([
  ['a quantity', HOMES, homes(50), { area: 1e9, rooms: -1e9, town: 'Nowhere', price: -1e12 }],
  [
    'two quantities',
    { ...HOMES, target: ['price', 'rooms'], hidden: 0 },
    homes(50),
    { area: 1e9, rooms: 99, town: 'Ely', price: 1e12 },
  ],
  [
    'classes under squared error',
    { ...HOMES, target: 'town', loss: 'squared', classWeight: 'Ely:50' },
    homes(50),
    { area: 1e9, rooms: 1, town: 'Ely', price: 0 },
  ],
])('one wild row moves the sum for %s by at most 1', async (_, options, table, wild) => {
  scaleNoise(0);
  const [without, withIt] = [
    await totalsOf({ x: table }, options),
    await totalsOf({ x: [...table, wild] }, options),
  ];
  expect(withIt.totals).toHaveLength(1);
  expect(norm(withIt.totals[0], without.totals[0])).toSatisfy((moved) => moved > 0.7 && moved < 1 + 1e-5);
});

test('one wild row moves each of the 34 sums for classes by at most 1', async () => {
  scaleNoise(0);
  const options = { ...HOMES, target: 'town', classWeight: 'Ely:50', epsilon: 100, nodes: 3 };
  const wild = { area: 1e9, rooms: -5, town: 'Ely', price: 1e9 };
  const parts = [];
  const { hide } = MaskedSum.prototype;
  const spy = vi.spyOn(MaskedSum.prototype, 'hide').mockImplementation(function (...given) {
    parts.push(norm(this.segments.flatMap((piece) => [...piece])));
    hide.apply(this, given);
  });
  // The wild row has a node to itself, so the shortest part of each sum is all that it adds.
  await train(
    [homes(900, 1), homes(900, 2), [wild]].map((table) => csvFile(table)),
    options,
  ).finally(() => spy.mockRestore());
  expect(parts).toHaveLength(3 * 34);
  const own = Array.from({ length: 34 }, (_, sum) => Math.min(...parts.slice(3 * sum, 3 * sum + 3)));
  expect(Math.max(...own)).toBeCloseTo(1, 9);
});

test.each([1, 3])(
  'each total has the noise that the result lists, even without the parts of %i colluders',
  async (colluders) => {
    const addNoise = scaleNoise(1);
    const options = { ...LABELLED, nodes: 6, hidden: 60, colluders };
    const { run, totals } = await totalsOf({ x: rows.slice(0, 6) }, options);
    const sigmas = run.result.privacy.releases.flatMap(({ count, sigma }) => Array(count).fill(sigma));
    expect(totals).toHaveLength(sigmas.length);
    const variances = addNoise.mock.calls.map(([, deviation]) => deviation ** 2);
    expect(variances).toEqual(
      sigmas.flatMap((sigma) => Array(6).fill(expect.closeTo(sigma ** 2 / (6 - colluders), 9))),
    );
    // Six rows add next to nothing to so much noise.
    const scaled = totals.flatMap((total, i) => total.map((value) => value / sigmas[i]));
    expect(norm(scaled) ** 2 / scaled.length / (6 / (6 - colluders))).toSatisfy(
      (ratio) => Math.abs(ratio - 1) < 0.13,
    );
  },
);

test('the seed does not decide the noise', async () => {
  const [one, other] = [await train({ x: rows }, LABELLED), await train({ x: rows }, LABELLED)];
  expect(one.model.architecture.hidden).toEqual(other.model.architecture.hidden);
  expect(one.model.beta).not.toEqual(other.model.beta);
});

test('what may be shared depends on the rows only through their number and the releases', async () => {
  const tables = [
    homes(40),
    homes(40, 2).map((row, i) => ({
      ...row,
      area: i % 2 ? 'NA' : 1e6,
      rooms: 3,
      town: i ? 'HULL' : 'Secret',
      price: 7,
    })),
  ];
  const shared = [];
  for (const table of tables) {
    const folder = scratchFolder();
    const run = await train(csvFile(table), HOMES);
    await run.save(folder);
    expect(run.result.privacy.siteOnly).toBe(true);
    expect(readdirSync(join(folder, 'shareable'))).toEqual(['model.safetensors', 'result.json']);
    const [model, result] = ['model.safetensors', 'result.json'].map((name) =>
      readFileSync(join(folder, 'shareable', name), 'latin1'),
    );
    const beta = Buffer.from(Float64Array.from(run.model.beta).buffer).toString('latin1');
    shared.push([model.replace(/coppice-crc32:\w{8}/, '').split(beta), result]);
  }
  expect(shared[0][0]).toHaveLength(2);
  expect(shared[1]).toEqual(shared[0]);
});

test.each([
  ['a hidden layer', {}],
  ['no hidden layer', { hidden: 0 }],
  ['two threads', { workers: 2, nodes: 7 }],
])('a private classifier with %s learns, and opens again', async (_, more) => {
  const [test, folder] = [labelledRows(500, new Random(2, 'private')), scratchFolder()];
  const run = await train({ x: rows }, { ...LABELLED, epsilon: 5, hidden: 30, test: { x: test }, ...more });
  expect(run.result).toMatchObject({ status: 'finished', trips: 34 });
  expect(run.result.cost).toBeUndefined();
  expect(run.result.test.accuracy).toBeGreaterThan(0.75);
  await run.save(folder);
  const model = await loadModel(join(folder, 'shareable'));
  expect(model.probabilities(test)).toEqual(run.model.probabilities(test));
  expect(model.predict(test).filter((label, i) => label === test[i].y).length / 500).toBeCloseTo(
    run.result.test.accuracy,
    9,
  );
});

describe('no row changes how the others are read', () => {
  const lines = Array.from(
    { length: 120 },
    (_, i) => `${i < 20 ? '' : 'ab'[i % 2]},${'cd'[i % 2]},,${i % 2}\n`,
  ).join('');
  const schemaOf = ([first, , , last]) => ({
    columns: [
      { name: first, categories: ['a', 'b'] },
      { name: last, categories: [0, 1] },
    ],
  });

  test.each([
    ['a label spelt 01', 'a,c,,01\n', '', 120],
    ['a full row of words', 'a,c,e,one\n', '', 120],
    ['a full row at the end', '', 'a,c,e,1\n', 121],
  ])('%s', async (_, before, after, count) => {
    for (const header of [true, false]) {
      const names = header ? ['p', 'q', 'r', 's'] : [1, 2, 3, 4].map((place) => `column${place}`);
      const file = scratchFile('rows.csv', `${header ? `Sales\n${names}\n` : ''}${before}${lines}${after}`);
      const { result } = await train(file, {
        ...LABELLED,
        target: names[3],
        schema: schemaOf(names),
        ...(!header && { header }),
      });
      expect(result.data.rows).toBe(count);
    }
  });

  test('and none is taken for the header', async () => {
    const file = scratchFile('rows.csv', 'Alice,flu,Ely\nBob,gout,Hull\nCy,gout,Hull\n');
    const { message } = await train(file, { epsilon: 1, target: '3' }).catch((error) => error);
    expect([message.includes('does not guess its header'), message.includes('Alice')]).toEqual([true, false]);
  });

  test('a time of day in one cell of a workbook', async () => {
    const frame = await readFrame(fixture('cells.xlsx'), {
      sheet: 'Times',
      text: ['at'],
      publicNames: ['at'],
    });
    expect(frame.fields[0].texts).toEqual(['2024-03-01', '2024-03-01 13:20:01']);
  });

  test.each([
    [
      'a record that spells a key another way',
      async () => ({ x: [...homes(9), { Area: 40, price: 1 }] }),
      /both "area" and "Area"/,
    ],
    ['a frame that was read by guesses', () => readFrame(csvFile(homes(9))), /cannot take a frame/],
  ])(
    '%s is refused',
    async (_, data, cause) => await expect(train(await data(), HOMES)).rejects.toThrow(cause),
  );
});

test('compare does not drop the ε of a config file', () =>
  expectRefusal(
    `compare sinc --config ${scratchFile('run.json', '{ "epsilon": 1 }')}`,
    /in the clear.*"epsilon"/,
  ));

test('a table with no schema is refused, with a template that has none of its values', async () => {
  const { message } = await train({ x: homes(40) }, { ...HOMES, schema: undefined }).catch((error) => error);
  expect(JSON.parse(message.slice(message.indexOf('\n')))).toEqual({
    columns: HOMES_SCHEMA.columns.map(({ name, categories }) =>
      categories ? { name, categories: [] } : { name, min: null, max: null },
    ),
  });
});

test.each([
  [{ c: 'auto' }, /choosing C would spend budget unseen/],
  [{ reference: true }, /the pooled answer has no noise/],
  [{ classWeight: 'balanced' }, /it counts the rows of each class/],
  [{ partition: 'column:y' }, /one row could add a node/],
  [{ loss: 'huber' }, /only squared error and the logistic loss/],
  [{ fail: '1@2' }, /takes --fail only where each file is a node/],
  [{ mask: false }, /Leave out --no-mask/],
  [{ schema: { columns: [{ name: 'a' }, LABELLED_SCHEMA.columns[5]] } }, /needs a min and a max for "a"/],
])('%j is refused', async (options, cause) => {
  const error = await train({ x: rows.slice(0, 40) }, { ...LABELLED, ...options }).catch((thrown) => thrown);
  expect([error instanceof InputError, error.message]).toEqual([true, expect.stringMatching(cause)]);
});
