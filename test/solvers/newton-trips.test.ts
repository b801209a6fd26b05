// tree under a loss other than squared error.
import fc from 'fast-check';
import { Matrix, solve } from 'ml-matrix';
import { describe, expect, test } from 'vitest';
import { resume } from '../../src/index.js';
import { betasOf, distanceOf, hiddenOutput } from '../support/algebra.js';
import { scratchFolder } from '../support/files.js';
import { noThreads } from '../support/inline-workers.js';
import { train } from '../support/library.js';
import { LOSSES, minimiserOf, thinFile, thinRows } from '../support/linear.js';
import { boundOf, CASES, huberSlope, OPTIONS, softmaxSlope, values, inputs as x } from '../support/losses.js';
import { recordingLogger } from '../support/training.js';

const LOGISTIC = [
  { x, y: CASES.logistic.y },
  { ...OPTIONS, loss: 'logistic', topology: 'star' },
];
const trainLogistic = (own) => train(LOGISTIC[0], { ...LOGISTIC[1], ...own });

/** Twelve classes and 180 units make too many weights for the whole Hessian. */
const classes = [...'abcdefghijkl'];
const labels = values.map(([value]) => classes[Math.max(0, Math.min(11, Math.floor(6 * value + 6)))]);
const MANY_CLASSES = [
  { x, y: labels },
  { ...OPTIONS, loss: 'logistic', hidden: 180, c: 1, reference: false },
];

test("each trip is a step of Newton's method, and its traffic is counted", async () => {
  const run = await trainLogistic({ rounds: 6 });
  const h = hiddenOutput(run.model.architecture, x);
  let beta = Matrix.zeros(5, 1);
  // The third trip finds that the second step lowered the cost.
  for (let step = 0; step < 2; step++) {
    const chances = h
      .mmul(beta)
      .to1DArray()
      .map((output) => 1 / (1 + Math.exp(-output)));
    const slopes = Matrix.columnVector(chances.map((chance, row) => chance - CASES.logistic.y[row]));
    const weighted = h.clone().mulColumnVector(chances.map((chance) => chance * (1 - chance)));
    const hessian = h.transpose().mmul(weighted).add(Matrix.eye(5).div(OPTIONS.c));
    beta = Matrix.sub(beta, solve(hessian, h.transpose().mmul(slopes).add(Matrix.div(beta, OPTIONS.c))));
  }
  expect(distanceOf(run, beta)).toBeLessThan(1e-12);
  const [up, down] = [1 + 5 + 15, 5 + 4];
  expect(run.result).toMatchObject({
    status: 'max-rounds',
    trips: 3,
    gradientEvaluations: 3 * 90,
    rounds: 6,
    traffic: { messages: 3 * 2 * 3, bytes: 3 * 3 * 8 * (up + down) },
    message: expect.stringMatching(/after 3 trips \(6 rounds\).* is at most/),
  });
});

test('a limit that leaves no room for a trip is reported as a limit', async () => {
  const { result } = await trainLogistic({ rounds: 1 });
  expect(result).toMatchObject({
    status: 'max-rounds',
    trips: 0,
    message: expect.stringMatching(/No bound/),
  });
});

test('lost messages cost rounds, and change nothing else', async () => {
  const [sound, lossy] = [await trainLogistic(), await trainLogistic({ linkLoss: 0.4 })];
  expect([lossy.result.trips, lossy.betaOf(3)]).toEqual([sound.result.trips, sound.betaOf(3)]);
  expect(lossy.result.rounds).toBeGreaterThan(sound.result.rounds);
});

test('the bound that progress shows holds after every trip', async () => {
  const seen = [];
  const { result } = await trainLogistic({ onProgress: (progress) => seen.push(progress) });
  expect(seen.map(({ trips }) => trips)).toEqual([...Array(result.trips + 1).keys()]);
  for (const { distance, bound } of seen) expect(distance).toBeLessThan(bound + 1e-14);
  expect(seen.at(-1).bound).toBeLessThan(1e-6);
});

