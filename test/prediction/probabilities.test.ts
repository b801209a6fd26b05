import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { readReportData } from '../../src/formats/report-file.js';
import { loadModel, openNetwork, train } from '../../src/index.js';
import { fitTemperature } from '../../src/model/temperature.js';
import { Model } from '../../src/prediction/model.js';
import { Random } from '../../src/random.js';
import { coppice, expectRefusal } from '../support/command.js';
import { scratchFolder } from '../support/files.js';
import { noThreads } from '../support/inline-workers.js';
import { labelledRows } from '../support/optimum.js';
import { csvFile } from '../support/tables.js';
import { recordingLogger } from '../support/training.js';

const random = new Random(1, 'probabilities');
const [rows, unseen] = [labelledRows(2500, random), labelledRows(1000, random)];
const inThree = (own) => own.map((row) => ({ ...row, y: row.y === 'no' && row.c > 0 ? 'maybe' : row.y }));
const trained = (x, options) =>
  train({ x }, { target: 'y', nodes: 5, hidden: 30, ...noThreads(), ...options });

function logLossAt(model, own, temperature) {
  const losses = model.outputs(own).map((outputs, row) => {
    const odds = (outputs.length === 1 ? [0, outputs[0]] : outputs).map((y) => Math.exp(y / temperature));
    return -Math.log(odds[model.classes.indexOf(own[row].y)] / odds.reduce((a, b) => a + b));
  });
  return losses.reduce((a, b) => a + b) / own.length;
}

/** By trying temperatures on the very rows that are scored. */
const leastLogLoss = (model, own) =>
  Math.min(...Array.from({ length: 24 }, (_, i) => logLossAt(model, own, 0.1 * 1.25 ** i)));

test('where all margins have one size, the temperature gives the share that are right', () =>
  fc.assert(
    fc.property(fc.integer({ min: 51, max: 100 }), fc.integer({ min: -9, max: 9 }), (right, power) => {
      const margin = 10 ** (power / 2);
      const gaps = Float64Array.from({ length: 200 }, (_, i) =>
        i % 2 ? 0 : i < 2 * right ? -margin : margin,
      );
      const share = (right + (100 - 2 * right) / 102) / 100;
      const expected = Math.min(1e6, margin / Math.log(share / (1 - share)));
      expect(fitTemperature(2, (partOf) => partOf(gaps)) / expected).toBeCloseTo(1, 2);
    }),
  ));

test('outputs that say nothing, or the opposite, give even probabilities', () => {
  for (const gaps of [[], [0, 0, 0, 0], [0, 1, 0, 2]])
    expect(fitTemperature(2, (partOf) => partOf(Float64Array.from(gaps)))).toBe(1e6);
});

test.each([
  [{}, 2500, 1.03],
  [{ three: true }, 2500, 1.03],
  [{ three: true, hidden: 0 }, 2500, 1.03],
  [{ three: true, classWeight: 'balanced' }, 2500, 1.03],
  [{ solver: 'admm', c: 1, rounds: 50 }, 2500, 1.03],
  [{ solver: 'dcelm', loss: 'huber', c: 1, rounds: 3 }, 500, 1.05],
  [{ nodes: 2400, topology: 'star', c: 1 }, 2500, 1.03],
  [{ solver: 'dfog', loss: 'hinge', hidden: undefined }, 2500, 1.03],
  [{ solver: 'sharing', loss: 'squared', hidden: undefined }, 2500, 1.03],
  // These fit their training rows all but perfectly.
  [{ hidden: 300, c: 1e5, weightScale: 2 }, 150, 1.15],
  [{ hidden: 300, c: 1e5, weightScale: 2, three: true }, 150, 1.15],
])(
  'under %o the log-loss on new rows is near the least of any temperature',
  async ({ three, ...options }, count, factor) => {
    const [x, test] = [rows.slice(0, count), unseen].map((own) => (three ? inThree(own) : own));
    const { model, result } = await trained(x, { ...options, test: { x: test } });
    const chances = model.probabilities(test).map((all, row) => all[model.classes.indexOf(test[row].y)]);
    expect(result.test.logLoss).toBeCloseTo(
      -chances.reduce((sum, p) => sum + Math.log(p), 0) / test.length,
      10,
    );
    expect(result.test.logLoss).toBeLessThan(factor * leastLogLoss(model, test));
  },
);

test('a wide model whose leverage is not known is kept cautious', async () => {
  const { model } = await trained(rows.slice(0, 60), { solver: 'admm', hidden: 200, c: 1e4, weightScale: 3 });
  expect(model.architecture.output.temperature).toBeGreaterThanOrEqual(0.5);
});

test('so is one whose columns are split', async () => {
  const x = Array.from({ length: 30 }, () => Array.from({ length: 60 }, () => random.normal()));
  const options = { solver: 'sharing', loss: 'squared', nodes: 2, rounds: 200, ...noThreads() };
  const { model } = await train({ x, y: x.map((_, i) => i % 2 === 0) }, options);
  expect(model.architecture.output.temperature).toBe(0.5);
});

