import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { readSafetensors, writeSafetensors } from '../../src/files/safetensors.js';
import { readResult } from '../../src/formats/result-file.js';
import { loadModel, train } from '../../src/index.js';
import { refusal } from '../files/refusal.js';
import { scratchFile, scratchFolder } from '../support/files.js';
import { randomMatrix } from '../support/matrices.js';
import { homes } from '../support/tables.js';

const SAMPLE = fileURLToPath(new URL('../samples/v1/run', import.meta.url));
const SAMPLE_MODEL = join(SAMPLE, 'model.safetensors');

test('a run saved in format 1 still opens, scores the same and can be repeated', async () => {
  const { settings, test: scores } = JSON.parse(readFileSync(join(SAMPLE, 'result.json')));
  const model = await loadModel(SAMPLE);
  expect(model.score(homes(20, 2)).r2).toBeCloseTo(scores.r2, 10);
  const again = await train({ x: homes(60) }, { ...settings, kernels: 'auto' });
  expect([...again.model.beta]).toEqual([...model.beta].map((weight) => expect.closeTo(weight, 8)));
});

test('a model saved in format 2 still opens, and keeps how its file was read', async () => {
  const model = await loadModel(fileURLToPath(new URL('../samples/v2/model.safetensors', import.meta.url)));
  const rows = await model.read(scratchFile('a.csv', '3;50,125;Hull;\n3;-999;Hull;\n'));
  expect(model.predict(rows)).toEqual(
    model.predict([
      [50.125, 'Hull'],
      [null, 'Hull'],
    ]),
  );
  // The price is 10 × area, and 500 more in Hull.
  expect(model.predict(rows)[0] / 1001.25).toBeCloseTo(1, 1);
});

test('a model saved in format 2 still deskews', async () => {
  const path = fileURLToPath(new URL('../samples/v2/deskewing-model.safetensors', import.meta.url));
  const stroke = (...inked) => Array.from({ length: 25 }, (_, pixel) => 9 * inked.includes(pixel));
  const model = await loadModel(path);
  expect(model.predict([stroke(7, 12, 17), stroke(11, 12, 13)])).toEqual(['upright', 'flat']);
  expect(model.outputs([stroke(0, 6, 12)])).toEqual(model.outputs([stroke(7, 12, 17)]));
});

test('a private run saved in format 2 still clips, whitens, and lists its releases', async () => {
  const folder = fileURLToPath(new URL('../samples/v2/private-run', import.meta.url));
  const model = await loadModel(folder);
  expect(model.predict([[10], [90]])).toEqual(['small', 'large']);
  expect(model.outputs([[500]])).toEqual(model.outputs([[100]]));
  // NumPy gives this number from the same file.
  expect(model.probabilities([[48]])[0][1]).toBeCloseTo(0.807414501, 9);
  expect(readResult(folder).privacy.releases.map(({ count }) => count)).toEqual([1, 3, 30]);
});

test('categories that format 1 held apart stay apart', async () => {
  const { tensors, metadata } = await readSafetensors(SAMPLE_MODEL);
  const path = join(scratchFolder(), 'model');
  await writeSafetensors(path, tensors, { ...metadata, columns: metadata.columns.replace('Hull', 'Ely.') });
  const rows = (...towns) => towns.map((town) => [50, 2, town]);
  expect((await loadModel(path)).predict(rows('ELY', 'ely.'))).toEqual(
    (await loadModel(SAMPLE)).predict(rows('Ely', 'Hull')),
  );
});

test('rows with none of its classes are predicted, but not scored', async () => {
  const { model } = await train({ x: [1, 2, 3, 4], y: ['a', 'a', 'b', 'b'] }, { hidden: 4, testFraction: 0 });
  expect(() => model.score([1, 4], ['c', 'd'])).toThrow(/none of the model's classes/);
  expect(model.predict([{ column1: 1, y: 'c' }])).toEqual(['a']);
});

test.each([
  ['classes', { x: homes(40) }, { target: 'town', activation: 'fourier' }],
  ['filters', { x: randomMatrix(20, 256), y: randomMatrix(20, 2) }, { activation: 'conv' }],
])('a model with %s is the same after saving', async (_, data, options) => {
  const { model } = await train(data, { ...options, hidden: 10 });
  const path = join(scratchFolder(), 'model');
  await model.save(path);
  expect((await loadModel(path)).outputs(data.x)).toEqual(model.outputs(data.x));
});

test.each([
  [({ metadata }) => delete metadata.format, /not a Coppice model/],
  [({ metadata }) => Object.assign(metadata, { format_version: '99' }), /version 99.*Upgrade/],
  [({ metadata }) => Object.assign(metadata, { columns: '[{' }), /damaged: its columns/],
  [({ metadata }) => Object.assign(metadata, { activation: 'swish' }), /damaged: its activation/],
  [({ metadata }) => Object.assign(metadata, { deskew: 'true' }), /damaged: its deskew/],
  [({ tensors }) => delete tensors['output.weight'], /it has no output.weight/],
  [({ tensors }) => tensors['hidden.weight'].shape.reverse(), /hidden.weight is not F64 of shape \[8, 5\]/],
  [({ tensors }) => tensors['hidden.bias'].values.fill(Number.NaN, 0, 1), /hidden.bias is not finite/],
  [({ tensors }) => tensors['input.scale'].values.fill(0), /input.scale holds a 0/],
])('damage %# is named', async (damage, cause) => {
  const contents = await readSafetensors(SAMPLE_MODEL);
  damage(contents);
  const path = join(scratchFolder(), 'model');
  await writeSafetensors(path, contents.tensors, contents.metadata);
  expect(await refusal(loadModel(path))).toMatch(cause);
});

test.each([0, 7, 100, -1])('a model cut at byte %i is refused', async (end) => {
  const path = scratchFile('model', readFileSync(SAMPLE_MODEL).subarray(0, end));
  expect(await refusal(loadModel(path))).toContain(path);
});
