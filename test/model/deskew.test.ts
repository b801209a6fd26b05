import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { runPlan } from '../../src/api/train.js';
import { planUpdate } from '../../src/api/update.js';
import { readConfig } from '../../src/cli/flags.js';
import { RUN_SHAPE } from '../../src/cli/run.js';
import { readSafetensors, writeSafetensors } from '../../src/files/safetensors.js';
import { loadModel, resume } from '../../src/index.js';
import { Deskewer } from '../../src/model/deskew.js';
import { dataSettingsOf, requireSame } from '../../src/plan/host-agreement.js';
import { Random } from '../../src/random.js';
import { scratchFile, scratchFolder } from '../support/files.js';
import { noThreads } from '../support/inline-workers.js';
import { runExperiment, train } from '../support/library.js';
import { stoppingAt } from '../support/resuming.js';
import { ROW_SOLVERS } from '../support/solvers.js';
import { csvFile, homes } from '../support/tables.js';

/** The formula as it stands. Each old pixel counts by how near it is to the wanted place, along each axis. */
function plainlyDeskewed(image) {
  const side = Math.sqrt(image.length);
  const places = image.map((_, i) => [Math.floor(i / side), i % side].map((at) => at - (side - 1) / 2));
  const sum = (term) => image.reduce((total, pixel, i) => total + term(pixel, ...places[i]), 0);
  const mass = sum((pixel) => Math.max(0, pixel));
  if (mass === 0) return image;
  const mean = (of) => sum((pixel, r, c) => Math.max(0, pixel) * of(r, c)) / mass;
  const [meanR, meanC] = [mean((r) => r), mean((_, c) => c)];
  const variance = mean((r) => (r - meanR) ** 2);
  const slant = variance > 1e-9 ? mean((r, c) => (r - meanR) * (c - meanC)) / variance : 0;
  const near = (a, b) => Math.max(0, 1 - Math.abs(a - b));
  return places.map(([r, c]) =>
    sum((pixel, y, x) => pixel * near(meanR + r, y) * near(meanC + c + slant * r, x)),
  );
}

function deskewed(image) {
  const between = Float64Array.of(7, ...image, 7);
  new Deskewer(image.length).straighten(between, 1);
  expect([between[0], between.at(-1)]).toEqual([7, 7]);
  return [...between.subarray(1, -1)];
}

const closeTo = (values, digits = 7) => [...values].map((value) => expect.closeTo(value, digits));

test('any image is deskewed as the plain formula says', () => {
  const images = fc
    .integer({ min: 3, max: 9 })
    .chain((side) =>
      fc
        .array(fc.tuple(fc.nat(side * side - 1), fc.integer({ min: -40, max: 255 })), { maxLength: 30 })
        .map((dots) => Object.assign(Array(side * side).fill(0), Object.fromEntries(dots))),
    );
  fc.assert(
    fc.property(images, (image) => {
      expect(deskewed(image)).toEqual(closeTo(plainlyDeskewed(image)));
    }),
    { numRuns: 300 },
  );
});

test.each([
  ['a diagonal stands upright', '100 010 001', '010 010 010'],
  ['a dot moves to the middle', '000 000 900', '000 090 000'],
  ['ink in one row has no slant', '000 000 333', '000 333 000'],
  ['a blank image stays blank', '000 000 000', '000 000 000'],
])('%s', (_, ...pictures) => {
  const [before, after] = pictures.map((picture) => picture.match(/\d/g).map(Number));
  expect(deskewed(before)).toEqual(closeTo(after));
});

/** Each image has one of the brightest pixels, so that any of them gives the same scale. */
function strokes(rows, side, seed = 1) {
  const random = new Random(seed, 'strokes');
  const pixel = () => Math.max(0, Math.round(random.uniform(-400, 255)));
  const x = Array.from({ length: rows }, () => [255, ...Array.from({ length: side * side - 1 }, pixel)]);
  return { x, y: x.map((image) => image[1] + image[side + 1] + random.uniform()) };
}

const OPTIONS = { deskew: true, hidden: 8, nodes: 3, c: 1, testFraction: 0, task: 'regression' };