test("the temperature's sums count as traffic", async () => {
  const options = { solver: 'dcelm', c: 1, rounds: 2, tol: 0 };
  const [fitted, plain] = [
    await trained(rows, options),
    await trained(rows, { ...options, loss: 'logistic' }),
  ];
  const [messages, bytes] = ['messages', 'bytes'].map(
    (key) => fitted.result.traffic.reduce[key] - plain.result.traffic.reduce[key],
  );
  // The model goes down 4 links, and then each sum of two numbers goes up and down them.
  expect(messages).toBeGreaterThan(4 + 8);
  expect(bytes).toBe(4 * 8 * 30 + (messages - 4) * 16);
});

test('passes and a live network give the temperature that a plain run does', async () => {
  const options = { target: 'y', nodes: 5, hidden: 30, c: 1, testFraction: 0, ...noThreads() };
  const temperatureOf = ({ architecture }) => architecture.output.temperature;
  const file = csvFile(rows);
  for (const faults of [{}, { fail: '1@0', c: 'auto' }]) {
    const [held, passed] = [
      await train(file, { ...options, ...faults }),
      await train(file, { ...options, ...faults, passRows: 999 }),
    ];
    expect(temperatureOf(passed.model)).toBeCloseTo(temperatureOf(held.model), 8);
  }
  const network = await openNetwork(file, options);
  await network.run();
  expect(temperatureOf(await network.model(3))).toBeCloseTo(
    temperatureOf((await train(file, options)).model),
    8,
  );
  await network.close();
});

describe('predict --probabilities', () => {
  const saved = async (model) => {
    const path = join(scratchFolder(), 'model.safetensors');
    await model.save(path);
    return path;
  };

  test('has a column for each class, as the library has', async () => {
    const { model } = await trained(inThree(rows));
    const [path, few] = [await saved(model), inThree(unseen).slice(0, 9)];
    const expected = model.probabilities(few);
    expect((await loadModel(path)).probabilities(few)).toEqual(expected);
    const command = `predict ${path} ${csvFile(few)}`;
    const [plain, csv, json] = await Promise.all(
      ['', '--probabilities', '--probabilities --json'].map((flags) => coppice(`${command} ${flags}`)),
    );
    expect(plain.stdout).toMatch(/^y\n/);
    const [header, ...lines] = csv.stdout.trim().split('\n');
    expect(header).toBe('y,probability_maybe,probability_no,probability_yes');
    expect(lines.map((line) => line.split(',').slice(1).map(Number))).toEqual(expected);
    expect(JSON.parse(json.stdout)).toMatchObject({ probabilities: expected, scores: model.score(few) });
  });

  test('is refused for a quantity, and for a model with no temperature, which still predicts', async () => {
    const { model } = await trained(rows);
    const { temperature, ...output } = model.architecture.output;
    const old = await saved(new Model({ ...model.architecture, output }, model.beta));
    const quantity = fileURLToPath(new URL('../samples/v1/run', import.meta.url));
    await expectRefusal(`predict ${old} none.csv --probabilities`, /no temperature.*Train it again/);
    await expectRefusal(`predict ${quantity} none.csv --probabilities`, /predicts a quantity/);
    const { logLoss, ...rest } = model.score(unseen);
    expect((await loadModel(old)).score(unseen)).toEqual(rest);
  });
});

test('any label is safe in the scores, the saved files and the page', async () => {
  const labels = ['$number', '$tensor', '<b>', '__proto__', 'constructor', 'toJSON'];
  const run = await trained(rows.slice(0, 300).map((row, i) => ({ ...row, y: labels[i % 6] })));
  const folder = scratchFolder();
  await run.save(folder);
  const results = [
    run.result,
    JSON.parse(readFileSync(join(folder, 'result.json'))),
    (await readReportData(folder)).result,
  ];
  for (const { test } of results) {
    expect(Object.keys(test.perClass).sort()).toEqual(labels);
    expect(Object.values(test.perClass).reduce((sum, own) => sum + own.rows, 0)).toBe(
      run.result.data.testRows,
    );
  }
  const page = readFileSync(join(folder, 'report.html'), 'utf8');
  expect(page).toContain('<th>&#60;b&#62;</th>');
  expect(page).toContain('<th>__proto__</th>');
});

test('a rare class that is nearly never predicted gets a notice, and no other does', async () => {
  const noticesOf = async (labelOf, classWeight) => {
    const logger = recordingLogger();
    await trained(
      rows.map((row, i) => ({ ...row, y: labelOf(row, i) })),
      { logger, classWeight },
    );
    return [...logger.lines.info, ...logger.lines.warn].filter((text) => text.includes('nearly never'));
  };
  expect(await noticesOf((_, i) => (i % 30 ? 'fine' : 'fraud'))).toEqual([
    expect.stringMatching(/class "fraud" .* for 0\. .*--class-weight balanced/),
  ]);
  expect(await noticesOf((_, i) => (i % 30 ? 'fine' : 'fraud'), 'fraud:2')).toEqual([]);
  expect(await noticesOf(({ a }) => (a > 0.8 ? 'fraud' : 'fine'))).toEqual([]);
  expect(await noticesOf((_, i) => (i % 5 < 2 ? 'odd' : 'even'))).toEqual([]);
});
