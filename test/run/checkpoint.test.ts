import { cpSync, existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { describe, expect, test } from 'vitest';
import { writeSafetensors } from '../../src/files/safetensors.js';
import { loadModel, resume } from '../../src/index.js';
import { libsvmFile, sparseRows } from '../support/dfog.js';
import { scratchFile, scratchFolder } from '../support/files.js';
import { noThreads } from '../support/inline-workers.js';
import { train } from '../support/library.js';
import { solverFailingBy, solverWith } from '../support/own-solvers.js';
import { homes } from '../support/tables.js';
import { smoothData, trainRaw } from '../support/training.js';

const ROWS = { target: 'price', nodes: 6, hidden: 9, c: 1, rounds: 150, reference: true };

function expectSame(run, unbroken) {
  expect(run.record.betas).toEqual(unbroken.record.betas);
  expect(run.model.beta).toEqual(unbroken.model.beta);
  expect(run.history).toEqual(unbroken.history);
  const { status, rounds, test, online, parts, events, traffic } = unbroken.result;
  expect(run.result).toMatchObject({ status, rounds, test, online, traffic: { messages: traffic.messages } });
  expect([run.result.parts, run.result.events]).toEqual([parts, events]);
}

/** Stops at every `gap`th report of progress, and goes on, by turns on three workers and with no threads. */
async function runInPieces(data, options, gap) {
  const folder = scratchFolder();
  const hooks = () => {
    const controller = new AbortController();
    let reports = 0;
    return { signal: controller.signal, onProgress: () => ++reports === gap && controller.abort() };
  };
  let run = await train(data, { ...options, ...hooks(), checkpoint: { folder, rounds: 7 } });
  let pieces = 1;
  for (; run.result.status === 'interrupted'; pieces++)
    run = await resume(folder, { ...hooks(), ...(pieces % 3 === 1 ? { workers: 3 } : noThreads()) });
  expect(pieces).toBeGreaterThan(1);
  return run;
}

describe('a run in pieces has the bits of an unbroken one', () => {
  test.each([
    ...['dcelm', 'admm', 'pushsum', 'average', 'subgradient', 'incremental'].map((solver) => ({ solver })),
    ...['dcelm', 'admm', 'pushsum'].map((solver) => ({
      solver,
      linkLoss: 0.3,
      fail: '1@20,4@33',
      join: '1@60',
    })),
    { solver: 'admm', fail: '1@20,4@33' },
    { solver: 'nids', topology: 'ring', fail: '1@20,4@33' },
    { solver: 'pushsum', topology: 'erdos-renyi', degree: 2, redraw: true, tol: 0 },
    { solver: 'dcelm', loss: 'huber', fail: '2@30' },
    { solver: 'admm', loss: 'huber', fail: '2@30' },
    { solver: 'admm', loss: 'huber', linkLoss: 0.3 },
    { solver: 'tree', loss: 'huber:0.1', linkLoss: 0.3, fail: '1@30,4@63', join: '1@100', rounds: 1000 },
  ])('%o', async (options) => {
    const data = { x: homes(120) };
    const run = await runInPieces(data, { ...ROWS, ...options }, 19);
    const unbroken = await train(data, { ...ROWS, ...options });
    expectSame(run, unbroken);
    const bytesOf = ({ record }) => record.costs.map(({ bytes }) => bytes);
    expect(bytesOf(run)).toEqual(bytesOf(unbroken));
  });

  test.each([
    {},
    { penalty: 'l1', regret: true, batch: 3, steps: 3, chebyshev: true },
    { penalty: 'kl', topology: 'erdos-renyi', degree: 3, redraw: true },
  ])('dfog with %o', async (own) => {
    const [file, options] = [
      libsvmFile(sparseRows(400, 12)),
      { solver: 'dfog', reference: true, lambda: 0.01, ...own },
    ];
    expectSame(await runInPieces(file, options, 17), await train(file, options));
  });
});

test('tree does its exchange again', async () => {
  const [folder, data] = [scratchFolder(), { x: homes(120) }];
  const options = { ...ROWS, c: 'auto', fail: '1@30' };
  const controller = new AbortController();
  const hooks = { signal: controller.signal, onProgress: () => controller.abort(), checkpoint: { folder } };
  expect((await train(data, { ...options, ...hooks })).result.status).toBe('interrupted');
  expectSame(await resume(folder), await train(data, options));
});

test('a run that stopped at its limit can be given more rounds', async () => {
  const [folder, data] = [scratchFolder(), { x: homes(120) }];
  await train(data, { ...ROWS, solver: 'dcelm', rounds: 101, checkpoint: { folder } });
  await expect(resume(folder, { rounds: 50 })).rejects.toThrow('has reached round 101');
  expectSame(await resume(folder, { rounds: 150 }), await train(data, { ...ROWS, solver: 'dcelm' }));
});

test('a run goes on after a worker has crashed', async () => {
  const [folder, data] = [scratchFolder(), { x: homes(120) }];
  const mark = join(scratchFolder(), 'crash');
  const loss = scratchFile(
    'loss.mjs',
    `import { existsSync } from 'node:fs';
    export default {
      gradient(y, t) {
        if (existsSync(${JSON.stringify(mark)})) process.exit(1);
        return [y[0] - t[0]];
      },
      hessian: () => [[1]],
    };`,
  );
  const options = { ...ROWS, solver: 'dcelm', loss, rounds: 40, workers: 2 };
  const unbroken = await train(data, options);
  const onProgress = ({ round }) => round >= 25 && writeFileSync(mark, '');
  await expect(train(data, { ...options, onProgress, checkpoint: { folder, rounds: 10 } })).rejects.toThrow(
    /Worker \d.* failed/,
  );
  rmSync(mark);
  expectSame(await resume(folder), unbroken);
});

test('a damaged, mixed or newer checkpoint is refused', async () => {
  const [folder, other] = [scratchFolder(), scratchFolder()];
  await Promise.all(
    [folder, other].map((own, seed) =>
      train({ x: homes(60, seed) }, { ...ROWS, checkpoint: { folder: own } }),
    ),
  );
  const path = join(folder, 'checkpoint.safetensors');
  const bytes = readFileSync(path);
  writeFileSync(path, bytes.with(-9, bytes.at(-9) ^ 1));
  await expect(resume(folder)).rejects.toThrow('does not match its checksum');
  await writeSafetensors(path, {}, { format: 'coppice-checkpoint', format_version: '9' });
  await expect(resume(folder)).rejects.toThrow('Upgrade Coppice');
  cpSync(join(other, 'checkpoint.safetensors'), path);
  await expect(resume(folder)).rejects.toThrow('belongs to another run');
});

test("a folder's checkpoint is replaced only when forced, and never outlives its run", async () => {
  const [folder, data] = [scratchFolder(), { x: homes(60) }];
  const first = await train(data, { ...ROWS, checkpoint: { folder } });
  await expect(train(data, { ...ROWS, checkpoint: { folder } })).rejects.toThrow('already holds a run');
  await first.save(folder);
  expect(existsSync(join(folder, 'checkpoint.safetensors'))).toBe(true);
  await (await train(data, { ...ROWS, seed: 2 })).save(folder, { force: true });
  await expect(resume(folder)).rejects.toThrow('holds no checkpoint');
});

test.each(['checkpoint', 'dfog-checkpoint'])('the %s of format version 1 resumes', async (name) => {
  const sample = fileURLToPath(new URL(`../samples/v1/${name}`, import.meta.url));
  const run = await resume(sample, { rounds: 40, checkpoint: { folder: scratchFolder() } });
  const { beta } = await loadModel(join(sample, 'model-after-40-rounds.safetensors'));
  expect(run.result.rounds).toBe(40);
  expect([...run.model.beta]).toEqual([...beta].map((weight) => expect.closeTo(weight, 10)));
});

describe('the timeout', () => {
  test('names a worker that stops responding', async () => {
    const solver = solverFailingBy('for (;;)');
    await expect(trainRaw(smoothData(60), { solver, workers: 3, timeout: 1, tol: 0 })).rejects.toThrow(
      /Worker \d, with nodes (3–4|4–5|\d, 4|4, \d), has not responded for 1 s/,
    );
  });

  test('is not tripped by a round that is longer, but under way', async () => {
    const solver = solverWith(
      'update(state) { Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 150); return state; }',
    );
    const { result } = await trainRaw(smoothData(60), {
      solver,
      nodes: 30,
      workers: 2,
      timeout: 1.5,
      rounds: 1,
      tol: 0,
    });
    expect(result.roundMicros.max).toBeGreaterThan(2e6);
  });
});
