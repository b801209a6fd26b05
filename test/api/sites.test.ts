import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { runPlan } from '../../src/api/train.js';
import { planUpdate } from '../../src/api/update.js';
import { readCheckpoint } from '../../src/formats/checkpoint-file.js';
import { graphFromLinks, resumeNetwork } from '../../src/index.js';
import { expectRefusal, resultOf } from '../support/command.js';
import { contentsOf, scratchFile, scratchFolder } from '../support/files.js';
import { heldOut, siteRows } from '../support/held-out.js';
import { noThreads } from '../support/inline-workers.js';
import { openNetwork, train } from '../support/library.js';
import { missOf, optimumOf } from '../support/optimum.js';
import { csvFile, homes } from '../support/tables.js';
import { recordingLogger } from '../support/training.js';

const OPTIONS = { target: 'y', hidden: 6, c: 0.5, testFraction: 0.2, tol: 1e-8, rounds: 100_000 };
const tables = siteRows([40, 30, 20, 35, 25, 45]);
const firstFour = tables.slice(0, 4).map((x) => ({ x }));

async function saved(options = {}, data = firstFour) {
  const folder = scratchFolder();
  await train(data, { ...OPTIONS, ...options, checkpoint: { folder } });
  return folder;
}

async function update(from, options, logger) {
  const folder = scratchFolder();
  const hooks = { startWorkers: noThreads().startWorkers, checkpoint: { folder }, logger };
  return Object.assign(await runPlan(await planUpdate(from, options, hooks), hooks), { folder });
}

/** Node i holds table i. One that has `failed` still has its test rows. */
function expectOptimumOf(run, nodes, failed = []) {
  const splits = nodes.map((node) => heldOut(tables[node], node));
  const answer = optimumOf(
    run,
    splits.flatMap(({ train }) => train),
  );
  expect(run.result.status).toBe('converged');
  for (const node of nodes) expect(missOf(run, node, answer)).toBeLessThan(1e-6);
  expect(run.result.test.perNode).toMatchObject(
    splits.map(({ train, test }, i) => ({ node: nodes[i], rows: train.length, testRows: test.length })),
  );
  const tests = [...nodes, ...failed].flatMap((node) => heldOut(tables[node], node).test);
  expect(run.result.data.testRows).toBe(tests.length);
}

/** The rows of which some file has a value, as bytes or as text. */
function rowsIn(folder, rows, column = 'a') {
  const all = Object.values(contentsOf(folder)).join();
  const formsOf = (value) => [Buffer.from(Float64Array.of(value).buffer).toString('latin1'), String(value)];
  return rows.filter((row) => formsOf(row[column]).some((form) => all.includes(form)));
}