test('whatever the loss, C and network, it ends, and says converged only if that is so', () =>
  fc.assert(
    fc.asyncProperty(
      fc.constantFrom(...Object.values(CASES), {
        y: values,
        loss: () => 'huber:0.01',
        slope: huberSlope(0.01),
      }),
      fc.integer({ min: -4, max: 10 }),
      fc.constantFrom(1, 3, 90),
      fc.constantFrom(1, 7, 30),
      async ({ y, loss, slope }, power, nodes, hidden) => {
        const options = { ...OPTIONS, loss: loss(), c: 10 ** power, nodes, hidden, reference: false };
        const run = await train({ x, y }, { ...options, topology: 'star' });
        expect(run.result.status).toMatch(power <= 5 ? 'converged' : /converged|finished/);
        // The second term is the rounding in this test's own gradient.
        if (run.result.status === 'converged')
          expect(boundOf(run, slope)).toBeLessThan(1e-6 + options.c * 1e-13);
      },
    ),
    { numRuns: 25 },
  ));

test('a C too large for a proof is no convergence', async () => {
  const { result } = await trainLogistic({ c: 1e14, hidden: 2 });
  expect(result).toMatchObject({ status: 'finished', message: expect.stringMatching(/lower --c/) });
  expect(result.trips).toBeLessThan(30);
});

test('it cannot choose C, and says so', async () => {
  const logger = recordingLogger();
  expect((await trainLogistic({ c: 'auto', logger })).result.settings.c).toBe(1);
  expect(logger.lines.info.join()).toMatch(/only .* under squared error/);
});

test('L-BFGS reaches the answer with messages far smaller than the Hessian', async () => {
  const run = await train(...MANY_CLASSES);
  const { status, traffic, data } = run.result;
  expect([status, data.outputs]).toEqual(['converged', 12]);
  expect(boundOf(run, softmaxSlope(labels, classes))).toBeLessThan(1e-6);
  expect(run.result.trips).toBeLessThan(40);
  expect(traffic.bytes / traffic.messages).toBeLessThan((8 * (180 * 12) ** 2) / 2 / 50);
});

describe.each([
  ['squared', 'quantity'],
  ['logistic', 'two'],
])('with 30,000 sparse inputs and the %s loss', (loss, target) => {
  const rows = thinRows(60);
  const spread = rows.map((row) => ({
    ...row,
    x: row.x.flatMap((value) => [...Array(2499).fill(0), value]),
  }));
  const options = { hidden: 0, intercept: false, loss, c: 0.05, nodes: 3, testFraction: 0, reference: true };

  test.each(['tree', 'nids'])('%s needs no L × L matrix to prove that it has converged', async (solver) => {
    const run = await train(thinFile(spread, target), { ...options, solver });
    const { shift, scale } = run.model.architecture.output;
    const t = rows.map((row) => [(row[target] - shift[0]) / scale[0]]);
    const answer = minimiserOf(LOSSES[loss], { h: new Matrix(rows.map((row) => row.x)), t }, options.c);
    const found = [...run.betaOf(0)].filter((_, input) => input % 2500 === 2499);
    const distance = Matrix.columnVector(found).sub(answer).norm() / answer.norm();
    expect(run.result.status).toBe('converged');
    expect(distance).toBeLessThan(solver === 'tree' ? 1e-6 : 20e-6);
    expect(run.result.distance).toBeLessThan(20e-6);
  });
});

describe.each([
  ["Newton's method", LOGISTIC, 2],
  ['L-BFGS', MANY_CLASSES, 19],
])('%s', (_, [data, options], stop) => {
  test('has the same bits when it is interrupted, and resumed on other workers', async () => {
    const [folder, controller] = [scratchFolder(), new AbortController()];
    const onProgress = ({ trips }) => trips === stop && controller.abort();
    const first = await train(data, {
      ...options,
      onProgress,
      signal: controller.signal,
      checkpoint: { folder },
    });
    expect(first.result).toMatchObject({ status: 'interrupted', trips: stop });
    const summaryOf = (run) => [betasOf(run), run.history, run.result.message, run.result.traffic.bytes];
    const whole = summaryOf(await train(data, options));
    expect(summaryOf(await resume(folder, { workers: 3 }))).toEqual(whole);
    expect(summaryOf(await resume(folder, noThreads()))).toEqual(whole);
  });
});
