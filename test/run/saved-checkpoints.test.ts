import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { runPlan } from '../../src/api/train.js';
import { planUpdate } from '../../src/api/update.js';
import { readBundle, writeBundle } from '../../src/files/bundle.js';
import { loadModel, resume } from '../../src/index.js';
import { scratchFolder } from '../support/files.js';
import { noThreads } from '../support/inline-workers.js';

const sample = (path) => fileURLToPath(new URL(`../samples/${path}`, import.meta.url));
const V1 = 'v1/more-checkpoints';
const REST = { data: sample('v2/rest.csv') };

/** Each sample has the models that the release which saved it went on to. */
const savedBeta = async (path) => [...(await loadModel(sample(path))).beta];

test.each([
  ...[
    'interrupted-admm',
    'between-faults',
    'link-loss',
    'tree-with-auto-c',
    'split-network',
    'made-by-update',
  ].map((name) => [`${V1}/${name}`, { rounds: 30 }]),
  ['v2/rows-checkpoint', { rounds: 30 }],
  ['v2/dfog-checkpoint', { rounds: 30 }],
  ['v2/online-checkpoint', REST],
  ['v2/stream-checkpoint', REST],
])('%s resumes to the same bits', async (name, options) => {
  const checkpoint = { folder: scratchFolder() };
  const { model } = await resume(sample(name), { ...options, ...noThreads('wasm'), checkpoint });
  expect([...model.beta]).toEqual(await savedBeta(`${name}/resumed.safetensors`));
});

test.each(['link-loss', 'tree-with-auto-c'])('%s of version 1 is updated to the same bits', async (name) => {
  const plan = await planUpdate(sample(`${V1}/${name}`), { node: 3, add: sample(`${V1}/new.csv`) }, {});
  const { model } = await runPlan(plan, noThreads('wasm'));
  expect([...model.beta]).toEqual(await savedBeta(`${V1}/${name}/updated.safetensors`));
});

test('a checkpoint of version 1 can be resumed in place, again and again', async () => {
  const folder = scratchFolder();
  cpSync(sample(`${V1}/link-loss`), folder, { recursive: true });
  await resume(folder, { rounds: 25, ...noThreads('wasm') });
  const { model } = await resume(folder, { rounds: 30, ...noThreads('wasm') });
  expect([...model.beta]).toEqual(await savedBeta(`${V1}/link-loss/resumed.safetensors`));
});

test('the earliest kind of checkpoint can still be read once it has been resumed', async () => {
  const folder = scratchFolder();
  await resume(sample('v1/checkpoint'), { rounds: 20, ...noThreads(), checkpoint: { folder } });
  const { model } = await resume(folder, { rounds: 40, ...noThreads() });
  const beta = await savedBeta('v1/checkpoint/model-after-40-rounds.safetensors');
  expect([...model.beta]).toEqual(beta.map((weight) => expect.closeTo(weight, 10)));
});

const FORMAT = { name: 'coppice-checkpoint', version: 2 };

test.each([
  [
    'lacks a field',
    FORMAT,
    (saved) => ({ ...saved, rows: { ...saved.rows, round: undefined } }),
    'its rows.round cannot be read',
  ],
  ['has no settings', FORMAT, () => ({}), 'its settings cannot be read'],
  ['is of a later version', { ...FORMAT, version: 3 }, (saved) => saved, 'Upgrade Coppice'],
  [
    'is of another format',
    { ...FORMAT, name: 'coppice-report' },
    (saved) => saved,
    /checkpoint.safetensors is not/,
  ],
  ['is of other data', FORMAT, (saved) => ({ ...saved, dataDigest: '0' }), 'belongs to another run'],
])('a checkpoint that %s is refused', async (_name, format, change, cause) => {
  const folder = scratchFolder();
  cpSync(sample('v2/rows-checkpoint'), folder, { recursive: true });
  const path = join(folder, 'checkpoint.safetensors');
  await writeBundle(path, format, change((await readBundle(path, FORMAT)).value));
  await expect(resume(folder, noThreads())).rejects.toThrow(cause);
});
