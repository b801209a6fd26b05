import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Matrix } from 'ml-matrix';
import { expect, test } from 'vitest';
import { InputError } from '../../src/errors.js';
import { commandFor } from '../../src/report/run/repeat-command.js';
import { betasOf } from '../support/algebra.js';
import { coppice, resultOf } from '../support/command.js';
import { scratchFile, scratchFolder } from '../support/files.js';
import { costsOf, matricesOf } from '../support/gradient-replay.js';
import { train } from '../support/library.js';
import { relativeError } from '../support/matrices.js';
import { solverWith } from '../support/own-solvers.js';
import { smoothData, trainRaw } from '../support/training.js';

const EXAMPLE = fileURLToPath(new URL('../../docs/examples/extra.js', import.meta.url));
const data = smoothData(60, 3, 2);
const methodWith =
  (round, rest = '') =>
  () =>
    scratchFile(
      'method.mjs',
      `export default { step: 0.5, ${rest}
      round: ({ x, y }, { combine, mix, push, gradient, map, divide, one, step }) => (${round}) };`,
    );

test('the example is EXTRA, on threads too', async () => {
  const options = { step: '0.5/S', rounds: 50 };
  const builtIn = await trainRaw(data, { ...options, solver: 'extra' });
  expect(betasOf(await trainRaw(data, { ...options, solver: EXAMPLE, workers: 2 }))).toEqual(
    betasOf(builtIn),
  );
  const other = await trainRaw(data, { ...options, solver: EXAMPLE, param: { weight: 0.25 } });
  expect(betasOf(other)).not.toEqual(betasOf(builtIn));
});

test('weights may shrink, entries may be mapped, and variables may change places', async () => {
  const solver = methodWith(
    '{ x: combine([1, mix(y)], [2, x], [-2, x], [(k) => -step / k, map((g, x) => Math.cos(g) + x, gradient(x), x)]), y: x }',
    'stalls: true, start: (x) => ({ x, y: x }),',
  );
  const run = await trainRaw(data, { solver: solver(), rounds: 5, hidden: 5, step: 0.1 });
  const [{ W }, { gradient }] = [matricesOf(run.graph), costsOf(run, data)];
  let [x, y] = [Matrix.zeros(6, 10), Matrix.zeros(6, 10)];
  for (let k = 1; k <= 5; k++)
    [x, y] = [
      W.mmul(y).sub(
        gradient(x)
          .cos()
          .add(x)
          .mul(0.1 / k),
      ),
      x,
    ];
  expect(relativeError(new Matrix(betasOf(run).map((beta) => beta.to1DArray())), x)).toBeLessThan(1e-12);
  // The padding between outputs would show here, if it were mapped too.
  const mean = Matrix.rowVector(x.mean('column'));
  const spread = Math.max(...x.to2DArray().map((row) => Matrix.rowVector(row).sub(mean).norm()));
  expect(run.result.disagreement).toBeCloseTo(spread / mean.norm(), 10);
});

test('a solver that describes one node has parameters too', async () => {
  const solver = solverWith(
    'parameters: { level: 2 }, estimate: ({ beta, node }) => beta.clone().fill(node.parameters.level)',
  );
  const levelWith = async (param) => betasOf(await trainRaw(data, { solver, rounds: 1, param }))[0].get(0, 0);
  expect([await levelWith(), await levelWith({ level: -3 })]).toEqual([2, -3]);
});

test('parameters and the step are recorded, and repeat the run', async () => {
  const out = join(scratchFolder(), 'run');
  const first = await resultOf(
    `run sinc --hidden 5 --rounds 20 --solver ${EXAMPLE} --param weight=1 --param weight=2^-2 --out ${out}`,
  );
  expect(first.settings).toMatchObject({ step: '0.5/S', param: { weight: 0.25 } });
  expect(commandFor(first.settings)).toContain('--param weight=0.25 --step 0.5/S');
  expect((await resultOf(`run --config ${join(out, 'result.json')}`)).distance).toBe(first.distance);
});

test('a slip in the equations is reported with its line', async () => {
  const { stderr } = await coppice(`train absent.csv --solver ${methodWith('{ x: mix(y) }')()}`);
  expect(stderr).toMatch(/method.mjs:2: mix was given something that is not a vector/);
});

test('--param also sets a parameter that has a flag', async () => {
  const { result } = await trainRaw(data, { solver: 'dcelm', rounds: 1, param: { gamma: 0.125 } });
  expect(result.settings).toMatchObject({ gamma: 0.125, param: undefined });
});

test.each([
  [
    { solver: EXAMPLE, param: 'wieght=1' },
    /--param "wieght" is not a parameter of .*extra.js\. It has weight\./,
  ],
  [{ solver: EXAMPLE, param: 'weight=0' }, /--param weight=0 is not a number above 0 and of at most 1\./],
  [{ solver: 'extra', param: 'step=1' }, /Use --step\./],
  [{ solver: 'tree', param: 'constructor=1' }, /not a parameter of tree\. It has none\./],
  [{ solver: 'apapc', param: 'mu' }, /--param "mu" is not a name and a number/],
  [{ param: 'mu=1' }, /--param needs the --solver/],
  [{ solver: 'extra', step: '0/S' }, /--step "0\/S" is not a number above 0, a multiple of 1\/S/],
  [
    { solver: 'extra', localSteps: 2 },
    /extra cannot take --local-steps, since .* --solver dgd, diffusion, nids/,
  ],
  [
    { solver: methodWith('{ x: mix(mix(x)) }') },
    /method.mjs: mix cannot send what depends on this round's messages/,
  ],
  [{ solver: methodWith('{ x: mix(x) - step }') }, /method.mjs: a vector is not a number/],
  [
    { solver: methodWith('{ x: combine([1, mix(x)], [1, y]) }') },
    /method.mjs: combine was given something that/,
  ],
  [{ solver: methodWith('{ x: combine(1, mix(x)) }') }, /combine takes pairs/],
  [{ solver: methodWith('{ x: combine([1, mix(x)], [1, one]) }') }, /a number where it needs a vector/],
  [{ solver: methodWith('{ x: divide(mix(x), x) }') }, /divide takes a number at each node/],
  [{ solver: methodWith('{ x: mix(x), z: x }') }, /round returns "z", which start does not/],
  [{ solver: methodWith('{ x: gradient(x) }') }, /must return variables that depend on mix/],
  [{ solver: methodWith('{ x: mix(x) }', 'start: (x) => ({ y: x }),') }, /estimate of β as x/],
  [{ solver: methodWith('{ x: mix(x) }', 'step: "long",') }, /needs a step/],
  [{ solver: methodWith('{ x: mix(x) }', 'parameters: { a: "1" },') }, /"a" needs a number as its default/],
])('%j is refused before any data is read', async (options, message) => {
  const solver = typeof options.solver === 'function' ? options.solver() : options.solver;
  const error = await train('absent.csv', { ...options, solver }).catch((error) => error);
  expect(error).toBeInstanceOf(InputError);
  expect(error.message).toMatch(message);
});
