import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { describe, expect, test } from 'vitest';
import { GraphBuilder } from '../../src/onnx/graph.js';
import { onnxBytes } from '../../src/onnx/onnx-file.js';
import { Model } from '../../src/prediction/model.js';
import { Random } from '../../src/random.js';
import { coppice, expectRefusal, MAIN, resultOf } from '../support/command.js';
import { scratchFile, scratchFolder } from '../support/files.js';
import { train } from '../support/library.js';
import { thinFile, thinRows } from '../support/linear.js';
import { lacksOnnxruntime, ONNX_PYTHON, runOnnx } from '../support/onnxruntime.js';
import { HOMES_SCHEMA } from '../support/schemas.js';
import { csvFile, homes, npyBytes } from '../support/tables.js';

const SAMPLE = fileURLToPath(new URL('../samples/v1/run', import.meta.url));

/** Saves a model, and exports it with the command. */
async function exported(model) {
  const folder = scratchFolder();
  const file = join(folder, 'model.onnx');
  await model.save(join(folder, 'model.safetensors'));
  const { stdout, stderr, status } = await coppice(['export', folder, '--onnx', file]);
  expect({ stderr, status }).toEqual({ stderr: '', status: 0 });
  return { folder, file, stdout };
}

/** Any step in float32 would be out by a thousand times this. */
function near(value, digits = 10) {
  if (Array.isArray(value)) return value.map((item) => near(item, digits));
  return expect.closeTo(value, digits - Math.log10(1 + Math.abs(value)));
}

/** onnxruntime, given `inputs`, must answer as `predict` does for `files`. */
async function expectAgreement(model, files, inputs, digits) {
  const { folder, file, stdout } = await exported(model);
  const { outputs, metadata } = runOnnx(file, inputs);
  const flags = model.classes ? ['--probabilities'] : [];
  const { predictions, probabilities } = await resultOf(['predict', folder, ...files, ...flags]);
  expect(new Set(predictions.map(String)).size).toBeGreaterThan(1);
  expect(outputs.prediction).toEqual(model.classes ? predictions.map(String) : near(predictions, digits));
  if (model.classes) expect(outputs.probabilities).toEqual(near(probabilities, digits));
  expect(metadata).toMatchObject({ targets: model.targets, classes: model.classes ?? null });
  return { outputs, metadata, stdout };
}

const columnsOf = (rows, names) =>
  Object.fromEntries(names.map((name) => [name, rows.map((row) => row[name])]));

const table = homes(120).map((home, row) => ({
  area: home.area,
  town: home.town,
  rooms: row % 9 === 0 ? -999 : home.rooms,
  floors: 2,
  price: home.price,
  tax: home.area / 7 + home.rooms,
  dear: home.price > 1600 ? 'yes' : 'no',
  band: ['low', 'mid', 'über'][Math.min(2, Math.floor(home.price / 1100))],
}));
const INPUTS = ['area', 'town', 'rooms', 'floors'];
const newRows = [
  ...table.slice(0, 20),
  { area: null, town: 'Ely', rooms: 2, floors: 2 },
  { area: -999, town: '', rooms: null, floors: 3 },
  { area: 1e4, town: 'Atlantis', rooms: 1, floors: null },
];

function trainOnTable({ target, ...options }) {
  const data = csvFile(table, [...INPUTS, ...target]);
  return train(data, { target, missing: ['-999'], nodes: 2, ...options });
}

/** Slanted strokes, some of which run off the edge or have negative pixels. */
function strokes(count, side) {
  const random = new Random(1, 'strokes');
  return Array.from({ length: count }, (_, image) => {
    const [left, slant] = [random.uniform(0, side), random.uniform(-1.5, 1.5)];
    return Array.from({ length: side * side }, (_, pixel) => {
      const away = Math.abs((pixel % side) - left - slant * (Math.floor(pixel / side) - side / 2));
      return away < 1 + (image % 3) ? 50 + random.integer(200) : -Number(random.uniform() < 0.05);
    });
  });
}

