import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { readRawIdx as readIdx } from '../../src/data/readers/idx.js';
import { readFrame } from '../../src/data/readers/read.js';
import { refusal } from '../files/refusal.js';
import { scratchFile, scratchFolder } from '../support/files.js';
import { idxBytes } from './idx-bytes.js';

const pixels = Uint8Array.from({ length: 12 }, (_, i) => 255 - i);
const plain = idxBytes([2, 3, 2], pixels);
const zipped = gzipSync(plain);

test.each([
  ['plain, whatever its name', 'images.gz', plain],
  ['gzipped, whatever its name', 'images', zipped],
  [
    'gzipped in two parts',
    'images.gz',
    Buffer.concat([gzipSync(plain.subarray(0, 9)), gzipSync(plain.subarray(9))]),
  ],
])('reads a file that is %s', async (_, name, bytes) => {
  const path = scratchFile(name, bytes);
  expect(await readIdx(path)).toMatchObject({ shape: [2, 3, 2], data: Buffer.from(pixels) });
  expect((await readFrame(path)).pixels).toEqual({ rows: 2, columns: 6, values: pixels });
});

test.each([
  [9, 'ff7f', [-1, 127]],
  [11, 'fffe0102', [-2, 258]],
  [12, 'fffffffd00010000', [-3, 65536]],
  [13, '3fc00000c0000000', [1.5, -2]],
  [14, '3fb999999999999abff0000000000000', [0.1, -1]],
])('reads element type %i as float64', async (type, hex, expected) => {
  const table = await readFrame(scratchFile('numbers', idxBytes([2], Buffer.from(hex, 'hex'), type)));
  expect(table).toMatchObject({ rows: 2, columns: 1, values: Float64Array.from(expected) });
  expect(table.values.buffer).toBeInstanceOf(SharedArrayBuffer);
});

test('a file cut anywhere is refused', async () => {
  const path = scratchFile('images', '');
  for (const bytes of [plain, zipped]) {
    for (let length = 0; length < bytes.length; length++) {
      writeFileSync(path, bytes.subarray(0, length));
      expect(await refusal(readIdx(path))).toContain(`${path} is cut short`);
    }
  }
});

test.each([
  ['a web page', '<html>Not found</html>', 'is not an IDX file'],
  ['an unknown element type', idxBytes([1], [0], 10), 'is not an IDX file'],
  ['no dimensions', idxBytes([], [0]), 'is not an IDX file'],
  ['bytes left over', idxBytes([2], [1, 2, 3]), 'is too long'],
  ['a huge row count', idxBytes([4e9, 28, 28], pixels), 'is cut short'],
  ['a shape that overflows', idxBytes(Array(255).fill(4e9), []), 'is damaged'],
  ['rows of nothing', idxBytes([4e9, 0], []), 'is damaged'],
  ['a wrong gzip checksum', Buffer.from(zipped).fill(0, zipped.length - 8, zipped.length - 4), 'is damaged'],
  ['a wrong gzip length', Buffer.from(zipped).fill(255, zipped.length - 4), 'is damaged'],
])('refuses %s', async (_, bytes, fault) => {
  const path = scratchFile('images', bytes);
  expect(await refusal(readIdx(path))).toContain(`${path} ${fault}`);
});

test('refuses a missing file and a folder', async () => {
  expect(await refusal(readIdx(join(scratchFolder(), 'images')))).toContain('no such file');
  expect(await refusal(readIdx(scratchFolder()))).toContain('it is a folder');
});
