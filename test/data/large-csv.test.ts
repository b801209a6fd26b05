import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { train } from '../../src/api/train.js';
import { readFrame } from '../../src/data/readers/read.js';
import { withEarlyThreads } from '../../src/run/session.js';
import { noThreads } from '../support/inline-workers.js';

const ROWS = 20_000;
const folder = mkdtempSync(join(tmpdir(), 'coppice-'));
afterAll(() => rmSync(folder, { recursive: true }));

const cellsOf = (row) => [row / 7, row % 11 ? Math.sin(row) : Number.NaN, row % 3, Math.cos(row)];
const lineOf = (row) => {
  const [x, z, kind, y] = cellsOf(row);
  // Long notes make the file large enough for threads. The first are the longest, so the table outgrows its first room.
  const note = row === 15_000 ? '"two\nlines"' : 'n'.repeat(row < 500 ? 600 : 200);
  return `${x},${Number.isNaN(z) ? '' : z},${'abc'[kind]},${y},${note}\r\n`;
};
function fileOf(name, last = '') {
  const lines = Array.from({ length: ROWS }, (_, row) => lineOf(row));
  writeFileSync(join(folder, name), `x,z,kind,y,note\r\n${lines.join('')}${last}`);
  return join(folder, name);
}
const file = fileOf('good.csv');

test('threads read every cell and line of a large file', async () => {
  const started = [];
  const frame = await withEarlyThreads({}, ({ earlyThreads }) =>
    readFrame(file, { ignore: ['note'], scanners: () => started[started.push(earlyThreads.start(2)) - 1] }),
  );
  expect(started[0]).toBeDefined();
  const expected = Array.from({ length: ROWS }, (_, row) => [...cellsOf(row), Number.NaN]).flat();
  expect(frame.values.length).toBe(expected.length);
  expect(expected.findIndex((value, at) => !Object.is(value, frame.values[at]))).toBe(-1);
  expect([frame.lines[15_000], frame.lines[ROWS - 1]]).toEqual([15_002, ROWS + 2]);
});

const options = { target: ['y'], ignore: ['note'], hidden: 8, c: 1 };

test('a table made in place gives the model of a copied one, on the threads that read it or on others', async () => {
  const frame = await readFrame(file, { labels: ['y'], ignore: ['note'] });
  const copied = await train(frame, { ...options, ...noThreads() });
  for (const workers of [2, undefined]) {
    const run = await train(file, { ...options, workers });
    expect(run.betaOf(0)).toEqual(copied.betaOf(0));
    expect(run.result.test.rmse).toBeCloseTo(copied.result.test.rmse, 12);
  }
});

test('a word in the last line is refused in its place', async () => {
  await expect(train(fileOf('bad.csv', '1,oops,a,2,n\n'), options)).rejects.toThrow(
    `line ${ROWS + 3}, column 2`,
  );
});