describe('an update', () => {
  test.each([
    {},
    { loss: 'logistic' },
    { solver: 'admm', topology: 'line' },
    { solver: 'dcelm', topology: 'star' },
    { solver: 'dcelm', topology: 'erdos-renyi', redraw: true },
    { solver: 'extra', topology: 'complete' },
    { solver: 'pushsum', topology: 'exponential' },
  ])('reaches the optimum of the sites present: %o', async (options) => {
    let run = { folder: await saved(options) };
    for (const [change, nodes] of [
      [{ addNode: csvFile(tables[4]) }, [0, 1, 2, 3, 4]],
      [{ dropNode: 0 }, [1, 2, 3, 4]],
      [{ dropNode: 2 }, [1, 3, 4]],
      [{ dropNode: 3, addNode: csvFile(tables[5]) }, [1, 4, 5]],
    ]) {
      run = await update(run.folder, change);
      expectOptimumOf(run, nodes);
    }
  });

  test("leaves none of a dropped site's rows in any file, nor those that it removed before", async () => {
    // With one input and a quantity, the report has the test rows' values too.
    const sites = tables.slice(0, 3).map((rows) => rows.map(({ a, b }) => ({ a, b })));
    const [first, last] = [scratchFolder(), scratchFolder()];
    const files = sites.map((rows) => csvFile(rows));
    await resultOf(
      `train ${files.join(' ')} --target b --hidden 6 --solver admm --checkpoint --out ${first}`,
    );
    const withdrawn = heldOut(sites[1], 1).train.slice(0, 5);
    const { folder } = await update(first, { remove: csvFile(withdrawn) });
    expect(rowsIn(folder, sites[1])).toEqual(sites[1]);
    const { settings } = await resultOf(`update ${folder} --drop-node 1 --out ${last}`);
    for (const column of ['a', 'b'])
      expect(rowsIn(last, sites.flat(), column)).toEqual([...sites[0], ...sites[2]]);
    expect(settings.files).toEqual([files[0], files[2]]);
    expect((await readCheckpoint(last)).data.training.earlier).toBeUndefined();
    expect(readFileSync(join(last, 'report.html'), 'utf8')).toContain('--drop-node 1');
    await expectRefusal(`update ${last} --drop-node 1 --out ${scratchFolder()}`, /Node 1 has been dropped/);
  });

  test('needs new links where those of an edge list no longer serve', async () => {
    const list = (text) => scratchFile('links.txt', text);
    const folder = await saved({ solver: 'admm', topology: list('0 1\n1 2\n2 3\n') });
    const addNode = csvFile(tables[4]);
    await expect(update(folder, { dropNode: 1 })).rejects.toThrow('would leave node 0 cut off');
    await expect(update(folder, { addNode })).rejects.toThrow('has no link to the new node 4');
    await expect(update(folder, { dropNode: 1, topology: list('0 1\n1 2\n1 3\n2 3\n') })).rejects.toThrow(
      'reaches node 0 only through nodes that have left',
    );
    expectOptimumOf(await update(folder, { dropNode: 3 }), [0, 1, 2]);
    expectOptimumOf(await update(folder, { dropNode: 1, topology: 'ring' }), [0, 2, 3]);
    const topology = list('0 1\n1 2\n2 3\n4 0\n4 2\n');
    expectOptimumOf(await update(folder, { dropNode: 1, addNode, topology }), [0, 2, 3, 4]);
  });

  test.each(['dcelm', 'tracking'])('%s stays stable on links that need a smaller step', async (solver) => {
    const folder = await saved({ solver, topology: solver === 'dcelm' ? 'line' : 'complete' });
    const logger = recordingLogger();
    const topology = solver === 'dcelm' ? 'complete' : 'line';
    expectOptimumOf(await update(folder, { addNode: csvFile(tables[4]), topology }, logger), [0, 1, 2, 3, 4]);
    expect(logger.lines.info.join()).toContain('to stay stable');
  });

  test('drops the last node only for another, and a failed node too', async () => {
    const lone = await saved({ nodes: 1 }, firstFour[0]);
    await expect(update(lone, { dropNode: 0 })).rejects.toThrow('Node 0 is the last');
    await expect(update(lone, { dropNode: 1 })).rejects.toThrow('There is no node 1');
    expectOptimumOf(await update(lone, { dropNode: 0, addNode: csvFile(tables[1]) }), [1]);
    const run = await update(await saved({ fail: '2@0' }), { dropNode: 2 });
    expectOptimumOf(run, [0, 1, 3]);
    expect(rowsIn(run.folder, tables[2])).toEqual([]);
  });

  test("refuses a new site's new class, and takes its new category as a gap", async () => {
    const addNode = csvFile([...tables[4], { ...tables[5][0], y: 'maybe' }]);
    await expect(update(await saved(), { addNode })).rejects.toThrow(
      /line 27: the class .maybe. is not one of/,
    );
    const folder = await saved({ target: 'price' }, [{ x: homes(40) }, { x: homes(30, 2) }]);
    const logger = recordingLogger();
    const [novel, gaps] = ['Bath', ''].map((town) => csvFile(homes(20, 3).map((row) => ({ ...row, town }))));
    const runs = [await update(folder, { addNode: novel }, logger), await update(folder, { addNode: gaps })];
    expect(runs[0].model.beta).toEqual(runs[1].model.beta);
    expect(logger.lines.info.join()).toMatch(/the model does not know .Bath/);
  });

  test('drops all the held-out rows if the checkpoint does not say whose they are', async () => {
    const folder = scratchFolder();
    const run = await runPlan(
      await planUpdate(await saved(), { add: csvFile(tables[4]), node: 0 }, {}).then(async (plan) => {
        const data = await plan.data();
        return { ...plan, data: async () => ({ ...data, sites: undefined }) };
      }),
      { startWorkers: noThreads().startWorkers, checkpoint: { folder } },
    );
    expect(run.result.data.testRows).toBe(25);
    const logger = recordingLogger();
    const dropped = await update(folder, { dropNode: 1 }, logger);
    expect(rowsIn(dropped.folder, tables[1])).toEqual([]);
    expect(logger.lines.warn.join()).toContain('25 test rows');
  });

  test('drops a node of the first release', async () => {
    const from = 'test/samples/v1/more-checkpoints/tree-with-auto-c';
    const { shards } = (await readCheckpoint(from)).data.training;
    const { result } = await update(from, { dropNode: 0, reference: true, workers: 1 });
    expect(result.data.rows).toBe(shards.rows.length - shards.offsets[1]);
    expect(result.distance).toBeLessThan(1e-6);
  });

  test.each([{}, { node: 1 }, { restart: true }])("removes a site's whole file: %o", async (more) => {
    const run = await update(await saved({ solver: 'admm' }), { remove: csvFile(tables[1]), ...more });
    expectOptimumOf(run, [0, 2, 3]);
    expect(rowsIn(run.folder, tables[1])).toEqual(more.restart ? [] : heldOut(tables[1], 1).train);
  });

  test('under tree, no removed row is kept', async () => {
    const run = await update(await saved({ loss: 'logistic' }), { remove: csvFile(tables[1]) });
    expectOptimumOf(run, [0, 2, 3]);
    expect(rowsIn(run.folder, tables[1])).toEqual([]);
  });

  test("a whole file leaves another site's equal rows alone, and may have a class that only the test had", async () => {
    const [twin, odd] = heldOut(tables[1], 1).test;
    const own = tables[1].map((row) => (row === odd ? { ...row, y: 'maybe' } : row));
    const other = tables[0].map((row) => (row === heldOut(tables[0], 0).train[5] ? twin : row));
    const folder = await saved({}, [{ x: other }, { x: own }]);
    const run = await update(folder, { remove: csvFile(own) });
    expect(missOf(run, 0, optimumOf(run, heldOut(other, 0).train))).toBeLessThan(1e-6);
    await expect(update(folder, { remove: csvFile([odd]) })).rejects.toThrow('no node holds this row');
    await expect(update(folder, { remove: csvFile(own), node: 0 })).rejects.toThrow(
      'is on node 1, not node 0',
    );
  });
});

