import { expect, test } from 'vitest';
import { csvLine } from '../../src/files/csv.js';
import { prepare } from '../../src/inputs/prepare.js';
import { refusal } from '../files/refusal.js';
import { scratchFile } from '../support/files.js';
import { train } from '../support/library.js';
import { csvFile, csvOf, homes } from '../support/tables.js';

const SMALL = { hidden: 8, nodes: 2, workers: 1 };
const HOMES = homes(24);
const labelled = (no, yes, name) =>
  csvFile(
    HOMES.map(({ area }) => ({ area, y: area > 100 ? yes : no })),
    undefined,
    name,
  );

async function prepared(sources, options) {
  const notices = [];
  const logger = { info: (text) => notices.push(text) };
  const result = await prepare(
    [sources].flat(),
    { seed: 1, testFraction: 0, target: ['price'], ...options },
    { logger },
  );
  return { ...result, names: result.input.columns.map(({ name }) => name), notices: notices.join('\n') };
}

test.each([
  [[0, 1], ['False', 'True'], /"0", "1" in .*a.csv but "False", "True" in .*b.csv: two classes/],
  [['no', 'yes'], ['N', 'Y'], /two classes, in several spellings/],
  [[1, 2], ['low', 'high'], /"1", "2" in .*a.csv but "high", "low" in .*--task classification/],
])('labels %j beside %j are refused', async (one, other, cause) =>
  expect(
    await refusal(prepared([labelled(...one, 'a.csv'), labelled(...other, 'b.csv')], { target: ['y'] })),
  ).toMatch(cause),
);

test('files with two classes each, but not the same, get a notice', async () =>
  expect((await prepared([labelled(0, 1), labelled(-1, 1)], { target: ['y'] })).notices).toMatch(
    /same two classes/,
  ));

test('labels are one whatever their final stop, width or spacing, and unknown ones are named', async () => {
  const testedOn = (...labels) =>
    prepared(labelled('<=50K', '>50K'), { target: ['y'], test: labelled(...labels) });
  const { dataset } = await testedOn('<= 50K.', '＞５０Ｋ');
  expect(dataset.test.targets.values).toEqual(dataset.train.targets.values);
  expect((await testedOn('<=50K', 'rich')).notices).toMatch(/the model does not know "rich"/);
  expect(await refusal(testedOn('poor', 'rich'))).toMatch(/none of the model's classes/);
});

test('signs alone need no guard against a spreadsheet', () =>
  expect(csvLine(['+', '-', '+/-', '+A1', '-1+1', '=1'])).toBe("+,-,+/-,'+A1,'-1+1,'=1\n"));

test('NA is a category where gaps are written otherwise, in every file and for new rows', async () => {
  const file = (...regions) => csvFile(regions.map((region, i) => ({ region, price: i + 0.5 })));
  const { input, dataset } = await prepared([file('EU', 'NA', ''), file('NA', 'EU')], {
    test: file('NA', ''),
  });
  expect(input.columns[0].categories).toEqual(['EU', 'NA']);
  expect([...dataset.train.inputs.values, ...dataset.test.inputs.values]).toEqual([
    0,
    1,
    Number.NaN,
    1,
    0,
    1,
    Number.NaN,
  ]);
  const plain = await prepared(file('EU', 'NA', 'AS'), { test: file('NA', 'EU') });
  expect([...plain.dataset.test.inputs.values]).toEqual([Number.NaN, 1]);
  expect(plain.notices).toBe('');
});

test('a row counter is left out, unless it is kept or alone', async () => {
  const rows = HOMES.map(({ area, price }, i) => ({ n: i + 1, year: 1990 + i, area, price }));
  expect(await prepared(csvFile(rows))).toMatchObject({
    names: ['year', 'area'],
    notices: expect.stringMatching(/row counters: "n"/),
  });
  expect((await prepared(csvFile(rows), { keep: ['1'] })).names).toEqual(['n', 'year', 'area']);
  expect((await prepared(csvFile(rows, ['n', 'price']))).names).toEqual(['n']);
});

const sums = (over) =>
  ['area', 'price'].map((name) => (HOMES.reduce((sum, home) => sum + home[name], 0) / over).toFixed(2));
test.each([
  [`Total,${sums(1)}`, 24],
  ['Grand total:,1,2', 24],
  [`,${sums(1)}`, 24],
  [`Sum,${sums(1)}\nAverage,${sums(24)}`, 24],
  ['Average,50,700', 25],
  ['Total,50,700\nTotal,60,800', 26],
])('a table that ends in %j has %i rows to learn', async (end, count) => {
  const { rows, notices } = await prepared(
    scratchFile('a.csv', `${csvOf(HOMES, ['town', 'area', 'price'])}${end}\n`),
  );
  expect(rows).toBe(count);
  expect(/line 26: left out/.test(notices)).toBe(count === 24);
});

test('a constant column has no weight, unless it is kept', async () => {
  const x = HOMES.map(({ area, price }) => ({ area, year: 2019, sold: 0, land: 'UK', price }));
  const later = [x[0], { ...x[0], year: 2020, sold: 1, land: 'EU' }];
  const predicted = async (keep) =>
    (await train({ x }, { ...SMALL, target: 'price', keep })).model.predict(later);
  expect(new Set(await predicted()).size).toBe(1);
  expect(new Set(await predicted(['year'])).size).toBe(2);
});

test("a site's column in other units gets a notice", async () => {
  const site = (seed, name, factor = 1) =>
    homes(12, seed).map((home) => ({ ...home, site: name, area: home.area * factor }));
  const sites = [site(1, 'a'), site(2, 'b', 1e4), site(3, 'c')];
  const files = sites.map((rows) => csvFile(rows, undefined, `${rows[0].site}.csv`));
  expect((await prepared(files)).notices).toMatch(
    /^"area" is about [\d,]{5,6} times larger in \S*b.csv than in [^\n]*$/,
  );
  expect((await prepared([files[0], files[2]], { ignore: ['site'] })).notices).toBe('');
  expect((await prepared(csvFile(sites.flat()), { partition: 'column:site' })).notices).toMatch(
    /larger in the rows of "b"/,
  );
});

test.each([2 ** -670, 2 ** 670])('inputs and targets times %d give the same model', async (factor) => {
  const run = (by, options, y = ({ price }) => price * by) =>
    train(
      { x: HOMES.map(({ area, rooms }) => [area * by, rooms]), y: HOMES.map(y) },
      { workers: 1, ...options },
    );
  const [plain, scaled] = [await run(1, SMALL), await run(factor, SMALL)];
  expect(scaled.model.beta).toEqual(plain.model.beta);
  expect(scaled.result.test.r2).toBe(plain.result.test.r2);
  expect(scaled.result.test.rmse / factor).toBeCloseTo(plain.result.test.rmse, 9);
  const weights = async (by) => (await run(by, { solver: 'dfog' }, ({ area }) => area > 100)).model.beta;
  expect(await weights(factor)).toEqual(await weights(1));
});

test.each([
  [[1, 2, 1e200, 3], /size 1e\+200, which dwarfs/],
  [[1e300, 2e300, -1e300, 0], /too large to scale/],
  [[1e-310, 2e-310, 0, 0], /too small to scale/],
])('the inputs %j are refused', async (x, cause) =>
  expect(await refusal(prepared({ x, y: [1.5, 2, 3, 4] }, { target: undefined }))).toMatch(cause),
);
