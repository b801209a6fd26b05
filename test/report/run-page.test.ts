import fc from 'fast-check';
import { expect, test } from 'vitest';
import { readReportData } from '../../src/formats/report-file.js';
import { shortNames } from '../../src/report/charts/short-names.js';
import { pageFiles } from '../../src/report/page.js';
import { renderSvg } from '../../src/report/render.js';
import { commandFor } from '../../src/report/run/repeat-command.js';
import { reportDataOf } from '../../src/report/run/report-data.js';
import { runPage } from '../../src/report/run/run-page.js';
import { libsvmFile, sparseRows } from '../support/dfog.js';
import { scratchFolder } from '../support/files.js';
import { runExperiment, train } from '../support/library.js';

const pageOf = ({ record }) => runPage(reportDataOf(record));
const blocksOf = (page) => page.sections.flatMap(({ blocks }) => blocks).filter(Boolean);
const scoresOf = (page) => page.sections[0].blocks.find((block) => block?.scores).scores;
const tableOf = (page, first) => blocksOf(page).find((block) => block.header?.[0] === first);
const figureOf = (page, name) => blocksOf(page).find((block) => block.name === name);

test('a classifier opens with its scores, beside those of ignoring the inputs', async () => {
  const x = Array.from({ length: 200 }, (_, i) => [(i % 4) + Math.sin(i * i)]);
  const rows = { x, y: x.map((_, i) => (i % 4 === 0 ? 'rare' : 'usual')) };
  const run = await train(rows, { hidden: 8, test: rows, classWeight: 'balanced' });
  const { accuracy, auc, logLoss } = run.result.test;
  const page = pageOf(run);
  expect(scoresOf(page)).toEqual([
    {
      label: 'Accuracy',
      value: accuracy.toFixed(4),
      notes: [expect.stringMatching(/200 test rows.*0\.7500$/)],
    },
    { label: 'AUC', value: auc.toFixed(4), notes: ['Chance gives 0.5'] },
    // The entropy of a quarter and three quarters.
    { label: 'Log-loss', value: logLoss.toFixed(4), notes: [expect.stringMatching(/0\.5623$/)] },
  ]);
  expect(tableOf(page, 'Class').note).toContain('Class weights');
});

test('a high accuracy that hides a missed class has a notice above it, which is saved', async () => {
  const x = Array.from({ length: 300 }, (_, i) => [Math.sin(i * i)]);
  const rows = { x, y: x.map((_, i) => (i % 30 ? 'fine' : 'fraud')) };
  const noticesOf = async (classWeight) => {
    const folder = scratchFolder();
    await (await train(rows, { hidden: 4, test: rows, classWeight })).save(folder);
    return blocksOf(runPage(await readReportData(folder))).flatMap(({ notice }) => notice ?? []);
  };
  expect(await noticesOf()).toEqual([
    expect.stringMatching(/"fraud" is nearly never.* 10 of the 300 test rows/),
  ]);
  expect(await noticesOf('balanced')).toEqual([]);
});

test('a run on a simulated network opens with the time that it would take', async () => {
  const run = await runExperiment('sinc', { hidden: 4, rounds: 10, latency: '1s' });
  expect(scoresOf(pageOf(run)).at(-1)).toEqual({
    label: 'Simulated time',
    value: `${10 + run.result.simulated.reduce} s`,
    notes: [expect.stringMatching(/^10 s for the rounds/)],
  });
});

test("a host's wait for the others is drawn apart from its workers' wait", async () => {
  const data = reportDataOf((await runExperiment('sinc', { hidden: 4, rounds: 2 })).record);
  const { settings, profile, seconds } = data.result;
  const result = {
    ...data.result,
    settings: { ...settings, index: 0, of: 2 },
    host: { firstNode: 0, nodes: 2, sent: { bytes: 1, messages: 1 } },
    profile: { ...profile, workers: [{ compute: 1, mail: 2, wait: 7, peerWait: 4 }] },
    seconds: { ...seconds, rounds: 10 },
  };
  const { values } = figureOf(runPage({ ...data, result }), 'workers').spec.data;
  expect(Object.fromEntries(values.map(({ part, value }) => [part, value]))).toEqual({
    Compute: 1,
    Mail: 2,
    Waiting: 3,
    'Waiting for hosts': 4,
  });
});

