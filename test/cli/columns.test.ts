import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { loadModel, readFrame, train } from '../../src/index.js';
import { coppice, expectRefusal, finish, resultOf, start } from '../support/command.js';
import { libsvmFile, libsvmOf, sparseRows } from '../support/dfog.js';
import { scratchFolder } from '../support/files.js';
import { csvFile, csvOf, homes } from '../support/tables.js';

const sales = (count, seed) =>
  homes(count, seed).map(({ price, ...home }, i) => ({
    ref: `h${i}`,
    ...home,
    dear: price > 1600 ? 'yes' : 'no',
  }));
const OPTIONS = { solver: 'dfog', target: 'dear', testFraction: 0 };
const COLUMNS = ['area', 'rooms', 'town', 'dear'];

async function streamed(text, flags) {
  const out = join(scratchFolder(), 'run');
  const child = start(`train - --solver dfog --json --out ${out} ${flags}`);
  child.stdin.end(text);
  return { out, ...(await finish(child)) };
}

test('a file for each agent, by order or by key, is the same as one file split by name or by count', async () => {
  const rows = sales(300);
  const whole = await train(csvFile(rows, COLUMNS), { ...OPTIONS, split: 'area+rooms,town' });
  expect([...whole.owner]).toEqual([0, 0, 1, 1, 1]);
  const others = [
    await train(csvFile(rows, COLUMNS), { ...OPTIONS, split: '2,1' }),
    await train([csvFile(rows, ['area', 'rooms']), csvFile(rows, ['town', 'dear'])], OPTIONS),
    await train(
      [csvFile(rows, ['ref', 'area', 'rooms']), csvFile(rows.toReversed(), ['dear', 'town', 'ref'])],
      { ...OPTIONS, key: 'ref' },
    ),
  ];
  for (const { model } of others) expect(model.beta).toEqual(whole.model.beta);
});

test('predict joins files by the saved key, and gives probabilities', async () => {
  const rows = sales(600);
  const files = `${csvFile(rows, ['ref', 'area', 'dear'])} ${csvFile(rows.toReversed(), ['ref', 'town'])}`;
  const out = join(scratchFolder(), 'run');
  await resultOf(`train ${files} --solver dfog --target dear --key ref --out ${out}`);
  const { stdout, stderr } = await coppice(`predict ${out} ${files}`);
  const [header, ...lines] = stdout
    .trim()
    .split('\n')
    .map((line) => line.split(','));
  expect(header).toEqual(['dear', 'probability_no', 'probability_yes']);
  expect(lines.filter(([label], i) => label === rows[i].dear).length).toBeGreaterThan(550);
  for (const [label, no, yes] of lines) {
    expect(Number(no) + Number(yes)).toBeCloseTo(1, 12);
    expect(label).toBe(yes > 0.5 ? 'yes' : 'no');
  }
  expect(stderr).toMatch(/on 600 rows/);
  expect(readFileSync(join(out, 'rounds.csv'), 'utf8')).toMatch(/^round,.*loss,error/);
});

test('predict prints the keys, once it leaves out rows that a file lacks', async () => {
  const rows = sales(200);
  const [left, right] = [csvFile(rows, ['ref', 'area', 'dear']), csvFile(rows, ['ref', 'town'])];
  const some = csvFile([rows[7], rows[3]], ['ref', 'town']);
  const { model } = await train([left, right], { ...OPTIONS, key: 'ref' });
  const path = join(scratchFolder(), 'model.safetensors');
  await model.save(path);
  const all = model.predict(
    await Promise.all([left, right].map((file) => readFrame(file, { text: ['ref'] }))),
  );
  const { stdout, stderr } = await coppice(`predict ${path} ${left} ${some}`);
  expect(stdout).toMatch(new RegExp(`^ref,dear,.*\nh3,${all[3]},.*\nh7,${all[7]},.*\n$`));
  expect(stderr).toMatch(/left out: 198 rows of/);
});

test('a sparse stream is learnt as the same file is', async () => {
  const rows = sparseRows(5000, 9);
  const flags = '--split 3,3,3 --batch 7 --workers 2';
  const { out, stdout } = await streamed(libsvmOf(rows), flags);
  const file = await train(libsvmFile(rows), { solver: 'dfog', split: [3, 3, 3], batch: 7, testFraction: 0 });
  expect(JSON.parse(stdout).online.loss).toBeCloseTo(file.result.online.loss, 12);
  expect([...(await loadModel(out)).beta]).toEqual([...file.model.beta].map((w) => expect.closeTo(w, 12)));
});

