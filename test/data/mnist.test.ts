import { createHash } from 'node:crypto';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { IMAGE_SETS } from '../../src/data/catalogue.js';
import { loadAllImages, loadThreeAgainstSix } from '../../src/data/mnist.js';
import { refusal } from '../files/refusal.js';
import { dataPath, lacksData, scratchFolder } from '../support/files.js';
import { idxBytes } from './idx-bytes.js';

const sha256 = (bytes) => createHash('sha256').update(bytes).digest('hex');
const unzipped = (name) => gunzipSync(readFileSync(dataPath('mnist', name)));

function tinySet(name, changes = {}) {
  const dataDir = scratchFolder();
  mkdirSync(join(dataDir, name));
  const contents = {
    trainImages: idxBytes([4, 1, 2], [1, 2, 3, 4, 5, 6, 7, 8]),
    trainLabels: idxBytes([4], [6, 9, 3, 6]),
    testImages: idxBytes([2, 1, 2], [9, 10, 11, 12]),
    testLabels: idxBytes([2], [3, 6]),
    ...changes,
  };
  for (const [i, bytes] of Object.values(contents).entries()) {
    writeFileSync(join(dataDir, name, IMAGE_SETS[name].files[i].name), bytes);
  }
  return { dataDir };
}

// A missing file must fail the test, not reach for the real mirrors.
beforeEach(() => {
  vi.stubGlobal('fetch', () => Promise.reject(new Error('no network in tests')));
});

afterEach(() => vi.unstubAllGlobals());

test('three against six keeps those digits in file order, in shared memory', async () => {
  const { train, classes } = await loadThreeAgainstSix(tinySet('mnist'));
  expect(classes).toEqual(['3', '6']);
  expect(train).toEqual({
    inputs: { rows: 3, columns: 2, values: Uint8Array.of(1, 2, 5, 6, 7, 8) },
    targets: { rows: 3, columns: 1, values: Uint8Array.of(1, 0, 1) },
  });
  for (const { values } of Object.values(train)) expect(values.buffer).toBeInstanceOf(SharedArrayBuffer);
});

test('all images come with ten classes', async () => {
  const data = await loadAllImages('fashion', tinySet('fashion'));
  expect(data.classes).toEqual([...'0123456789']);
  expect([...data.train.targets.values]).toEqual([6, 9, 3, 6]);
  expect(data.test.inputs).toEqual({ rows: 2, columns: 2, values: Uint8Array.of(9, 10, 11, 12) });
});

test.each([
  [{ trainLabels: idxBytes([2], [3, 6]) }, /holds 4 images, but .*train-labels.* 2 labels/],
  [{ testImages: idxBytes([2, 2, 1], [1, 2, 3, 4]) }, /1 × 2 pixels, but .*t10k-images.* 2 × 1/],
  [{ testImages: idxBytes([2], [3, 6]) }, /t10k-images.* does not hold images/],
  [{ testLabels: idxBytes([2, 1, 2], [1, 2, 3, 4]) }, /t10k-labels.* does not hold labels/],
  [{ testLabels: idxBytes([2], [3, 10]) }, /t10k-labels.* does not hold labels/],
  [{ testLabels: idxBytes([2], [3, 3]) }, /t10k-labels.* labels no image as 6/],
])('refuses files that do not belong together (%#)', async (changes, message) => {
  expect(await refusal(loadThreeAgainstSix(tinySet('mnist', changes)))).toMatch(message);
});

test.skipIf(lacksData('mnist'))('the catalogue describes the real MNIST files', () => {
  for (const file of IMAGE_SETS.mnist.files) {
    const bytes = readFileSync(dataPath('mnist', file.name));
    expect(file).toMatchObject({ bytes: bytes.length, sha256: sha256(bytes) });
  }
});

test.skipIf(lacksData('mnist'))('real MNIST gives the first 5,000 and 900 of each digit', async () => {
  const data = await loadThreeAgainstSix({ dataDir: dataPath() });
  for (const [{ inputs, targets }, prefix, most] of [
    [data.train, 'train', 5000],
    [data.test, 't10k', 900],
  ]) {
    const images = unzipped(`${prefix}-images-idx3-ubyte.gz`).subarray(16);
    const labels = unzipped(`${prefix}-labels-idx1-ubyte.gz`).subarray(8);
    const left = { 3: most, 6: most };
    const kept = [...labels.keys()].filter((row) => left[labels[row]]-- > 0);
    expect(inputs).toMatchObject({ rows: 2 * most, columns: 784 });
    expect(sha256(inputs.values)).toBe(
      sha256(Buffer.concat(kept.map((row) => images.subarray(784 * row, 784 * (row + 1))))),
    );
    expect([...targets.values]).toEqual(kept.map((row) => (labels[row] === 6 ? 1 : 0)));
  }
});

test.skipIf(lacksData('mnist'))('real MNIST loads whole', async () => {
  const data = await loadAllImages('mnist', { dataDir: dataPath() });
  expect([data.train.inputs.rows, data.test.inputs.rows]).toEqual([60_000, 10_000]);
  expect([...data.train.targets.values.subarray(0, 5)]).toEqual([5, 0, 4, 1, 9]);
  expect(sha256(data.train.inputs.values)).toBe(sha256(unzipped('train-images-idx3-ubyte.gz').subarray(16)));
});
