// A run in passes is held to the same run in memory, which other tests hold to independent answers.

import {
  appendFileSync,
  mkdtempSync,
  readFileSync,
  rmSync,
  statSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { afterAll, describe, expect, test } from 'vitest';
import { norm } from '../../src/arrays.js';
import { openNetwork, train } from '../../src/index.js';
import { dryRun } from '../../src/plan/dry-run.js';
import { planTraining } from '../../src/plan/train.js';
import { Random } from '../../src/random.js';
import { reportDataOf } from '../../src/report/run/report-data.js';
import { finish, start } from '../support/command.js';
import { noThreads, threadsIfAsked } from '../support/inline-workers.js';
import { csvOf, homes, npyBytes } from '../support/tables.js';

const folder = mkdtempSync(join(tmpdir(), 'coppice-'));
afterAll(() => rmSync(folder, { recursive: true }));

/** A file that several tests can share. */
function scratchFile(name, content) {
  const path = join(mkdtempSync(join(folder, 'file-')), name);
  writeFileSync(path, content);
  return path;
}

const csvFile = (records, names) => scratchFile('rows.csv', csvOf(records, names));

/** Something for every rule of the preprocessing, much of it far from the first rows. */
function untidy(count, seed = 1) {
  const rows = homes(count, seed).map((row, i) => ({
    n: i + 1,
    user_id: 7000 - 3 * i,
    ...row,
    area: i % 11 === 5 ? '' : row.area,
    town: i % 41 === 40 ? `Hamlet ${seed} ${i}` : row.town,
    side: ['north', 'south', 'west'][i % 3],
    lot: (1 + (i % 7)) * (i % 3 === 2 ? 1000 : 1),
    late: i < 0.7 * count ? '' : ['a', 'b'][i % 2],
    day: `2024-03-${10 + (i % 19)}`,
    fixed: 4,
    price: i % 29 === 7 ? '' : row.price + (i % 13) * 40,
  }));
  const blank = Object.fromEntries(Object.keys(rows[0]).map((name) => [name, '']));
  return [...rows, { ...blank, town: 'Total', side: 'west', rooms: 3, price: 1e6 }];
}

const rows = untidy(240);
const file = csvFile(rows);
const price = { target: 'price', hidden: 12 };

function closeTo(value) {
  if (typeof value === 'number')
    return Number.isFinite(value) ? expect.closeTo(value, 6 - Math.log10(1 + Math.abs(value))) : value;
  if (Array.isArray(value)) return value.map(closeTo);
  if (value === null || typeof value !== 'object') return value;
  return Object.fromEntries(Object.entries(value).map(([key, own]) => [key, closeTo(own)]));
}

async function outcomeOf(data, options) {
  const [notices, readings] = [[], []];
  const run = await train(data, {
    ...threadsIfAsked(options),
    logger: { info: (text) => notices.push(text), warn: (text) => notices.push(text), debug() {} },
    onProgress: ({ reading }) => reading && readings.push(reading),
  });
  const { seconds, roundMicros, profile, ...result } = run.result;
  const { input, output } = run.model.architecture;
  const lists = (_, value) => (ArrayBuffer.isView(value) ? [...value] : value);
  const facts = { notices, result, input, output, owner: run.owner, fit: reportDataOf(run.record).fit };
  return { run, readings, facts: JSON.parse(JSON.stringify(facts, lists)) };
}

async function expectSameRun(data, options, passRows = 17) {
  const held = await outcomeOf(data, options);
  const passed = await outcomeOf(data, { ...options, passRows });
  expect(held.readings).toEqual([]);
  expect(passed.readings).not.toEqual([]);
  expect(passed.facts).toEqual(closeTo(held.facts));
  const [expected, actual] = [held, passed].map(({ run }) => run.record.betas.map((weight) => weight || 0));
  expect(norm(actual, expected)).toBeLessThan(1e-6 * norm(expected));
  return passed;
}

describe('passes give the run that memory does', () => {
  test('with chunks of any size, and any seed', async () => {
    const agrees = async (passRows, seed) => {
      const { facts } = await expectSameRun(file, { ...price, seed }, passRows);
      for (const cause of ['no value', 'sums up', 'row counters', 'identifiers', 'dates', 'constant'])
        expect(facts.notices.join()).toContain(cause);
    };
    await fc.assert(fc.asyncProperty(fc.integer({ min: 1, max: 250 }), fc.nat(99), agrees), {
      numRuns: 6,
      examples: [[1, 1]],
    });
  });

  const libsvm = rows
    .slice(0, -1)
    .map(({ rooms, lot }, i) => `${i % 2} 1:${rooms} ${i > 200 ? 5 : 2}:${lot}\n`);
  test.each([
    ['classes', file, { target: 'rooms' }],
    ['two targets', file, { target: 'price,lot' }],
    ['no test rows', file, { testFraction: 0, c: 2 }],
    ['a test file', file, { test: csvFile(untidy(130, 2)) }],
    ['several files', [file, csvFile(untidy(90, 2), Object.keys(rows[0]).toReversed())], {}],
    ['a file beside arrays', [csvFile(homes(60)), { x: homes(50, 2) }], {}],
    ['a gzipped file', scratchFile('rows.csv.gz', gzipSync(csvOf(rows))), {}],
    ['LIBSVM rows', scratchFile('rows.svm', libsvm.join('')), { target: undefined }],
    ...['blocks', 'sorted', 'dirichlet:0.5', 'column:side'].map((partition) => [
      partition,
      file,
      { partition },
    ]),
    ['link loss and the reference', file, { linkLoss: 0.3, reference: true }],
    ['a node that joins late', file, { join: '3@40', reference: true }],
    ['faults that split the network', file, { fail: '1@2,3@2,6@2', reference: true }],
    ['threads', file, { workers: 2, fail: '4@1' }],
  ])('with %s', (_, data, options) => expectSameRun(data, { ...price, ...options }));

  test('when --c auto scores a sample, chosen among the nodes that a fault leaves', async () => {
    const random = new Random(1, 'many rows');
    const many = Array.from(
      { length: 110_000 },
      () => `${random.integer(99)},${random.integer(9)},${random.integer(50)}\n`,
    );
    const options = { hidden: 4, testFraction: 0, fail: '2@1', header: false };
    await expectSameRun(scratchFile('many.csv', many.join('')), options, 5000);
  });
});

describe('a file that changes is an error', () => {
  const rewrite = (path) => {
    const { atime, mtime } = statSync(path);
    writeFileSync(path, readFileSync(path, 'utf8').replace('Ely', 'Ayr'));
    utimesSync(path, atime, mtime);
  };
  const append = (path) => appendFileSync(path, 'not a row\n');
  test.each([1, 2, 3, 4].flatMap((pass) => [rewrite, append].map((change) => [pass, change])))(
    'after pass %i (%#)',
    async (pass, change) => {
      const path = csvFile(homes(60));
      const onProgress = ({ reading }) => reading?.pass === pass && change(path);
      await expect(train(path, { ...price, ...noThreads(), passRows: 9, onProgress })).rejects.toThrow(
        'changed while it was being read',
      );
    },
  );
});

test('a signal during the last pass keeps the model, and gives no scores', async () => {
  const controller = new AbortController();
  const onProgress = ({ reading }) => reading || controller.abort();
  const { result } = await train(file, {
    ...price,
    ...noThreads(),
    passRows: 9,
    onProgress,
    signal: controller.signal,
  });
  expect(result).toMatchObject({ status: 'converged', test: undefined });
});

describe('under --memory', () => {
  const random = new Random(1, 'wide rows');
  const lines = Array.from(
    { length: 6000 },
    () => `${Array.from({ length: 10 }, () => random.integer(50))}\n`,
  );
  const large = scratchFile('large.csv', lines.join(''));
  const capped = { memory: '82MB', hidden: 4, header: false };

  test('rows that fit are held, and the others are read in passes', async () => {
    const wide = scratchFile(
      'wide.csv',
      `${lines.map((line) => `${line.trim()},`.repeat(3) + line).join('')}`.repeat(13),
    );
    const plannedUnder = (memory) => planTraining(wide, { ...capped, c: 1, memory, ...noThreads() });
    const [roomy, tight] = [await plannedUnder('0.5 GiB'), await plannedUnder('200MB')];
    expect([roomy, tight].map(({ settings }) => settings.memory)).toEqual([2 ** 29, 200e6]);
    expect((await roomy.data()).dataset.train.inputs.rows).toBe(62_400);
    expect((await tight.data()).dataset.train.inputs.rows).toBe(0);
    expect(await dryRun(tight, {})).toMatchObject({
      refusal: undefined,
      data: { rows: 62_400, testRows: 15_600 },
    });
  });

  const array = scratchFile('large.npy', npyBytes('<f8', [6000, 10], new Float64Array(60_000)));
  test.each([
    [large, { memory: '400' }, /--memory "400" is not a size/],
    [large, { memory: '4 lots' }, /--memory "4 lots" is not a size/],
    [large, { memory: '10MB' }, /Any run needs about 80 MB, and --memory is 10 MB/],
    [large, { solver: 'admm' }, /do not fit in the 82 MB of --memory. admm cannot .* --solver tree\.$/],
    [large, { solver: 'dfog' }, /do not fit .* Add --online/],
    [large, { loss: 'huber' }, /do not fit .* without another --loss/],
    [large, { checkpoint: { folder: join(folder, 'run') } }, /do not fit .* without --checkpoint/],
    [array, {}, /do not fit .* Save it as CSV/],
    [large, {}, /Even in passes, .* and --memory is 82 MB/],
    [
      file,
      { ...price, header: true, hidden: 2000, memory: '200MB', passRows: 99 },
      /--memory is 200 MB.* Passes also keep/,
    ],
    [
      file,
      { ...price, header: true, hidden: 900, solver: 'admm' },
      /needs about .* and --memory is 82 MB. Raise it/,
    ],
  ])('a run and its dry run refuse alike (%#)', async (data, own, message) => {
    const options = { ...capped, ...own, ...noThreads() };
    await expect(train(data, options)).rejects.toThrow(message);
    const verdict = await planTraining(data, options)
      .then((plan) => dryRun(plan, options))
      .catch((error) => ({ refusal: error.message }));
    expect(verdict.refusal).toMatch(message);
  });

  test('a live network is refused', () =>
    expect(openNetwork(large, { ...capped, ...noThreads() })).rejects.toThrow(/without a live network/));

  test('standard input is trained if it fits, and otherwise refused', async () => {
    const piped = (text) => {
      const child = start('train - --memory 82MB --hidden 4 --no-header --json');
      child.stdin.on('error', () => {}).end(text);
      return finish(child);
    };
    const [few, many] = await Promise.all([piped(lines.slice(0, 100).join('')), piped(lines.join(''))]);
    expect(JSON.parse(few.stdout).data.rows).toBe(80);
    expect(many).toMatchObject({
      status: 2,
      stderr: expect.stringMatching(/read only once. Save it to a file/),
    });
  });
});