test('several targets have a score each, and axes that fit years and a narrow range', async () => {
  const x = Array.from({ length: 100 }, (_, i) => ({
    a: Math.sin(i),
    b: Math.cos(i * i),
    year: 1980 + 30 * Math.sin(i) + Math.sin(i ** 3),
    narrow: 1e6 + 2 * Math.cos(i * i) + 0.1 * Math.cos(i ** 3),
  }));
  const run = await train({ x }, { target: ['year', 'narrow'], hidden: 0 });
  const page = pageOf(run);
  expect(scoresOf(page).map(({ label }) => label)).toEqual(['R²']);
  expect(tableOf(page, 'Target').rows.map(([name, rmse, r2]) => [name, Number(rmse), Number(r2)])).toEqual(
    Object.entries(run.result.test.perTarget).map(([name, { rmse, r2 }]) => [
      name,
      expect.closeTo(rmse, 3),
      expect.closeTo(r2, 3),
    ]),
  );
  const ticksOf = async (name) =>
    (await renderSvg(figureOf(page, name).spec)).match(/(?<=>)[\d,.]+(?=<\/text>)/g);
  for (const tick of await ticksOf('fit')) expect(tick).toMatch(/^(19|20)\d\d$/);
  const narrow = new Set((await ticksOf('fit-2')).map((tick) => Number(tick.replaceAll(',', '')) - 1e6));
  expect(narrow.size).toBeGreaterThan(2);
  expect(Math.max(...[...narrow].map(Math.abs))).toBeLessThan(5);
});

test('every fault is named with its round, and the page opens with who stayed away', async () => {
  const failing = [1, 2, 3, 4, 5, 6, 7, 8];
  const fail = failing.map((node) => `${node}@${node + 1}`).join();
  const page = pageOf(await runExperiment('sinc', { nodes: 12, hidden: 4, rounds: 20, fail, join: '1@15' }));
  expect(page.sections[0].blocks[0].notice).toMatch(/^The run ended without nodes 2–8\./);
  expect(tableOf(page, 'After round').rows).toEqual([
    ...failing.map((node) => [`${node + 1}`, `${node}`, '']),
    ['15', '', '1'],
  ]);
});

test('regret is drawn per row too, where it falls', async () => {
  const run = await train(libsvmFile(sparseRows(2000, 6)), { solver: 'dfog', regret: true });
  const points = figureOf(pageOf(run), 'regret-per-row').spec.layer.flatMap(({ data }) => data.values);
  const { regret, rows } = run.result.online;
  expect(points.at(-1)).toMatchObject({ x: rows, y: regret / rows });
  const [early, middle] = [100, 500].map((learnt) => points.find(({ x }) => x >= learnt).y);
  expect([early > middle, middle > regret / rows]).toEqual([true, true]);
});

test('names that are cut stay short and apart', () => {
  const word = fc.constantFrom('north', 'south', 'the', 'x'.repeat(30), '…', '1.', '😀'.repeat(9));
  const name = fc.array(word, { minLength: 1, maxLength: 9 }).map((words) => words.join(' '));
  fc.assert(
    fc.property(fc.uniqueArray(name, { minLength: 1, maxLength: 21 }), (names) => {
      const short = shortNames(names);
      expect(new Set(short).size).toBe(names.length);
      for (const own of short) expect([...own].length).toBeLessThan(27);
    }),
  );
});

test("a user's text stays text in every kind of block", async () => {
  const text = `"';}</style><b>`;
  const blocks = [
    { scores: [{ label: text, value: text, notes: [text] }] },
    { header: Array(5).fill(text), rows: [[text, text.repeat(2)]], note: text },
    { notice: text },
    { summary: text, items: [text] },
  ];
  const html = (await pageFiles({ title: text, sections: [{ blocks }] }))['report.html'];
  expect(html).not.toContain('<b>');
  expect(/style="(.*?)"/.exec(html)[1]).toMatch(/^(--title-\d:'[\w\\ ]+';?){5}$/);
});

test('the command turns off the deskewing that an experiment has by default', () => {
  expect(commandFor({ experiment: 'mnist-full', deskew: false })).toContain('--no-deskew');
  expect(commandFor({ experiment: 'mnist-full', deskew: true })).toContain(' --deskew');
  expect(commandFor({ experiment: 'mnist', deskew: false })).not.toContain('deskew');
});
