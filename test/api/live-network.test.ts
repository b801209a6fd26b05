import fc from 'fast-check';
import { Matrix, solve } from 'ml-matrix';
import { describe, expect, onTestFinished, test } from 'vitest';
import { Random } from '../../src/random.js';
import { distanceOf, hiddenOutput } from '../support/algebra.js';
import { openNetwork, train } from '../support/library.js';
import { relativeError } from '../support/matrices.js';
import { csvFile, homes } from '../support/tables.js';
import { threadCount } from '../support/training.js';

const SOLVERS = ['dcelm', 'admm', 'tree'];
const EASY = { hidden: 8, c: 0.1, rounds: 200_000, tol: 1e-9 };

function draw(count, random) {
  return Array.from({ length: count }, () => {
    const [a, b] = [random.uniform(-1, 1), random.uniform(-1, 1)];
    return { a, b, t: Math.sin(2 * a) + b + random.normal() / 10 };
  });
}

/** β* of `rows` under the run's own preprocessing, by ml-matrix. */
function answerFor({ model: { architecture }, result: { settings } }, rows) {
  const { shift, scale } = architecture.output;
  const h = hiddenOutput(architecture, new Matrix(rows.map(({ a, b }) => [a, b])));
  const t = Matrix.columnVector(rows.map((row) => (row.t - shift[0]) / scale[0]));
  return solve(Matrix.eye(h.columns).div(settings.c).add(h.transpose().mmul(h)), h.transpose().mmul(t));
}

async function open(held, options) {
  const network = await openNetwork(
    held.map((x) => ({ x })),
    { target: 't', ...EASY, ...options },
  );
  onTestFinished(() => network.close());
  return network;
}

describe.each(SOLVERS)('%s', (solver) => {
  test('after any additions and removals, the limit is the answer for the rows now present', async () => {
    const step = fc.record({
      node: fc.nat(2),
      kind: fc.constantFrom('add', 'remove', 'empty'),
      count: fc.constantFrom(1, 3, 70),
      rounds: fc.constantFrom(0, 0, 3),
      restart: fc.constantFrom(false, false, true),
    });
    await fc.assert(
      fc.asyncProperty(
        fc.array(step, { minLength: 4, maxLength: 12 }),
        fc.constantFrom(undefined, undefined, 2),
        async (steps, workers) => {
          const random = new Random(1, 'rows');
          const held = [30, 20, 10, 15].map((count) => draw(count, random));
          const network = await open(held, { solver, workers, reference: true });
          for (const { node, kind, count, rounds, restart } of steps) {
            const x =
              kind === 'add'
                ? draw(count, random)
                : held[node].splice(0, kind === 'empty' ? Infinity : count);
            if (kind === 'add') held[node].push(...x);
            if (x.length > 0) await network[kind === 'add' ? 'add' : 'remove'](node, { x }, { restart });
            if (rounds > 0) await network.run({ rounds });
          }
          const run = await network.run();
          expect(run.result).toMatchObject({ status: 'converged', data: { rows: held.flat().length } });
          expect(distanceOf(run, answerFor(run, held.flat()))).toBeLessThan(1e-7);
          expect(run.result.distance).toBeLessThan(1e-7);
          await network.close();
        },
      ),
      { numRuns: 8 },
    );
  });

  test('10,000 updates leave β within 1e-6 of a fresh answer', async () => {
    const random = new Random(2, 'rows');
    const held = [40, 40, 40].map((count) => draw(count, random));
    const network = await open(held, { solver, hidden: 20, c: solver === 'dcelm' ? 1 : 2 ** 10 });
    for (let pair = 0; pair < 5000; pair++) {
      const [node, x] = [random.integer(3), draw(2, random)];
      held[node].push(...x);
      await network.add(node, { x });
      await network.remove(node, { x: held[node].splice(random.integer(30), 2) });
      if (pair % 500 === 0) await network.run({ rounds: 5 });
    }
    const run = await network.run({ tol: 1e-8 });
    expect(distanceOf(run, answerFor(run, held.flat()))).toBeLessThan(1e-6);
  });

  test('a network can lose every row, and gain others', async () => {
    const random = new Random(3, 'rows');
    const held = [draw(20, random), draw(20, random)];
    const network = await open(held, { solver });
    await network.run();
    for (const [node, x] of held.entries()) await network.remove(node, { x });
    expect((await network.run()).model.beta.every((weight) => weight === 0)).toBe(true);
    const x = draw(9, random);
    await network.add(1, { x });
    const run = await network.run();
    expect(distanceOf(run, answerFor(run, x))).toBeLessThan(1e-7);
  });

  test('online, the model is that of the rows in the window', async () => {
    const rows = draw(437, new Random(4, 'rows'));
    for (const window of [undefined, 130, 25]) {
      const run = await train(
        { x: rows },
        { ...EASY, target: 't', solver, nodes: 3, online: true, chunk: 50, window },
      );
      expect(run.result).toMatchObject({
        status: 'finished',
        online: { rows: 437 },
        data: { rows: window ?? 437 },
      });
      expect(distanceOf(run, answerFor(run, rows.slice(-(window ?? 437))))).toBeLessThan(1e-7);
    }
  });
});