describe('a live network', () => {
  async function open(options) {
    const network = await openNetwork(firstFour, { ...OPTIONS, ...options });
    onTestFinished(() => network.close());
    return network;
  }

  test.each([{ c: 'auto' }, { solver: 'admm', workers: 2 }, { solver: 'dcelm', topology: 'star' }])(
    'reaches the optimum of the sites present: %o',
    async (options) => {
      const network = await open(options);
      await network.run();
      expect(await network.addNode({ x: tables[4] })).toBe(4);
      expectOptimumOf(await network.run(), [0, 1, 2, 3, 4]);
      await network.add(0, { x: tables[5] });
      await network.add(1, { x: tables[5] });
      await network.dropNode(0);
      await network.remove(1, { x: tables[5] });
      expectOptimumOf(await network.run(), [1, 2, 3, 4]);
      await network.remove(2, { x: tables[2] });
      expectOptimumOf(await network.run(), [1, 3, 4]);
      await expect(network.add(0, { x: tables[0] })).rejects.toThrow('Node 0 has been dropped');
    },
  );

  test('keeps its faults to come, except those of a dropped node', async () => {
    const network = await open({
      solver: 'admm',
      topology: 'complete',
      fail: '1@5,2@5,3@30',
      join: '1@20,2@20',
    });
    await network.run({ rounds: 10 });
    await network.dropNode(1);
    const run = await network.run();
    expectOptimumOf(run, [0, 2], [3]);
    expect(run.result.events.slice(1)).toEqual([
      { round: 10, failed: [], joined: [2] },
      { round: 20, failed: [3], joined: [] },
    ]);
  });

  test('is as it was after a refusal', async () => {
    const links = [1, 2, 3].map((to) => ({ from: 0, to, weight: 1 }));
    const network = await open({ solver: 'admm', topology: graphFromLinks(4, links) });
    await expect(network.dropNode(0)).rejects.toThrow('cut off');
    await expect(network.addNode({ x: tables[4] })).rejects.toThrow('no link to the new node');
    expectOptimumOf(await network.run(), [0, 1, 2, 3]);
  });

  test("takes a dropped site's rows out of its checkpoint at once, and goes on from there", async () => {
    const [folder, copy] = [scratchFolder(), scratchFolder()];
    const network = await open({ solver: 'admm', checkpoint: { folder } });
    await network.run();
    expect(rowsIn(folder, tables[1])).toEqual(tables[1]);
    await network.dropNode(1);
    expect(rowsIn(folder, tables[1])).toEqual([]);
    await network.addNode({ x: tables[4] });
    cpSync(folder, copy, { recursive: true, filter: (path) => !path.endsWith('.lock') });
    await network.close();
    for (const from of [folder, copy]) {
      const resumed = await resumeNetwork(from, noThreads());
      expectOptimumOf(await resumed.run().finally(() => resumed.close()), [0, 2, 3, 4]);
    }
  });
});