test('a stream may bring a class and a category late', async () => {
  const rows = sales(9000);
  const early = rows.slice(0, 6000).filter(({ dear, town }) => dear === 'yes' && town !== 'Ely');
  const { out, status } = await streamed(csvOf([...early, ...rows], COLUMNS), '--target dear');
  expect(status).toBe(0);
  const model = await loadModel(out);
  expect(model.architecture.input.columns.at(-1).categories).toEqual(['Ely', 'Hull', 'Málaga']);
  expect(model.score(sales(300, 2)).accuracy).toBeGreaterThan(0.9);
});

test('a bad row ends a stream, and what was learnt before it is saved', async () => {
  const text = `${csvOf(sales(3000), COLUMNS)}50,1,Ely,maybe\n60,1,Ely,no\n`;
  const { out, status, stderr } = await streamed(text, '--target dear --batch 7');
  expect(stderr).toMatch(/line 3,?002.*maybe.*third class/);
  expect(status).toBe(2);
  expect(JSON.parse(readFileSync(join(out, 'result.json')))).toMatchObject({
    status: 'interrupted',
    data: { rows: 3000 },
  });
  expect((await loadModel(out)).score(sales(300, 2)).accuracy).toBeGreaterThan(0.9);
});

test('Ctrl-C saves the model of a stream that is still open', async () => {
  const out = join(scratchFolder(), 'run');
  const child = start(`train - --solver dfog --target dear --json --out ${out}`);
  // More than the pipes can hold, so the write ends only once rows are being learnt.
  await new Promise((written) => child.stdin.write(csvOf(sales(150_000), COLUMNS), written));
  child.kill('SIGINT');
  const { stdout, status } = await finish(child);
  expect([status, JSON.parse(stdout).status]).toEqual([130, 'interrupted']);
  expect((await loadModel(out)).score(sales(300, 2)).accuracy).toBeGreaterThan(0.9);
});

const part = (rows, ...names) => csvFile(rows, names);
const rows = sales(40);

test.each([
  [/has 40 rows and .* has 39/, () => `${part(rows, 'area', 'dear')} ${part(rows.slice(1), 'town')}`],
  [
    /no column .ref., which --key names/,
    () => `${part(rows, 'ref', 'dear')} ${part(rows, 'town')} --key ref`,
  ],
  [
    /.h0. is there twice/,
    () => `${part([...rows, rows[0]], 'ref', 'dear')} ${part(rows, 'ref', 'area')} --key ref`,
  ],
  [/has the label/, () => `${part(rows, 'area', 'dear')} ${part(rows.toReversed(), 'town', 'dear')}`],
  [/more agents than columns/, () => `${part(rows, ...COLUMNS)} --nodes 4`],
  [/line 42.*third class/, () => part([...rows, { ...rows[0], dear: 'maybe' }], ...COLUMNS)],
  [/--split deals 2 columns/, () => `${part(rows, ...COLUMNS)} --split 1,1`],
  [/--split leaves out .*town/, () => `${part(rows, ...COLUMNS)} --split area,rooms`],
  [/one-way links/, () => `${part(rows, ...COLUMNS)} --topology exponential`],
  [/--loss .huber./, () => `${part(rows, ...COLUMNS)} --loss huber`],
  [/--regret and --online or a stream, since it needs every row/, () => '- --regret'],
])('the refusal says %s', (cause, input) =>
  expectRefusal(`train ${input()} --solver dfog --target dear`, cause),
);

test('a DFOG run saved in format 1 still opens, scores the same and can be repeated', async () => {
  const sample = fileURLToPath(new URL('../samples/v1/dfog-run', import.meta.url));
  const { settings, test: scores } = JSON.parse(readFileSync(join(sample, 'result.json')));
  const model = await loadModel(sample);
  expect(model.score(sales(50, 2))).toMatchObject({ accuracy: scores.accuracy, auc: scores.auc });
  const again = await train({ x: sales(60) }, settings);
  expect([...again.model.beta]).toEqual([...model.beta].map((weight) => expect.closeTo(weight, 10)));
});
