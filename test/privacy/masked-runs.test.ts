import { describe, expect, test } from 'vitest';
import { norm } from '../../src/arrays.js';
import { InputError, resume, resumeNetwork } from '../../src/index.js';
import { Random } from '../../src/random.js';
import { expectRefusal } from '../support/command.js';
import { scratchFile, scratchFolder } from '../support/files.js';
import { noThreads } from '../support/inline-workers.js';
import { train } from '../support/library.js';
import { labelledRows, missOf, optimumOf } from '../support/optimum.js';
import { HOMES_SCHEMA, LABELLED_SCHEMA } from '../support/schemas.js';
import { csvFile, homes } from '../support/tables.js';

const rows = labelledRows(120, new Random(1, 'masks'));
const LABELLED = { target: 'y', schema: LABELLED_SCHEMA, hidden: 6, c: 0.5, testFraction: 0, mask: true };
const numeric = homes(200).map(({ town: _town, ...row }, i) => ({
  ...row,
  area: i % 9 ? row.area : '',
  id: i,
  same: 4,
}));

describe('a masked run gives the plain model', () => {
  test.each([
    ['numbers with gaps, a counter and a constant', numeric, { target: 'price' }],
    ['whole numbers as classes', numeric, { target: 'rooms', classWeight: 'balanced' }],
    ['classes that --task asks for', numeric, { target: 'rooms', task: 'classification' }],
    ['two targets', numeric, { target: ['price', 'rooms'], topology: 'star' }],
    [
      'very small and very large units',
      numeric.map((row) => ({ ...row, rooms: row.rooms * 1e-30, price: row.price * 1e30 })),
      { target: 'price' },
    ],
    ['a linear model', numeric, { target: 'price', hidden: 0 }],
    ['the logistic loss', numeric, { target: 'rooms', loss: 'logistic', tol: 1e-10 }],
    ['rows read in passes', numeric, { target: 'price', passRows: 17 }],
    ['three threads', numeric, { target: 'price', workers: 3 }],
  ])('of %s', async (_, table, given) => {
    const options = { hidden: 12, nodes: 5, ...given };
    const data = csvFile(table);
    const [plain, masked] = [await train(data, options), await train(data, { ...options, mask: true })];
    expect(masked.result).toMatchObject({ status: 'converged', settings: { c: plain.result.settings.c } });
    expect([masked.model.classes, masked.model.columns]).toEqual([plain.model.classes, plain.model.columns]);
    expect(norm(masked.model.beta, plain.model.beta) / norm(plain.model.beta)).toBeLessThan(1e-8);
    expect(masked.result.cost / plain.result.cost).toBeCloseTo(1, 8);
  });

  test('of categories that a schema lists', async () => {
    const [data, options] = [{ x: homes(200) }, { target: 'price', hidden: 12, c: 4 }];
    const plain = await train(data, options);
    const masked = await train(data, { ...options, mask: true, schema: HOMES_SCHEMA });
    const table = homes(9, 2);
    expect(masked.model.predict(table)).toEqual(
      plain.model.predict(table).map((price) => expect.closeTo(price, 6)),
    );
  });
});

test.each([
  ['ring', 1, 1],
  ['star', 1, 1],
  ['complete', 1, 6],
  ['ring', 3, 3],
])('a %s, asked to withstand %i, withstands %i', async (topology, colluders, withstands) => {
  const run = await train({ x: rows }, { ...LABELLED, nodes: 8, topology, colluders });
  expect(run.result.masking).toEqual({ parties: 'nodes', withstands });
  expect(missOf(run, 7, optimumOf(run, rows))).toBeLessThan(1e-9);
});