describe.skipIf(lacksOnnxruntime)('onnxruntime agrees with predict', () => {
  test.each([
    ...['sigmoid', 'gaussian', 'tanh', 'relu', 'fourier'].map((activation) => ({
      target: ['price'],
      hidden: 12,
      activation,
    })),
    { target: ['price', 'tax'], hidden: 12 },
    { target: ['price', 'tax'], hidden: 0 },
    { target: ['dear'], hidden: 12 },
    { target: ['band'], hidden: 12 },
    { target: ['dear'], hidden: 0, loss: 'logistic' },
    { target: ['band'], hidden: 12, loss: 'logistic' },
    { target: ['dear'], solver: 'dfog' },
    { target: ['price'], solver: 'sharing', rounds: 30 },
  ])('on a table with gaps, codes and new categories: %j', async (options) => {
    const { model } = await trainOnTable(options);
    const file = csvFile(newRows, INPUTS);
    const { outputs, metadata } = await expectAgreement(model, [file], columnsOf(newRows, model.columns));
    expect(metadata.categories).toEqual({ town: ['Ely', 'Hull', 'Málaga'] });
    if (model.classes) expect(outputs.outputs).toEqual(near(model.outputs(await model.read(file))));
  });

  test.each([
    { target: ['price'], hidden: 12, epsilon: 5 },
    { target: ['price'], hidden: 0, epsilon: 5 },
    { target: ['dear'], hidden: 12, epsilon: 100 },
    { target: ['band'], hidden: 0, epsilon: 100 },
    { target: ['price'], hidden: 0, mask: true },
  ])('on a model whose schema has ranges: %j', async (options) => {
    const columns = [
      ...HOMES_SCHEMA.columns,
      { name: 'dear', categories: ['no', 'yes'] },
      { name: 'band', categories: ['low', 'mid', 'über'] },
    ].filter(({ name }) => [...INPUTS, ...options.target].includes(name));
    const { model } = await trainOnTable({ ...options, nodes: 3, schema: { columns } });
    await expectAgreement(model, [csvFile(newRows, INPUTS)], columnsOf(newRows, model.columns));
  });

  test.each([
    [6, { hidden: 12, deskew: true }],
    [7, { hidden: 0, deskew: true }],
    [12, { hidden: 3, activation: 'conv' }],
    [17, { hidden: 11, activation: 'conv', deskew: true }],
  ])('on images of side %i: %j', async (side, options) => {
    const x = strokes(40, side);
    const { model } = await train({ x, y: x.map((_, image) => image % 3) }, { nodes: 1, ...options });
    const [blank, oneRow] = [x[0].map(() => 0), x[0].map((_, pixel) => (pixel < 3 ? 9 : 0))];
    const images = [...x.slice(0, 12), blank, oneRow];
    const file = scratchFile(
      'x.npy',
      npyBytes('<f8', [images.length, side * side], Float64Array.from(images.flat())),
    );
    // A square root magnifies the rounding of a mean that is nearly 0.
    await expectAgreement(model, [file], { columns: images }, options.activation ? 7 : 10);
  });

  test('on the pixels of an array of images', async () => {
    const x = strokes(30, 12).map((image) => image.map(Math.abs));
    const file = scratchFile('images.npy', npyBytes('|u1', [30, 12, 12], Uint8Array.from(x.flat())));
    writeFileSync(
      file.replace('images.npy', 'labels.npy'),
      npyBytes(
        '|u1',
        [30],
        Uint8Array.from(x, (_, image) => image % 3),
      ),
    );
    const { model } = await train(file, { nodes: 1, hidden: 8, activation: 'conv' });
    await expectAgreement(model, [file], { pixels: x }, 7);
  });

  test.each([
    ['three', { hidden: 12 }],
    ['quantity', { hidden: 0 }],
    ['two', { solver: 'dfog' }],
  ])('on LIBSVM rows, for %s: %j', async (target, options) => {
    const rows = thinRows(80);
    const file = thinFile(rows, target);
    const { model } = await train(file, { nodes: 2, ...options });
    await expectAgreement(model, [file], { features: rows.map(({ x }) => x) });
  });

  test('on the columns of several files, joined by their key', async () => {
    const rows = table.map((row, id) => ({ ...row, id: `k${id}` }));
    const twins = rows.map(({ id, town, rooms }) => ({ id, town, area: rooms }));
    const files = [csvFile(rows, ['id', 'area', 'dear']), csvFile(twins.toReversed())];
    const { model } = await train(files, { target: 'dear', key: 'id', solver: 'dfog' });
    const inputs = { ...columnsOf(rows, ['area', 'town']), 'area (2)': twins.map(({ area }) => area) };
    const { stdout } = await expectAgreement(model, files, inputs);
    expect(stdout).toContain('Not exported: the matching of rows by "id"');
  });

  test('in the program on the export page', async () => {
    const { model } = await train({ x: homes(40) }, { target: 'price', nodes: 1, hidden: 5 });
    const page = readFileSync(new URL('../../docs/export.md', import.meta.url), 'utf8');
    const code = /^```python\n(.*?)^```/ms.exec(page)[1].replace('homes.onnx', (await exported(model)).file);
    const rows = [
      { area: 85.5, rooms: null, town: 'Hull' },
      { area: 120, rooms: 4, town: 'Ely' },
    ];
    expect(JSON.parse(execFileSync(ONNX_PYTHON, ['-c', code]))).toEqual(near(model.predict(rows)));
  });

  test('on one input, whose scale a runtime could round', async () => {
    const { model } = await train(csvFile(table, ['area', 'price']), {
      target: 'price',
      nodes: 1,
      hidden: 1,
    });
    await expectAgreement(model, [csvFile(table, ['area'])], columnsOf(table, ['area']));
  });

  test('where columns have the names of tensors', async () => {
    const rows = table.map(({ area, tax, price }) => ({
      prediction: area,
      Reshape_0: tax,
      constant_0: area % 7,
      price,
    }));
    const { model } = await train({ x: rows }, { target: 'price', nodes: 1, hidden: 5 });
    const { outputs } = runOnnx((await exported(model)).file, columnsOf(rows, model.columns));
    expect(outputs).toEqual({ prediction_: near(model.predict(rows)) });
  });

  test('for a classifier with no temperature, which is said to have no probabilities', async () => {
    const { architecture, beta } = (await trainOnTable({ target: ['band'], hidden: 12 })).model;
    const model = new Model(
      { ...architecture, output: { ...architecture.output, temperature: undefined } },
      beta,
    );
    const { file, stdout } = await exported(model);
    const { outputs } = runOnnx(file, columnsOf(table, model.columns));
    expect(outputs).toEqual({ prediction: model.predict(table), outputs: near(model.outputs(table)) });
    expect(stdout).toMatch(/Not exported: probabilities.*Train it again/);
  });
});

