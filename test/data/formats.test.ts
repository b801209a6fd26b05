import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { readFrame } from '../../src/index.js';
import { withFeatureFields } from '../../src/preprocessing/tables.js';
import { refusal } from '../files/refusal.js';
import { scratchFile, scratchFolder } from '../support/files.js';
import { cellsOf, npyBytes } from '../support/tables.js';
import { idxBytes } from './idx-bytes.js';

const read = (content) => readFrame(scratchFile('rows', content));

test('LIBSVM rows may have comments, no features, and features in any order', async () => {
  const frame = await read(gzipSync('# made by hand\n-1\n+1 qid:3 3:2.5 1:-1e-3 # note\r\n\n-1\t2:1 \n'));
  expect(cellsOf(withFeatureFields(frame, 1, 4))).toEqual([
    [0, 0, 0, -1],
    [-0.001, 0, 2.5, 1],
    [0, 1, 0, -1],
  ]);
  expect(frame.fields[0].spellings.get(1)).toBe('+1');
});

test.each([
  ['<f8', Float64Array.of(1, 2, 3, 4, 5, 6), false],
  ['<f4', Float32Array.of(1, 4, 2, 5, 3, 6), true],
  ['<i8', BigInt64Array.of(1n, 2n, 3n, 4n, 5n, 6n), false],
  ['>i2', Int16Array.of(256, 512, 768, 1024, 1280, 1536), false],
  ['|u1', Uint8Array.of(1, 2, 3, 4, 5, 6), false],
])('.npy of type %s', async (descr, data, fortran) => {
  expect(cellsOf(await read(npyBytes(descr, [2, 3], data, fortran)))).toEqual([
    [1, 2, 3],
    [4, 5, 6],
  ]);
});

test.each([
  [
    'X_train.npy',
    'y_train.npy',
    npyBytes('<f8', [2, 1], Float64Array.of(1, 2)),
    npyBytes('<i4', [2], Int32Array.of(3, 7)),
  ],
  [
    'a-images-idx3-ubyte.gz',
    'a-labels-idx1-ubyte',
    gzipSync(idxBytes([2, 1, 1], [1, 2])),
    idxBytes([2], [3, 7]),
  ],
])('%s takes its labels from %s', async (name, labelsName, inputs, labels) => {
  const folder = scratchFolder();
  writeFileSync(join(folder, name), inputs);
  writeFileSync(join(folder, labelsName), labels);
  const frame = await readFrame(join(folder, name));
  expect(frame.targets).toEqual(['label']);
  expect(cellsOf(frame).map((row) => row.at(-1))).toEqual([3, 7]);
  writeFileSync(join(folder, labelsName), idxBytes([3], [1, 2, 3]));
  expect(await refusal(readFrame(join(folder, name)))).toMatch(/has 2 rows, but its labels.*have 3/);
});

test.each([
  ['1 1:1\n1 2:x\n', /line 2, column 2: "2:x"/],
  ['1 1:1\n1 2:\n', /"2:"/],
  ['1 1:1\n1 2:1 2:1\n', /line 2 gives index 2 twice/],
  ['1 99999999999:1\n', /limit/],
  [npyBytes('<f8', [2, 3], Float64Array.of(1)), /cut short/],
  [npyBytes('<f8', [1, 2], Float64Array.of(1, Infinity)), /row 1, column 2 is infinite/],
  [npyBytes('<U5', [1], Uint8Array.of(1)), /holds strings/],
  [npyBytes('<f8', [1e9, 100], Uint8Array.of(1)), /too large/],
  [npyBytes('<f8', [1], Uint8Array.of(1)).subarray(0, 20), /header cannot be read/],
])('case %# is refused with its cause', async (content, cause) =>
  expect(await refusal(read(content))).toMatch(cause),
);
