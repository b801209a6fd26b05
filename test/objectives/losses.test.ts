import { Matrix } from 'ml-matrix';
import { describe, expect, test } from 'vitest';
import { huber } from '../../src/objectives/huber.js';
import { logistic, softmax } from '../../src/objectives/logistic.js';
import { probeCurvature } from '../../src/objectives/probe-curvature.js';
import { betasOf, distanceOf, hiddenOutput } from '../support/algebra.js';
import { expectRefusal } from '../support/command.js';
import { scratchFile } from '../support/files.js';
import { train } from '../support/library.js';
import {
  CASES,
  centralNewton,
  gradientOf,
  logCosh,
  OPTIONS,
  values,
  inputs as x,
} from '../support/losses.js';

describe.each(Object.entries(CASES))('%s', (_name, { y, loss, slope }) => {
  let answer: Matrix;

  test.each([
    { solver: 'tree', workers: 2 },
    { solver: 'dcelm' },
    { solver: 'admm', partition: 'sorted' },
    { solver: 'admm', linkLoss: 0.3 },
  ])('the nodes, and the reference, reach what centralised Newton does under %o', async (own) => {
    const run = await train({ x, y }, { ...OPTIONS, loss: loss(), tol: 1e-9, ...own });
    answer ??= centralNewton(run, slope);
    expect(run.result.status).toBe('converged');
    expect(distanceOf(run, answer)).toBeLessThan(20e-9);
    expect(run.result.distance).toBeLessThan(20e-9);
  });

  test("under dcelm, the nodes' gradients sum to zero in every round", async () => {
    for (let rounds = 0; rounds <= 6; rounds++) {
      const options = { ...OPTIONS, solver: 'dcelm', loss: loss(), rounds, tol: 0, linkLoss: 0.2 };
      const run = await train({ x, y }, options);
      const gradients = betasOf(run).map((beta, node) =>
        gradientOf(run, slope, beta, 1 / (4 * OPTIONS.c), (row) => run.owner[row] === node),
      );
      expect(gradients.reduce((sum, own) => Matrix.add(sum, own)).norm()).toBeLessThan(1e-9);
      if (rounds > 1) expect(gradients[0].norm()).toBeGreaterThan(1e-3);
    }
  });
});

test.each(['dcelm', 'admm', 'tree'])(
  'under %s, the survivors of a fault reach the answer for their rows',
  async (solver) => {
    const { y, slope } = CASES.logistic;
    const run = await train({ x, y }, { ...OPTIONS, solver, loss: 'logistic', tol: 1e-9, fail: '3@10' });
    const answer = centralNewton(run, slope, (row) => run.owner[row] < 3);
    expect(Matrix.sub(betasOf(run)[0], answer).norm()).toBeLessThan(1e-7);
    const [[output], [no, yes]] = [run.model.outputs(x)[0], run.model.probabilities(x)[0]];
    expect(Math.log(yes / no)).toBeCloseTo(output, 12);
  },
);

test.each([
  [{}, 'tree'],
  [{ gamma: 0.3 }, 'dcelm'],
  [{ topology: 'erdos-renyi', degree: 2, redraw: true }, 'dcelm'],
])('with %o, another loss defaults to %s', async (own, solver) => {
  const { result } = await train({ x, y: values }, { ...OPTIONS, loss: 'huber', rounds: 8, ...own });
  expect(result.settings.solver).toBe(solver);
});

describe("a user's loss", () => {
  const QUARTIC = `gradient: ([y], [t]) => [(y - t) ** 3 + y - t], hessian: ([y], [t]) => [[3 * (y - t) ** 2 + 1]],`;
  const quartic = (more = '') => scratchFile('loss.mjs', `export default {${QUARTIC}${more}};`);
  const data = { x, y: values.map(([first]) => first) };

  test.each([
    ['logistic', logistic, 1, true, 1 / 4],
    ['softmax', softmax, 3, true, 1 / 2],
    ['huber', huber(0.01), 2, false, 1],
  ])('would have its curvature found, were it %s', (_, loss, outputs, isForClasses, curvature) => {
    expect(probeCurvature(loss.hessian, outputs, isForClasses)).toBeCloseTo(curvature, 2);
  });

  test('whose Hessian has no bound works under tree, and under admm once it names one', async () => {
    const tree = await train(data, { ...OPTIONS, loss: quartic() });
    expect(tree.result.status).toBe('converged');
    await expect(train(data, { ...OPTIONS, loss: quartic(), solver: 'admm' })).rejects.toThrow(
      /needs a bound on the Hessian of .*loss\.mjs.* as in curvature: 10/,
    );
    const admm = await train(data, { ...OPTIONS, loss: quartic('curvature: 10'), solver: 'admm' });
    expect(distanceOf(admm, betasOf(tree)[0])).toBeLessThan(21e-6);
  });

  test('has a cost only if it gives its value', async () => {
    const without = await train(data, { ...OPTIONS, loss: quartic() });
    expect([without.result.cost, without.result.costGap]).toEqual([undefined, undefined]);
    expect(without.result.gradientNorm).toBeLessThan(1e-5);

    const value = (gap) => gap ** 4 / 4 + gap ** 2 / 2;
    const run = await train(data, { ...OPTIONS, loss: quartic(`value: ([y], [t]) => (${value})(y - t)`) });
    const [[beta], { shift, scale }] = [betasOf(run), run.model.architecture.output];
    const outputs = hiddenOutput(run.model.architecture, x).mmul(beta).to1DArray();
    const summed = outputs.reduce((sum, y, row) => sum + value(y - (data.y[row] - shift[0]) / scale[0]), 0);
    expect(run.result.cost).toBeCloseTo(summed + beta.norm() ** 2 / (2 * OPTIONS.c), 9);
  });

  test.each([
    ['curvature: -1', /curvature in .*loss\.mjs must be a number above 0/],
    ["curvature: '1'", /curvature in .*loss\.mjs must be a number above 0/],
    ['hessian: () => [[-1, 0], [0, 1]]', /A loss of your own must be convex/],
    ['value: () => [1]', /loss\.mjs: value failed: it must return a number/],
    ['hessian: () => [1, 1]', /loss\.mjs: hessian failed: it must return an array of 2 arrays/],
  ])('with %s is reported with its place', (field, message) =>
    expect(train({ x, y: values }, { ...OPTIONS, reference: false, loss: logCosh(field) })).rejects.toThrow(
      message,
    ),
  );
});

test.each([
  ['--loss logistic', /is for classes/],
  ['--loss huber --solver pushsum', /pushsum cannot take another --loss.* use --solver dcelm, admm, tree/],
  ['--loss huber:0', /neither a file nor one of/],
  ['--loss hinge', /neither a file nor one of/],
])('refuses %s', (flags, cause) => expectRefusal(`run sinc ${flags}`, cause));
