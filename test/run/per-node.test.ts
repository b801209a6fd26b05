import { Matrix, solve } from 'ml-matrix';
import { describe, expect, test } from 'vitest';
import { host, resume } from '../../src/index.js';
import { Random } from '../../src/random.js';
import { pageFiles } from '../../src/report/page.js';
import { siteSections } from '../../src/report/run/sites.js';
import { hiddenOutput } from '../support/algebra.js';
import { scratchFolder } from '../support/files.js';
import { heldOut, siteRows } from '../support/held-out.js';
import { noThreads } from '../support/inline-workers.js';
import { train } from '../support/library.js';
import { lacksNats, startServer } from '../support/nats.js';
import { labelledRows, optimumOf } from '../support/optimum.js';
import { csvFile } from '../support/tables.js';
import { recordingLogger } from '../support/training.js';

const OPTIONS = { target: 'y', hidden: 12, c: 20, testFraction: 0.4 };
const tables = siteRows([150, 8, 90]);
const sites = tables.map((x) => ({ x }));

/** Accuracy and AUC, straight from their definitions. */
function scoresBy(run, beta, rows) {
  const x = new Matrix(rows.map(({ a, b, c, d, e }) => [a, b, c, d, e]));
  const outputs = hiddenOutput(run.model.architecture, x).mmul(beta).to1DArray();
  const [yes, no] = ['yes', 'no'].map((label) => outputs.filter((_, i) => rows[i].y === label));
  const wins = yes.flatMap((one) => no.filter((other) => one > other)).length;
  const right = yes.filter((y) => y > 0).length + no.filter((y) => y <= 0).length;
  const pairs = yes.length * no.length;
  return { accuracy: right / rows.length, ...(pairs > 0 && { auc: expect.closeTo(wins / pairs, 12) }) };
}

function expectedAt(run, node, own = heldOut(tables[node], node, 0.4)) {
  return {
    node,
    rows: own.train.length,
    testRows: own.test.length,
    shared: scoresBy(run, Matrix.columnVector([...run.model.beta]), own.test),
    alone: scoresBy(run, optimumOf(run, own.train), own.test),
  };
}

test.each([{}, { loss: 'logistic' }, { solver: 'admm', workers: 2 }, { c: 'auto' }])(
  "each site has the shared model's scores, and those of its own optimum: %o",
  async (more) => {
    const run = await train(sites, { ...OPTIONS, ...more });
    expect(run.result.test.perNode).toMatchObject([0, 1, 2].map((node) => expectedAt(run, node)));
  },
);

test('several quantities are scored in their own units', async () => {
  const options = { ...OPTIONS, target: ['d', 'e'], ignore: ['y'] };
  const scaled = tables.map((rows) => rows.map((row) => ({ ...row, d: 100 * row.a + row.d, e: 50 + row.e })));
  const run = await train(
    scaled.map((x) => ({ x })),
    options,
  );
  const { shift, scale } = run.model.architecture.output;
  const own = heldOut(scaled[2], 2, 0.4);
  const [[h, t], [testH, testT]] = [own.train, own.test].map((rows) => [
    hiddenOutput(run.model.architecture, new Matrix(rows.map(({ a, b, c }) => [a, b, c]))),
    new Matrix(rows.map(({ d, e }) => [d, e])).subRowVector([...shift]).divRowVector([...scale]),
  ]);
  const beta = solve(Matrix.eye(12).div(20).add(h.transpose().mmul(h)), h.transpose().mmul(t));
  const errors = testH
    .mmul(beta)
    .sub(testT)
    .mulRowVector([...scale]);
  expect(run.result.test.perNode[2].alone.rmse).toBeCloseTo(errors.norm() / Math.sqrt(errors.size), 8);
});

test('a failed node is left out, and one that is cut off is still scored', async () => {
  const run = await train(sites, { ...OPTIONS, solver: 'admm', topology: 'line', fail: '1@0' });
  expect(run.result.test.perNode).toMatchObject([0, 2].map((node) => expectedAt(run, node)));
});

test.each([{}, { passRows: 17 }])("a column's values own their test rows: %o", async (more) => {
  const rows = labelledRows(300, new Random(2, 'towns')).map((row, i) => ({
    ...row,
    town: ['York', '<b>Ely', 'Hull'][i % 3],
  }));
  const run = await train(csvFile(rows), { ...OPTIONS, ...more, partition: 'column:town' });
  const all = heldOut(rows, 0, 0.4);
  const expected = ['<b>Ely', 'Hull', 'York'].map((name, node) => {
    const [train, test] = [all.train, all.test].map((some) => some.filter(({ town }) => town === name));
    return { name, ...expectedAt(run, node, { train, test }) };
  });
  expect(run.result.test.perNode).toMatchObject(expected);
  const page = (await pageFiles({ title: '', sections: siteSections(run.result) }))['report.html'];
  expect(page).toContain('0: &#60;b&#62;Ely');
  expect(page).toContain(`<td>${expected[2].alone.accuracy.toFixed(4)}</td>`);
});

test('a resumed run has the same scores', async () => {
  const folder = scratchFolder();
  const options = { ...OPTIONS, solver: 'admm', tol: 0 };
  await train(sites, { ...options, rounds: 5, checkpoint: { folder } });
  const run = await resume(folder, { ...noThreads(), rounds: 30 });
  expect(run.result.test.perNode).toMatchObject([0, 1, 2].map((node) => expectedAt(run, node)));
});

test('rows that are no site’s give none, and so does --no-per-node', async () => {
  const logger = recordingLogger();
  const runs = [
    await train(sites[0], { ...OPTIONS, perNode: true, logger }),
    await train(sites, { ...OPTIONS, testFraction: 0, test: sites[0] }),
    await train(sites, { ...OPTIONS, perNode: false }),
  ];
  expect(runs.map(({ result }) => result.test.perNode)).toEqual([undefined, undefined, undefined]);
  expect(logger.lines.warn.join()).toContain('no test row belongs to a node');
});

test('many sites, or much work, wait to be asked for', async () => {
  const many = siteRows(new Array(101).fill(5)).map((x) => ({ x }));
  expect((await train(many, OPTIONS)).result.test.perNode).toBeUndefined();
  expect((await train(many, { ...OPTIONS, perNode: true })).result.test.perNode).toHaveLength(101);

  const logger = recordingLogger();
  const wide = { hidden: 3000, loss: 'logistic', solver: 'dgd', rounds: 1, logger };
  const [first] = (await train(sites, { ...OPTIONS, ...wide })).result.test.perNode;
  expect(first).toMatchObject({ shared: { accuracy: expect.any(Number) }, alone: undefined });
  expect(logger.lines.info.join()).toContain('add --per-node');
});

describe.skipIf(lacksNats)('on hosts', () => {
  test('each lists its own nodes', async () => {
    const server = await startServer();
    const runs = await Promise.all(
      [sites.slice(0, 2), sites.slice(2)].map((own, index) =>
        host(own, { ...OPTIONS, nats: server.url, name: 'run', index, of: 2, workers: 1 }),
      ),
    );
    expect(runs.map(({ result }) => result.test.perNode)).toMatchObject([
      [expectedAt(runs[0], 0), expectedAt(runs[0], 1)],
      [expectedAt(runs[1], 2)],
    ]);
  });
});
