import { mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { shared } from '../../src/arrays.js';
import { writeAtomically } from '../../src/files/atomic-write.js';
import { scratchFile, scratchFolder } from '../support/files.js';

test('writes text, bytes, or any mixture of them in order', async () => {
  const path = scratchFile('out', 'old');
  const chunk = fc.oneof(fc.string({ unit: 'grapheme' }), fc.uint8Array());
  await fc.assert(
    fc.asyncProperty(fc.oneof(chunk, fc.array(chunk)), async (content) => {
      await writeAtomically(path, content);
      expect(readFileSync(path)).toEqual(Buffer.concat([content].flat().map((part) => Buffer.from(part))));
    }),
  );
  expect(readdirSync(dirname(path))).toEqual(['out']);
});

test('writes a long file given line by line', async () => {
  const path = join(scratchFolder(), 'lines');
  const lines = Array.from({ length: 200_000 }, (_, i) => `${i}\n`);
  await writeAtomically(path, lines.values());
  expect(readFileSync(path, 'utf8')).toBe(lines.join(''));
});

test('writes a view of shared memory', async () => {
  const path = join(scratchFolder(), 'out');
  const bytes = shared(Uint8Array, 5);
  bytes.set([1, 2, 3, 4, 5]);
  await writeAtomically(path, [bytes.subarray(1, 4)]);
  expect([...readFileSync(path)]).toEqual([2, 3, 4]);
});

test('a disk that fills part way leaves the old file and nothing else', async () => {
  const path = scratchFile('out', 'old');
  function* untilFull() {
    yield new Uint8Array(100);
    throw Object.assign(new Error('write failed'), { code: 'ENOSPC' });
  }
  await expect(writeAtomically(path, untilFull())).rejects.toMatchObject({
    name: 'RunError',
    message: expect.stringContaining(`${path}: the disk is full`),
  });
  expect(readFileSync(path, 'utf8')).toBe('old');
  expect(readdirSync(dirname(path))).toEqual(['out']);
});

test('says what is wrong with the path', async () => {
  const folder = scratchFolder();
  mkdirSync(join(folder, 'taken'));
  await expect(writeAtomically(join(folder, 'taken'), '')).rejects.toThrow('it is a folder');
  await expect(writeAtomically(join(folder, 'absent', 'out'), '')).rejects.toThrow('no such file or folder');
  expect(readdirSync(folder)).toEqual(['taken']);
});

test('of several writers at once, one wins whole', async () => {
  const path = join(scratchFolder(), 'out');
  const contents = ['a', 'b', 'c'].map((letter) => letter.repeat(1_000_000));
  await Promise.all(contents.map((content) => writeAtomically(path, content)));
  expect(contents.includes(readFileSync(path, 'utf8'))).toBe(true);
});