test.each([1, 4, 50])(
  'when a node fails in round %i, the rest finish, and no sum has its rows',
  async (round) => {
    const options = { ...LABELLED, nodes: 6, workers: 2 };
    const run = await train({ x: rows }, { ...options, fail: `2@${round}` });
    expect(
      missOf(
        run,
        0,
        optimumOf(
          run,
          rows.filter((_, row) => run.owner[row] !== 2),
        ),
      ),
    ).toBeLessThan(1e-9);
    // Five nodes send one message up and get one down, once.
    expect(run.result.traffic.messages).toBe(8);
  },
);

test('a masked run resumes, and cannot be changed', async () => {
  const folder = scratchFolder();
  const run = await train(csvFile(rows), { ...LABELLED, checkpoint: { folder } });
  const again = await resume(folder, noThreads());
  expect([again.model.beta, again.result.masking]).toEqual([run.model.beta, run.result.masking]);
  await expect(resumeNetwork(folder, noThreads())).rejects.toThrow('would give those rows away');
  await expectRefusal(`update ${folder} --drop-node 1 --out ${scratchFolder()}`, /is of a masked run/);
});

test.each([
  [{ nodes: 2 }, /Masks need three nodes, and this run has 2/],
  [{ nodes: 4, topology: 'complete', fail: '1@2,2@2' }, /Masks need three nodes, and this run has 2/],
  [{ nodes: 5, colluders: 4 }, /--colluders 4 needs 6 nodes/],
  [{ nodes: 8, fail: '1@2,5@2' }, /masks need one network/],
  [{ solver: 'admm' }, /masks hide only the parts of a sum/],
  [{ schema: undefined }, /cannot hide the names of the classes in "y"/],
  [{ mask: undefined, colluders: 2 }, /--colluders needs --mask or --epsilon/],
  [{ delta: 1e-6 }, /--delta needs --epsilon/],
])('%j is refused', async (options, cause) => {
  const error = await train({ x: rows }, { ...LABELLED, ...options }).catch((thrown) => thrown);
  expect([error instanceof InputError, error.message]).toEqual([true, expect.stringMatching(cause)]);
});

describe('a schema', () => {
  const withSchema = (schema, x = homes(60)) =>
    train({ x }, { target: 'price', hidden: 5, c: 1, testFraction: 0, schema });

  test('keeps a category that it lacks out of the model, and clips numbers when it predicts too', async () => {
    const { model } = await withSchema(HOMES_SCHEMA, [
      ...homes(60),
      { area: 9000, rooms: 2, town: 'Secret', price: 1 },
    ]);
    expect(JSON.stringify(model.architecture.input.columns)).not.toContain('Secret');
    const [beyond, atEnd, within] = model.predict(
      [9000, 200, 199].map((area) => ({ area, rooms: 2, town: 'Ely' })),
    );
    expect([beyond === atEnd, atEnd === within]).toEqual([true, false]);
  });

  test('matches names and categories as a header does', async () => {
    const shouted = JSON.stringify(HOMES_SCHEMA)
      .replace('area', 'AREA')
      .replace('price', 'Price')
      .replace('Hull', ' Hull ');
    const [clean, other] = [
      await withSchema(HOMES_SCHEMA),
      await withSchema(scratchFile('schema.json', `\uFEFF${shouted}`)),
    ];
    expect(other.model.beta).toEqual(clean.model.beta);
  });

  test.each([
    [{ name: 'area', min: 3 }, /needs both min and max/],
    [{ name: 'area', min: 3, max: 3 }, /needs a max above its min/],
    [{ name: 'area', categories: [] }, /has no categories/],
    [{ name: 'area', min: 0, max: 1, categories: ['a'] }, /has both/],
    [{ name: 'area', minimum: 0 }, /not a schema, at columns.0.minimum/],
    [{ name: 'Rooms' }, /comes twice/],
    [{ name: 'floors', min: 0, max: 1 }, /floors/],
  ])('with %j is refused', async (column, cause) => {
    await expect(withSchema({ columns: [column, ...HOMES_SCHEMA.columns.slice(1)] })).rejects.toThrow(cause);
  });
});