describe('a model that deskews', () => {
  test.each([
    ['sigmoid', 4],
    ['relu', 7],
    ['conv', 12],
  ])('under %s gives what its layers give for deskewed images, once saved too', async (activation, side) => {
    const { model } = await train(strokes(20, side), { ...OPTIONS, activation });
    const [path, plainPath] = ['model', 'plain'].map((name) => join(scratchFolder(), name));
    await model.save(path);
    const { tensors, metadata } = await readSafetensors(path);
    expect([...tensors['input.scale'].values]).toEqual(Array(side * side).fill(255));
    await writeSafetensors(plainPath, tensors, { ...metadata, deskew: 'false' });
    const { x } = strokes(3, side, 2);
    const expected = (await loadModel(plainPath)).predict(x.map(plainlyDeskewed));
    expect((await loadModel(path)).predict(x)).toEqual(closeTo(expected));
  });

  test.each(ROW_SOLVERS)('learns under $name what it would from shifted images', async ({ solver }) => {
    // Deskewing undoes a shift, so only a solver that deskews learns the same from both.
    const { x, y } = strokes(24, 2);
    const placed = (at) =>
      x.map(([a, b, c, d]) =>
        Object.assign(Array(16).fill(0), { [at]: a, [at + 1]: b, [at + 4]: c, [at + 5]: d }),
      );
    const options = { ...OPTIONS, solver, rounds: 6, weightScale: 1 };
    const [first, second] = [
      await train({ x: placed(0), y }, options),
      await train({ x: placed(9), y }, options),
    ];
    expect([...first.model.beta]).toEqual(closeTo(second.model.beta));
  });

  test('goes on deskewing after a resume, in an update and online', async () => {
    const fileOf = ({ x, y }, first, end) =>
      csvFile(
        x
          .map((image, i) => ({
            ...Object.fromEntries(image.map((pixel, at) => [`p${at}`, pixel])),
            y: y[i] > 50 ? 'a' : 'b',
          }))
          .slice(first, end),
      );
    const data = strokes(30, 3);
    const options = { ...OPTIONS, task: 'classification', target: 'y', weightScale: 1 };
    const whole = await train(fileOf(data), options);

    const online = await train(fileOf(data), { ...options, online: true, chunk: 10 });
    expect([...online.model.beta]).toEqual(closeTo(whole.model.beta));

    const folder = join(scratchFolder(), 'run');
    const stopped = { solver: 'admm', tol: 1e-10, checkpoint: { folder }, ...stoppingAt(2) };
    await train(fileOf(data, 0, 24), { ...options, ...stopped });
    expect((await resume(folder, noThreads())).model.architecture.input.deskew).toBe(true);
    const plan = await planUpdate(folder, { node: 1, add: fileOf(data, 24) }, {});
    expect([...(await runPlan(plan, noThreads())).model.beta]).toEqual(closeTo(whole.model.beta));
  });
});

test('inputs that are not square images are refused', async () => {
  await expect(train({ x: homes(30) }, { ...OPTIONS, target: 'price' })).rejects.toThrow(
    /^--deskew needs square images.*"town" holds categories/,
  );
  const { x, y } = strokes(9, 4);
  await expect(train({ x: x.map((image) => image.slice(1)), y }, OPTIONS)).rejects.toThrow(/has 15 inputs/);
  await expect(runExperiment('sinc', { deskew: true })).rejects.toThrow(/has 1 input\./);
});

test('hosts must agree on it before they scale their inputs', () => {
  expect(() => requireSame([dataSettingsOf({ deskew: true }), dataSettingsOf({})])).toThrow(
    '--deskew is true on host 0, and false on host 1',
  );
});

test('a result that does not record it is repeated without, and other options keep the default', () => {
  const settings = { experiment: 'mnist-full', hidden: 2000 };
  const deskewOf = (config) => readConfig(scratchFile('a.json', JSON.stringify(config)), RUN_SHAPE).deskew;
  expect([{ settings }, { settings: { ...settings, deskew: true } }, settings].map(deskewOf)).toEqual([
    false,
    true,
    undefined,
  ]);
});