test('export lists the inputs and outputs, and what it leaves out', async () => {
  const { stdout } = await exported((await trainOnTable({ target: ['band'], hidden: 4 })).model);
  expect(stdout.split('\n').slice(1)).toEqual([
    'Inputs   "area", "rooms", "floors": float64 [rows]',
    '         "town": string [rows]',
    'Outputs  "prediction": string [rows]',
    '         "probabilities", "outputs": float64 [rows, 3]',
    expect.stringMatching(/^Not exported: other spellings of a category/),
    '',
  ]);
});

test('export refuses what it cannot do, and writes nothing', async () => {
  const folder = scratchFolder();
  const [model, file] = [join(folder, 'model.safetensors'), join(folder, 'model.onnx')];
  const saved = readFileSync(join(SAMPLE, 'model.safetensors'));
  await expectRefusal(['export', folder, '--onnx', file], /model\.safetensors: there is no such file/);
  writeFileSync(model, saved);
  await expectRefusal(['export', folder], /--onnx model\.onnx/);
  await expectRefusal(['export', model, '--onnx', model], /is an input/);
  await expectRefusal(['export', folder, '--onnx', model], /part of a saved run/);
  expect([readFileSync(model), existsSync(file)]).toEqual([saved, false]);
});

test('weights that no ONNX file can hold are refused', () => {
  const graph = new GraphBuilder([]);
  const weights = new Float64Array(1e6);
  for (let count = 0; count < 251; count++) graph.row(weights);
  expect(() => onnxBytes(graph, {}, 'run')).toThrow(/Cannot export run: its weights take 2.*fewer --hidden/);
});

test('the ONNX library is in a bundle of its own', () => {
  const hasLibrary = (name) => readFileSync(join(MAIN, '..', name), 'utf8').includes('onnx.TensorShapeProto');
  expect([hasLibrary('command.cjs'), hasLibrary('onnx.cjs')]).toEqual([false, true]);
});
