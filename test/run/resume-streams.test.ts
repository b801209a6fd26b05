import { appendFileSync, cpSync, existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { resume, train } from '../../src/index.js';
import { scratchFile, scratchFolder } from '../support/files.js';
import { noThreads } from '../support/inline-workers.js';
import { featureLines, HEADER, outcomeOf, stoppingAt, tableLines } from '../support/resuming.js';

const fileOf = (header, lines) => scratchFile('rows.txt', header + lines.join(''));
const TABLE = tableLines(251);
const DFOG = { solver: 'dfog', online: true, nodes: 3, reference: true, ...noThreads() };
const COLUMNS = { ...DFOG, target: 'y', ignore: ['t'] };
const ROWS = {
  online: true,
  target: 'y',
  ignore: ['t'],
  nodes: 4,
  hidden: 6,
  chunk: 20,
  rounds: 15,
  solver: 'dcelm',
  ...noThreads(),
};

describe.each([
  ['dfog on a table', HEADER, TABLE, COLUMNS],
  [
    'dfog in batches, with l1 and lost links',
    HEADER,
    TABLE,
    { ...COLUMNS, batch: 8, penalty: 'l1', linkLoss: 0.2 },
  ],
  ['dfog on features', '', featureLines(251), { ...DFOG, batch: 4, intercept: true }],
  ['dfog with the kl penalty', HEADER, TABLE, { ...COLUMNS, penalty: 'kl', lambda: 0.01 }],
  ['sgd', HEADER, TABLE, { ...COLUMNS, solver: 'sgd', nodes: undefined, batch: 3 }],
])('%s', (_name, header, lines, given) => {
  const setUp = async (learnt, more = {}) => {
    const options = { ...given, test: fileOf(header, lines.slice(200)) };
    const [file, folder] = [fileOf(header, lines.slice(0, learnt)), scratchFolder()];
    const whole = outcomeOf(await train(fileOf(header, lines), options));
    const first = await train(file, { ...options, ...more, checkpoint: { folder } });
    return { whole, first, file, folder };
  };

  test('goes on when its file has grown', async () => {
    const { whole, first, file, folder } = await setUp(125);
    expect(outcomeOf(await resume(folder, noThreads()))).toEqual(outcomeOf(first));
    appendFileSync(file, lines.slice(125).join(''));
    expect(outcomeOf(await resume(folder, noThreads()))).toEqual(whole);
  });

  test('goes on from files of only new rows, and learns none of them twice', async () => {
    const { whole, folder } = await setUp(125);
    const goOn = (header, own) => resume(folder, { ...noThreads(), data: fileOf(header, own) });
    await goOn('', lines.slice(125, 126));
    await goOn(header, lines.slice(126, 190));
    expect(outcomeOf(await goOn('', lines.slice(126)))).toEqual(whole);
    expect(outcomeOf(await goOn(header, lines))).toEqual(whole);
  });

  test('goes on past the limit on its rounds', async () => {
    const { whole, first, folder } = await setUp(251, { rounds: 11 });
    expect(first.result).toMatchObject({ status: 'max-rounds', rounds: 11 });
    expect(outcomeOf(await resume(folder, { ...noThreads(), rounds: 1000 }))).toEqual(whole);
  });
});

describe.each([
  ['dcelm', {}],
  ['a window', { window: 15, reference: true }],
  ['faults', { fail: ['1@40'], join: ['1@700'], topology: 'complete' }],
  ['another loss', { loss: 'logistic' }],
  ['tree', { solver: 'tree' }],
])('split rows with %s', (_name, given) => {
  const options = { ...ROWS, ...given };
  // The chunk that comes next makes nodes set up again, in another order of sums.
  const expectSame = ({ model, result }, whole) => {
    expect(result.online.rows).toBe(251);
    expect(result.events).toEqual(whole.result.events);
    expect([...model.beta]).toEqual([...whole.model.beta].map((weight) => expect.closeTo(weight, 5)));
  };
  const exact = { ...options, rounds: 20_000, tol: 1e-8, c: 0.1 };

  test('reach the same answer from the same file, or from the rest of it', async () => {
    const [file, folder] = [fileOf(HEADER, TABLE), scratchFolder()];
    const whole = await train(file, exact);
    const first = await train(file, {
      ...exact,
      ...stoppingAt(Math.min(50, whole.result.rounds / 3)),
      checkpoint: { folder },
    });
    const { rows } = first.result.online;
    expect(first.result.status).toBe('interrupted');
    expect(rows).toBeLessThan(251);
    const elsewhere = () => ({ ...noThreads(), checkpoint: { folder: scratchFolder() } });
    expectSame(await resume(folder, elsewhere()), whole);
    expectSame(await resume(folder, { ...elsewhere(), data: fileOf('', TABLE.slice(rows)) }), whole);
  });
});

test('arrays are given again', async () => {
  const x = Array.from({ length: 200 }, (_, row) => [Math.sin(row), Math.cos(3 * row)]);
  const data = { x, y: x.map(([a, b]) => a * b) };
  const options = { ...ROWS, target: undefined, ignore: undefined, solver: 'tree', c: 1 };
  const folder = scratchFolder();
  const whole = await train(data, options);
  const first = await train(data, {
    ...options,
    ...stoppingAt(whole.result.rounds / 2),
    checkpoint: { folder },
  });
  expect(first.result.online.rows).toBeLessThan(200);
  await expect(resume(folder, noThreads())).rejects.toThrow('Give them again');
  const { model, result } = await resume(folder, { ...noThreads(), data });
  expect(result.online.rmse).toBeCloseTo(whole.result.online.rmse, 9);
  expect([...model.beta]).toEqual([...whole.model.beta].map((weight) => expect.closeTo(weight, 9)));
});

test('a checkpoint that is taken in the middle of a file gives the same bits', async () => {
  const [file, folder, copy] = [fileOf(HEADER, TABLE), scratchFolder(), scratchFolder()];
  const onProgress = ({ round }) => {
    if (round > 20 && !existsSync(join(copy, 'checkpoint.safetensors')))
      cpSync(folder, copy, { recursive: true, filter: (path) => !path.endsWith('.lock') });
  };
  const whole = await train(file, { ...COLUMNS, batch: 3, onProgress, checkpoint: { folder, rounds: 10 } });
  const notes = [];
  const logger = { info: (text) => notes.push(text), warn() {}, debug() {} };
  expect(outcomeOf(await resume(copy, { ...noThreads(), logger }))).toEqual(outcomeOf(whole));
  expect(notes).toEqual(['Passing over the 60 rows already learnt.']);
});

describe.each([
  ['split columns', { ...COLUMNS, batch: 7 }],
  ['split rows', ROWS],
])('a stream of %s', (_name, options) => {
  test.each([
    ['an early row has changed', TABLE.with(3, TABLE[4])],
    ['a late row has changed', TABLE.with(110, TABLE[4])],
    ['it is shorter', TABLE.slice(0, 119)],
  ])('refuses its file if %s', async (_change, lines) => {
    const [file, folder] = [fileOf(HEADER, TABLE.slice(0, 120)), scratchFolder()];
    await train(file, { ...options, checkpoint: { folder } });
    writeFileSync(file, HEADER + lines.join(''));
    for (const data of [undefined, file])
      await expect(resume(folder, { ...noThreads(), data })).rejects.toThrow(
        'no longer begins with the 120 rows',
      );
  });
});

test('rows that are short of a batch outlast a resumed run that has no rounds left', async () => {
  const [file, folder] = [fileOf(HEADER, TABLE.slice(0, 125)), scratchFolder()];
  const options = { ...COLUMNS, batch: 8 };
  await train(file, { ...options, checkpoint: { folder } });
  appendFileSync(file, TABLE.slice(125).join(''));
  expect((await resume(folder, { ...noThreads(), rounds: 15 })).result.status).toBe('max-rounds');
  const resumed = await resume(folder, { ...noThreads(), rounds: 100 });
  expect(outcomeOf(resumed)).toEqual(outcomeOf(await train(file, options)));
});

test('dfog goes on once a bad row has been corrected', async () => {
  const [file, folder] = [fileOf(HEADER, TABLE.with(150, '1,2,red,3,maybe\n')), scratchFolder()];
  const options = { ...COLUMNS, batch: 7 };
  const first = await train(file, { ...options, checkpoint: { folder } });
  expect(first.result.message).toBe('Stopped after 150 rows, at bad input.');
  writeFileSync(file, HEADER + TABLE.join(''));
  expect(outcomeOf(await resume(folder, noThreads()))).toEqual(outcomeOf(await train(file, options)));
});