test.each(['dcelm', 'admm'])(
  '%s keeps the agreement reached, unless it is told to restart',
  async (solver) => {
    const random = new Random(5, 'rows');
    const [held, x] = [[1, 2, 3, 4, 5].map(() => draw(100, random)), draw(1, random)];
    const [warm, cold] = await Promise.all(
      [false, true].map(async (restart) => {
        const network = await open(held, { solver, tol: 1e-6 });
        await network.run();
        await network.add(0, { x }, { restart });
        return (await network.run()).result.rounds;
      }),
    );
    expect(warm).toBeLessThan(cold);
  },
);

test('a refused change changes nothing', async () => {
  const random = new Random(6, 'rows');
  const held = [draw(20, random), draw(20, random)];
  const network = await open(held, { solver: 'tree' });
  const before = await network.run();
  const [own, other] = [held[0][0], held[1][0]];
  await expect(network.remove(0, { x: [own, { ...own, t: 9 }] })).rejects.toThrow(
    'row 2: no node holds this row',
  );
  await expect(network.remove(0, { x: [own, other] })).rejects.toThrow('is on node 1, not node 0');
  await expect(network.remove(0, { x: [own, own] })).rejects.toThrow('more often than it is held');
  await expect(network.add(2, { x: [own] })).rejects.toThrow('There is no node 2');
  await expect(network.add(0, { x: [{ a: 1, t: 1 }] })).rejects.toThrow('lacks "b"');
  expect((await network.run()).model.beta).toEqual(before.model.beta);
  expect((await network.model(1)).beta).toEqual(before.betaOf(1));
});

test('calls take effect in order, on the same threads, until the network is closed', async () => {
  const network = await openNetwork({ x: homes(60) }, { target: 'town', hidden: 10, nodes: 2, workers: 2 });
  const threads = process.platform === 'linux' && (await threadCount());
  const x = [{ ...homes(1, 9)[0], rooms: null }];
  const [, first, , second] = await Promise.all([
    network.add(0, { x }),
    network.run(),
    network.remove(0, { x }),
    network.run(),
  ]);
  expect([first, second].map(({ result }) => result.data.rows)).toEqual([61, 60]);
  expect(second.result.settings.c).toBe(first.result.settings.c);
  await expect(network.add(0, { x: [{ ...x[0], town: 'York' }] })).rejects.toThrow(
    'the class "York" is not one of',
  );
  if (threads) expect(await threadCount()).toBe(threads);
  await network.close();
  await expect(network.run()).rejects.toThrow('closed');
});

test('online, each chunk is scored by the model of the chunks before it', async () => {
  const rows = draw(300, new Random(7, 'rows'));
  const run = await train(csvFile(rows), { ...EASY, target: 't', online: true, chunk: 100, reference: true });
  const { architecture } = run.model;
  let squares = 0;
  for (const top of [0, 100, 200]) {
    const chunk = rows.slice(top, top + 100);
    const beta = top > 0 ? answerFor(run, rows.slice(0, top)) : Matrix.zeros(8, 1);
    const outputs = hiddenOutput(architecture, new Matrix(chunk.map(({ a, b }) => [a, b]))).mmul(beta);
    const { shift, scale } = architecture.output;
    for (const [i, { t }] of chunk.entries()) squares += (outputs.get(i, 0) * scale[0] + shift[0] - t) ** 2;
  }
  expect(run.result.online.rmse).toBeCloseTo(Math.sqrt(squares / 300), 9);
  expect(run.history.map((seen) => seen.rows)).toEqual([100, 200, 300]);
  expect(relativeError(Matrix.columnVector([...run.model.beta]), answerFor(run, rows))).toBeLessThan(1e-9);
});
