import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { readSafetensors, writeSafetensors } from '../../src/files/safetensors.js';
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
