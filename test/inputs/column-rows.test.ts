import { expect, test } from 'vitest';
import { InputError, readFrame, resume } from '../../src/index.js';
import { Random } from '../../src/random.js';
import { libsvmFile, libsvmOf, sparseRows } from '../support/dfog.js';
import { scratchFile, scratchFolder } from '../support/files.js';
import { train } from '../support/library.js';
import { csvFile } from '../support/tables.js';

const OPTIONS = { solver: 'dfog', target: 'y', testFraction: 0 };

function points(count, idOf = (i) => 7 * i) {
  const random = new Random(1, 'points');
  return Array.from({ length: count }, (_, i) => {
    const [a, b] = [random.normal(), random.normal()];
    return { id: idOf(i), a, b, y: a + b + random.normal() > 0 ? 'yes' : 'no' };
  });
}

async function heard(data, options) {
  const lines = [];
  const say = (line) => lines.push(line);
  const run = await train(data, { ...OPTIONS, ...options, logger: { debug() {}, info: say, warn: say } });
  return { run, said: lines.join('\n') };
}

const left = (rows) => csvFile(rows, ['id', 'a', 'y'], 'left.csv');
const right = (rows) => csvFile(rows, ['id', 'b'], 'right.csv');

test.each([
  ['numbers', (i) => 7 * i],
  ['a count', (i) => i + 1],
  ['words', (i) => `c${i}`],
  ['dates', (i) => new Date(i * 864e5).toISOString().slice(0, 10)],
])('files whose ids are %s need --key only if their orders differ', async (_, idOf) => {
  const rows = points(300, idOf);
  await expect(train([left(rows), right(rows.toReversed())], OPTIONS)).rejects.toThrow(
    /different orders: .*left.csv, line 2 .*right.csv, line 2 .*--key "id"/,
  );
  expect((await heard([left(rows), right(rows)])).said).not.toMatch(/--key/);
});

test('a shared name is no key if its values differ, and gets a notice if they are unknown', async () => {
  const rows = points(100);
  const files = [left(rows), right(rows.map(({ a, b }) => ({ id: a, b })))];
  expect((await heard(files)).run.model.columns).toContain('id (2)');
  expect((await heard(files, { ignore: 'id' })).said).toMatch(/both have "id".*--key/);
});

test('training and the test use the keys that every file has, and count the rest', async () => {
  const rows = points(100);
  const [uneven, even] = [
    [left(rows.slice(0, 90)), right(rows.slice(30).toReversed())],
    [left(rows.slice(30, 90)), right(rows.slice(30, 90))],
  ];
  const { run, said } = await heard(uneven, { key: 'id', test: uneven.join() });
  const { run: wanted } = await heard(even, { key: 'id', test: even.join() });
  expect(run.model.beta).toEqual(wanted.model.beta);
  expect(run.result).toMatchObject({ test: wanted.result.test, data: { rows: 60, testRows: 60 } });
  expect(said.match(/60 values of "id".*30 rows of .*left.csv, 10 rows of .*right.csv/g)).toHaveLength(2);

  const frames = await Promise.all(uneven.map((file) => readFrame(file)));
  expect(run.model.score(frames).accuracy).toBe(wanted.result.test.accuracy);
  expect(() => run.model.predict(frames)).toThrow(/Some keys of the first frame/);
});

test('a fault keeps its line when rows are left out, and files need some key in common', async () => {
  const rows = points(40);
  rows[30].y = 'maybe';
  const options = { ...OPTIONS, key: 'id' };
  await expect(train([left(rows), right(rows.slice(9))], options)).rejects.toThrow(/line 32: "maybe"/);
  await expect(train([left(rows.slice(0, 9)), right(rows.slice(9))], options)).rejects.toThrow(
    /No value of "id" is in every file: .*"0" in .*"63" in/,
  );
});

const plain = (count) => points(count).map(({ id, ...row }) => row);
const sorted = () => plain(2000).toSorted((one, other) => one.y.localeCompare(other.y));

test('rows sorted by label get a warning, and --shuffle learns them as well as mixed rows', async () => {
  const file = csvFile(sorted());
  const [mixed, inOrder, shuffled] = [
    await heard(csvFile(plain(2000))),
    await heard(file),
    await heard(file, { shuffle: true }),
  ];
  expect([mixed, inOrder, shuffled].map(({ said }) => /--shuffle/.test(said))).toEqual([false, true, false]);
  const accuracy = ({ run }) => run.model.score(plain(2000)).accuracy;
  expect(accuracy(inOrder)).toBeLessThan(accuracy(mixed) - 0.05);
  expect(accuracy(shuffled)).toBeGreaterThan(accuracy(mixed) - 0.01);
  expect((await heard(file, { online: true })).said).toMatch(/as a file, with --shuffle/);
});

test('the settings and a checkpoint repeat a shuffle, and another seed does not', async () => {
  const [x, folder] = [sorted(), scratchFolder()];
  const { model, result } = await train({ x }, { ...OPTIONS, shuffle: true });
  expect((await train({ x }, result.settings)).model.beta).toEqual(model.beta);
  expect((await train({ x }, { ...result.settings, seed: 2 })).model.beta).not.toEqual(model.beta);
  await train({ x }, { ...result.settings, rounds: 500, checkpoint: { folder } });
  expect((await resume(folder, { rounds: 2000 })).model.beta).toEqual(model.beta);
});

test.each(['dfog', 'tree'])('%s refuses --shuffle with --online', (solver) =>
  expect(train(csvFile(plain(20)), { ...OPTIONS, solver, online: true, shuffle: true })).rejects.toThrow(
    /--shuffle/,
  ),
);

test.each([
  ['a', { solver: 'dfog' }],
  ['a', { solver: 'tree', hidden: 8, nodes: 2, activation: 'relu' }, -10_000_000_000],
  ['a', { solver: 'tree', hidden: 8, nodes: 2 }],
  ['b', { solver: 'tree', hidden: 8, nodes: 2, target: 'b' }],
])(
  'a huge %s ends a stream under %j, with the model of the rows before it',
  async (name, own, value = -1e200) => {
    const rows = plain(260);
    const options = { ...OPTIONS, ...own, online: true };
    const run = await train(csvFile(rows.with(250, { ...rows[250], [name]: value })), options);
    expect(run.record.refusal).toBeInstanceOf(InputError);
    expect(run.record.refusal.message).toContain(`line 252: "${name}" is ${value}`);
    const { model } = await train(csvFile(rows.slice(0, 250)), options);
    expect(run.model.outputs(rows)).toEqual(model.outputs(rows));
  },
);

test('a huge feature ends a sparse stream', async () => {
  const rows = sparseRows(50, 6);
  const options = { solver: 'dfog', online: true };
  const run = await train(scratchFile('rows.txt', `${libsvmOf(rows)}1 2:1e200\n1 1:1\n`), options);
  expect(run.record.refusal.message).toContain('line 51: "feature2"');
  expect(run.model.outputs(rows.map(({ x }) => x))).toEqual(
    (await train(libsvmFile(rows), options)).model.outputs(rows.map(({ x }) => x)),
  );
});

test('a stream is not begun with a test file that lacks a column', async () => {
  const rows = plain(50);
  const onProgress = () => expect.unreachable();
  const options = { ...OPTIONS, online: true, test: csvFile(rows, ['a', 'y']), onProgress };
  await expect(train(csvFile(rows), options)).rejects.toThrow(/lacks "b"/);
});
