import { execSync } from 'node:child_process';
import { cpSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { layoutOf } from '../../src/graph/layouts.js';
import { createGraph, linksOf } from '../../src/index.js';
import { scaleOf } from '../../src/report/charts/axes.js';
import { lineChart } from '../../src/report/charts/lines.js';
import { networkLayoutOf } from '../../src/report/charts/network.js';
import { renderSvg } from '../../src/report/render.js';
import { commandFor } from '../../src/report/run/repeat-command.js';
import { reportDataOf } from '../../src/report/run/report-data.js';
import { coppice, expectRefusal, MAIN, resultOf, WITH_FIGURES } from '../support/command.js';
import { libsvmFile, sparseRows } from '../support/dfog.js';
import { scratchFile, scratchFolder } from '../support/files.js';
import { openNetwork, runExperiment, train } from '../support/library.js';
import { csvFile, csvOf, homes } from '../support/tables.js';

const htmlIn = (folder) => readFileSync(join(folder, 'report.html'), 'utf8');

test('coppice report remakes the same page, and a new run leaves no old figure', async () => {
  const out = scratchFolder();
  await resultOf(`run sinc --out ${out}`, WITH_FIGURES);
  const first = htmlIn(out);
  rmSync(join(out, 'report.html'));
  expect(await coppice(`report ${out}`, WITH_FIGURES)).toEqual({
    stdout: `${join(out, 'report.html')}\n`,
    stderr: '',
    status: 0,
  });
  expect(htmlIn(out)).toBe(first);
  expect(readdirSync(join(out, 'report-figures'))).toContain('distance.svg');
  await resultOf(`run sinc --no-reference --out ${out} --force`);
  expect(readdirSync(join(out, 'report-figures'))).not.toContain('distance.svg');
});

test('report refuses a folder with no run, or a damaged one', async () => {
  const folder = scratchFolder();
  await expectRefusal(`report ${folder}`, /has no report.safetensors/);
  writeFileSync(join(folder, 'report.safetensors'), 'nonsense');
  await expectRefusal(`report ${folder}`, /report.safetensors/);
});

test('the report of format version 1 is remade', async () => {
  const folder = scratchFolder();
  cpSync(fileURLToPath(new URL('../samples/v1/report', import.meta.url)), folder, { recursive: true });
  expect((await coppice(`report ${folder}`, WITH_FIGURES)).status).toBe(0);
  expect(htmlIn(folder)).toContain('admm on 5 nodes: sinc');
  expect(readdirSync(join(folder, 'report-figures'))).toHaveLength(9);
});

test.each(['constructor', 'toString', '__proto__', 'if'])(
  'a column or a solver may be named %s',
  async (name) => {
    const series = [{ name, points: [{ x: 1, y: 1 }] }];
    const svg = await renderSvg(lineChart({ x: { title: name }, y: { title: name }, series, legend: true }));
    expect(svg.split(`>${name}<`)).toHaveLength(4);
  },
);

test('the confusion matrix counts what predict answers, and puts rare classes together', async () => {
  const rows = (count, shift) =>
    Array.from({ length: count }, (_, i) => [Math.sin(i + shift), Math.cos(i * i)]);
  const labelsOf = (x, classes) => x.map(([a]) => `c${Math.floor(((a + 1) * classes) / 2.001)}`);
  const [x, tried] = [rows(600, 0), rows(300, 0.5)];
  const trained = (classes) =>
    train({ x, y: labelsOf(x, classes) }, { hidden: 10, test: { x: tried, y: labelsOf(tried, classes) } });

  const { record, model } = await trained(4);
  const [actual, predicted] = [labelsOf(tried, 4), model.predict(tried)];
  const counts = model.classes.map((a) =>
    model.classes.map((p) => actual.filter((own, i) => own === a && predicted[i] === p).length),
  );
  expect(reportDataOf(record).fit).toEqual({ classes: model.classes, counts });

  const { fit } = reportDataOf((await trained(30)).record);
  expect([fit.classes.length, fit.classes.at(-1), fit.counts.flat().reduce((a, b) => a + b)]).toEqual([
    21,
    '(all others)',
    300,
  ]);
});

test("the nodes' colours have the result's worst error and distance, and NaN for the absent", async () => {
  const { record, result } = await runExperiment('sinc', { nodes: 6, rounds: 20, fail: '2@10' });
  const [errors, distances] = reportDataOf(record).nodeMeasures.map(({ values }) => [...values]);
  expect([errors[2], distances[2], errors[0]]).toEqual([Number.NaN, Number.NaN, result.test.rmse]);
  expect(Math.max(...errors.filter(Number.isFinite))).toBe(result.test.worst.rmse);
  expect(Math.max(...distances.filter(Number.isFinite))).toBeCloseTo(result.distance, 12);
});

test('with no penalty, regret in the loss is what --regret finds', async () => {
  const file = libsvmFile(sparseRows(300, 6));
  const [plain, asked] = await Promise.all(
    [false, true].map((regret) => train(file, { solver: 'dfog', lambda: 0, regret })),
  );
  expect(reportDataOf(plain.record).lossRegret.at(-1).y).toBeCloseTo(asked.result.online.regret, 8);
});

test("a live network's run shows those before it, and marks only a change of rows", async () => {
  const network = await openNetwork(
    { x: homes(60) },
    { target: 'price', solver: 'dcelm', hidden: 5, nodes: 3, tol: 0 },
  );
  await network.run({ rounds: 4 });
  await network.add(0, { x: homes(3, 2) });
  await network.run({ rounds: 3 });
  const { points, marks } = reportDataOf((await network.run({ rounds: 2 })).record).timeline;
  await network.close();
  expect(points.map(({ round }) => round)).toEqual([-7, -6, -5, -4, -3, -3, -2, -1, 0, 0, 1, 2]);
  expect(marks).toEqual([{ round: -3, kind: 'update' }]);
});

test('the command in a report repeats its run, through a shell', async () => {
  const file = scratchFile("it's $HOME.csv", csvOf(homes(80)));
  const [first, cwd] = [scratchFolder(), scratchFolder()];
  const commands = [
    ['run', 'sinc', '--no-reference', '--fail', '1@3,2@5', '--rounds', '9'],
    [
      'run',
      'sinc',
      '--solver',
      'pushsum',
      '--nodes',
      '9',
      '--topology',
      'geometric',
      '--degree',
      '4',
      '--redraw',
      '--hidden',
      '5',
    ],
    ['train', libsvmFile(sparseRows(50, 8)), '--solver', 'dfog', '--split', '3,5', '--intercept'],
    ['train', file, '--target', 'price', '--missing=-999', '--hidden', '8', '--out', first, '--checkpoint'],
    ['update', first, '--node', '2', '--add', csvFile(homes(4, 5)), '--out', scratchFolder()],
  ];
  for (const command of commands) {
    const { settings, test } = await resultOf(command);
    const line = commandFor(settings).replace(/^coppice/, `"${process.execPath}" "${MAIN}"`);
    const again = JSON.parse(execSync(`${line} --json`, { cwd, encoding: 'utf8', stdio: 'pipe' }));
    expect([again.settings, again.test]).toEqual([settings, test]);
  }
  expect(existsSync(join(cwd, 'again', 'report.html'))).toBe(true);
  expect(
    commandFor((await train({ x: homes(30) }, { target: 'price', hidden: 5 })).result.settings),
  ).toBeUndefined();
});

test('a log scale holds its values, with from 2 to 8 ticks', () => {
  const value = fc.double({ min: -200, max: 200, noNaN: true }).map((power) => 10 ** power);
  const near = fc
    .tuple(value, fc.double({ min: 1, max: 1e4, noNaN: true }))
    .map(([least, factor]) => [least, least * factor]);
  fc.assert(
    fc.property(fc.oneof(fc.array(value, { minLength: 1, maxLength: 3 }), near), (values) => {
      const { scale, guide } = scaleOf({ title: '', log: true }, values);
      for (const own of [...values, ...guide.values])
        expect(own >= scale.domain[0] && own <= scale.domain[1]).toBe(true);
      expect(guide.values.length).toBeGreaterThan(1);
      expect(guide.values.length).toBeLessThan(9);
    }),
  );
});

test('among many nodes, the one that is worst still shows', () => {
  const graph = createGraph('geometric', { nodes: 5000 });
  const { layout, worstOf } = networkLayoutOf(graph);
  const shown = worstOf(new Float64Array(5000).fill(1).fill(7, 1234, 1235).fill(Number.NaN, 0, 1000));
  const place = shown.indexOf(7);
  for (const axis of [0, 1])
    expect(Math.abs(layout.positions[2 * place + axis] - graph.positions[2 * 1234 + axis])).toBeLessThan(
      1 / 96,
    );
});

test('a graph with no layout of its own has its neighbours drawn close', () => {
  const grid = createGraph('grid', { nodes: 49 });
  const at = layoutOf({ ...grid, positions: undefined });
  const lengths = [...linksOf(grid)].map(({ from, to }) =>
    Math.hypot(at[2 * from] - at[2 * to], at[2 * from + 1] - at[2 * to + 1]),
  );
  expect(Math.max(...lengths)).toBeLessThan(0.25);
  expect([Math.min(...at), Math.max(...at)]).toEqual([expect.closeTo(0, 9), expect.closeTo(1, 9)]);
});
