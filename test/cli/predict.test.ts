import { once } from 'node:events';
import { lstatSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import Papa from 'papaparse';
import { expect, test, vi } from 'vitest';
import { fixture } from '../data/fixtures.js';
import { coppice, expectRefusal, finish, resultOf, start } from '../support/command.js';
import { contentsOf, scratchFile, scratchFolder } from '../support/files.js';
import { train } from '../support/library.js';
import { csvFile, csvOf, homes, npyBytes } from '../support/tables.js';

const { model: prices } = await train({ x: homes(60) }, { target: 'price', hidden: 8, nodes: 1 });

async function saved(model = prices) {
  const folder = scratchFolder();
  await model.save(join(folder, 'model.safetensors'));
  return folder;
}

async function printed(args) {
  const { stdout, stderr, status } = await coppice(['predict', ...args]);
  expect(status, stderr).toBe(0);
  return Papa.parse(stdout, { delimiter: ',', skipEmptyLines: true }).data;
}

const IDS = [
  '007',
  '12345678901234567890',
  '2024-01-31',
  '1.50',
  'NA',
  '',
  'null',
  ' a b ',
  'x,"y"',
  '-999',
  '1e3',
];

test('--keep copies cells as they are written, in every chunk, and changes no prediction', async () => {
  const rows = homes(20_000).map((home, row) => ({
    id: row % 2 ? IDS[(row >> 1) % IDS.length] : `0${row}`,
    area: row % 7 ? home.area.toFixed(row % 3) : 'n/a',
    rooms: home.rooms,
    town: row % 5 ? home.town : 'HULL',
  }));
  rows[19_000].id = 'two\nlines';
  const [top, bottom] = [rows.slice(0, 15_000), rows.slice(15_000)].map((part) =>
    Papa.unparse(part, { newline: '\n' }),
  );
  // The title, the blank line and the second header are no rows.
  const args = [
    await saved(),
    scratchFile('new.csv', `New homes\n${top}\n\n${bottom}\n`),
    '--missing',
    '-999',
  ];
  const plain = (await printed(args)).slice(1).flat();
  expect(await printed([...args, '--keep', 'ID,area', '--keep', '4,id'])).toEqual([
    ['id', 'area', 'town', 'price'],
    ...rows.map(({ id, area, town }, row) => [id, area, town, plain[row]]),
  ]);
  expect(await resultOf(['predict', ...args, '--keep', 'id,town'])).toEqual({
    predictions: plain.map(Number),
    kept: { id: rows.map(({ id }) => id), town: rows.map(({ town }) => town) },
  });
});

test('a kept formula is made safe in CSV, and left as it is in JSON', async () => {
  const args = [await saved(), csvFile([{ '@id': '=1+1', ...homes(1)[0] }]), '--keep', '@id'];
  expect((await printed(args)).map(([id]) => id)).toEqual(["'@id", "'=1+1"]);
  expect((await resultOf(['predict', ...args])).kept).toEqual({ '@id': ['=1+1'] });
});

test.each(['homes.parquet', 'homes.xlsx'])(
  '--keep copies the numbers that %s stores, whatever the decimal mark',
  async (name) => {
    const [folder, flags] = [await saved(), ['--keep', 'area,town']];
    expect(await printed([folder, fixture(name), ...flags, '--decimal', 'comma'])).toEqual(
      await printed([folder, fixture('homes.csv'), ...flags]),
    );
  },
);

test('a kept target keeps its name and is still scored, beside probabilities', async () => {
  const rows = homes(40).map(({ price, ...home }) => ({ ...home, dear: price > 1600 ? 'Yes' : 'no' }));
  const { model } = await train({ x: rows }, { target: 'dear', hidden: 8, nodes: 1 });
  rows[0].dear = '?';
  const args = [await saved(model), csvFile(rows), '--probabilities'];
  const [header, first] = await printed([...args, '--keep', 'dear']);
  expect([header, first[0]]).toEqual([['dear', 'predicted_dear', 'probability_no', 'probability_Yes'], '?']);
  expect(await resultOf(['predict', ...args, '--keep', 'dear'])).toEqual({
    ...(await resultOf(['predict', ...args])),
    kept: { dear: rows.map(({ dear }) => dear) },
  });
});

test('kept columns of several files line up with the rows that all of them have', async () => {
  const rows = homes(40).map((home, row) => ({ ...home, id: `0${row}`, note: `a${row}` }));
  const others = rows.map(({ id, town }, row) => ({ id, town, note: `b${row}` }));
  const first = csvFile(rows, ['id', 'area', 'note', 'price']);
  const options = { target: 'price', key: 'id', ignore: ['note'], solver: 'dfog' };
  const { model } = await train([first, csvFile(others)], options);
  const args = [await saved(model), first, csvFile([others[9], others[2]])];
  const { predictions } = await resultOf(['predict', ...args]);
  const [two, nine] = predictions.map(String);
  expect(await printed(args)).toEqual([
    ['id', 'price'],
    ['02', two],
    ['09', nine],
  ]);
  expect(await printed([...args, '--keep', 'note (2),id,note'])).toEqual([
    ['note (2)', 'id', 'note', 'price'],
    ['b2', '02', 'a2', two],
    ['b9', '09', 'a9', nine],
  ]);
});

test('--keep takes standard input, a file with no header, and an array', async () => {
  const folder = await saved();
  const child = start(['predict', folder, '-', '--keep', '1']);
  child.stdin.end('050.0,2,Ely\n');
  expect((await finish(child)).stdout).toMatch(/^area,price\n050\.0,\d/);
  const { model } = await train(
    { x: [[1], [2], [4]], y: [0.5, 1.5, 2.5] },
    { nodes: 1, hidden: 0, testFraction: 0 },
  );
  const array = scratchFile('x.npy', npyBytes('<f8', [2, 1], Float64Array.of(0.25, 3)));
  expect((await printed([await saved(model), array, '--keep', '1'])).map(([x]) => x)).toEqual([
    'column1',
    '0.25',
    '3',
  ]);
});

test('--keep names a column that is absent', async () => {
  await expectRefusal(
    ['predict', await saved(), csvFile(homes(3)), '--keep', 'id'],
    /no column "id", which --keep names.*"area"/,
  );
});

test.each([[[]], [['--json']]])('--out writes what would be printed, through a link: %j', async (flags) => {
  const args = ['predict', await saved(), csvFile(homes(5)), ...flags];
  const file = scratchFile('prices', 'old');
  symlinkSync(file, `${file}.link`);
  const plain = await coppice(args);
  expect(await coppice([...args, '--out', `${file}.link`])).toEqual({ ...plain, stdout: '' });
  expect(readFileSync(file, 'utf8')).toBe(plain.stdout);
  expect(lstatSync(`${file}.link`).isSymbolicLink()).toBe(true);
});

test('--out refuses an input, the run, and what is no file', async () => {
  const folder = await saved();
  const rows = join(folder, 'new.csv');
  writeFileSync(rows, csvOf(homes(3)));
  symlinkSync(rows, join(folder, 'link.csv'));
  const before = contentsOf(folder);
  for (const [out, cause] of [
    [rows, /is an input/],
    [join(folder, 'link.csv'), /is an input/],
    [join(folder, 'model.safetensors'), /part of a saved run/],
    [scratchFolder(), /is a folder/],
    [join(folder, 'absent', 'prices.csv'), /no such file or folder/],
    ['-', /needs the path of a file/],
  ])
    await expectRefusal(['predict', folder, rows, '--out', out], cause);
  expect(contentsOf(folder)).toEqual(before);
});

test('a bad row far down leaves the old --out file, and no other', async () => {
  const out = scratchFile('prices.csv', 'old');
  const rows = scratchFile('new.csv', `${csvOf(homes(30_000))}big,1,Ely,1\n`);
  await expectRefusal(
    ['predict', await saved(), rows, '--keep', 'area', '--out', out],
    /line 30002, column 1/,
  );
  expect(contentsOf(dirname(out))).toEqual({ 'prices.csv': 'old' });
});

test('so does Ctrl-C', async () => {
  const out = scratchFile('prices.csv', 'old');
  const child = start(['predict', await saved(), '-', '--out', out]);
  child.stdin.write(csvOf(homes(200)));
  await vi.waitFor(() => expect(readdirSync(dirname(out))).toHaveLength(2), 60_000);
  child.kill('SIGINT');
  expect((await once(child, 'exit'))[0]).toBe(130);
  expect(contentsOf(dirname(out))).toEqual({ 'prices.csv': 'old' });
});
