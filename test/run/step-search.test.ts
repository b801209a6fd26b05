import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { resume } from '../../src/index.js';
import { searchStep } from '../../src/run/step-search.js';
import { coppice, resultOf } from '../support/command.js';
import { scratchFolder } from '../support/files.js';
import { noThreads } from '../support/inline-workers.js';
import { openNetwork, runExperiment, train } from '../support/library.js';
import { homes } from '../support/tables.js';

describe('on made-up trials, the search', () => {
  const rung = fc.integer({ min: -50, max: 50 });

  test('finds the rung that converges soonest', () =>
    fc.assert(
      fc.asyncProperty(rung, fc.integer({ min: 20, max: 20_000 }), async (best, least) => {
        const attempt = async (own, rounds) => {
          const needed = Math.ceil(least * 1.1 ** Math.abs(own - best));
          const cost = -Math.min(1, rounds / needed);
          return {
            hasDiverged: false,
            convergedAt: needed <= rounds ? needed : undefined,
            cost,
            distance: 0,
          };
        };
        expect(await searchStep(attempt, 10_000)).toBe(best);
      }),
    ));

  test('takes the longest step that lasts, though longer ones lead until they diverge', () =>
    fc.assert(
      fc.asyncProperty(rung, fc.integer({ min: 1, max: 5000 }), async (edge, lasts) => {
        const attempt = async (own, rounds) => ({
          hasDiverged: own > edge && rounds >= lasts / (own - edge),
          cost: -own,
          distance: 0,
        });
        expect(await searchStep(attempt, 10_000)).toBe(edge);
      }),
    ));

  test('ends, at the default, if every step diverges', async () => {
    expect(await searchStep(async () => ({ hasDiverged: true, cost: Number.NaN, distance: 0 }), 1e12)).toBe(
      0,
    );
  });
});

const PROBLEM = { nodes: 6, partition: 'sorted', hidden: 4, c: 0.01, rounds: 1500 };
const sinc = async (options) => (await runExperiment('sinc', { ...PROBLEM, ...options })).result;

test.each([
  ['extra', 'rounds', 1.15],
  ['dgd', 'distance', 1.3],
])('under %s, no step on a grid does much better in %s', async (solver, measure, slack) => {
  const tuned = await sinc({ solver, step: 'auto' });
  const grid = [];
  for (let power = -7; power <= 1; power += 0.5) grid.push(await sinc({ solver, step: `${2 ** power}/S` }));
  const best = Math.min(...grid.filter(({ status }) => status !== 'diverged').map((own) => own[measure]));
  expect(tuned[measure]).toBeLessThan(slack * best);
  expect(tuned[measure]).toBeLessThan(0.9 * (await sinc({ solver }))[measure]);
});

test('the search is counted apart, and the run is the one that its step gives alone', async () => {
  const options = { solver: 'extra', fail: '2@30' };
  const { search, seconds, roundMicros, profile, ...tuned } = await sinc({ ...options, step: 'auto' });
  expect(await sinc({ ...options, step: tuned.settings.step })).toMatchObject({
    ...tuned,
    search: undefined,
  });

  const spent = { trials: search.tried.length, rounds: 0, gradientEvaluations: 0 };
  let messageBytes = 0;
  for (const { step, rounds } of search.tried) {
    const alone = await sinc({
      ...options,
      step,
      rounds,
      tol: 0,
      fail: rounds > 30 ? options.fail : undefined,
    });
    spent.rounds += alone.rounds;
    spent.gradientEvaluations += alone.gradientEvaluations;
    messageBytes += alone.traffic.bytes;
  }
  expect(search).toMatchObject(spent);
  expect(search.bytes).toBeGreaterThan(messageBytes);
  expect(search.rounds).toBeLessThan(6 * tuned.rounds);
});

test('any number of workers finds the same step, which the summary shows and --config repeats', async () => {
  const out = scratchFolder();
  const flags =
    '--nodes 6 --partition sorted --hidden 4 --c 0.01 --rounds 1500 --solver tracking --step auto';
  const { stdout } = await coppice(`run sinc ${flags} --workers 2 --out ${out}`);
  const { settings, distance, search } = await sinc({ solver: 'tracking', step: 'auto' });
  expect(stdout).toContain(`α = ${settings.step}`);
  expect(stdout).toContain(
    `Step search   ${search.trials} trials: ${search.rounds.toLocaleString('en')} rounds`,
  );
  const again = await resultOf(`run --config ${join(out, 'result.json')}`);
  expect([again.settings.step, again.distance, again.search]).toEqual([settings.step, distance, undefined]);
});

test('a checkpoint has the step that was chosen', async () => {
  const [folder, stop] = [scratchFolder(), new AbortController()];
  const options = { solver: 'tracking', step: 'auto' };
  const onProgress = ({ trial, round }) => !trial && round >= 10 && stop.abort();
  const first = await sinc({ ...options, checkpoint: { folder }, onProgress, signal: stop.signal });
  expect(first).toMatchObject({ status: 'interrupted', rounds: 10 });
  const [{ result }, whole] = [await resume(folder, noThreads()), await sinc(options)];
  expect([result.settings.step, result.distance]).toEqual([whole.settings.step, whole.distance]);
});

test('a signal during the search rejects with its reason', async () => {
  const stop = new AbortController();
  const onProgress = ({ trial }) => trial === 2 && stop.abort(new Error('Enough'));
  await expect(sinc({ solver: 'extra', step: 'auto', onProgress, signal: stop.signal })).rejects.toThrow(
    'Enough',
  );
});

test('a live network searches once, on its first rows, and a stream is refused', async () => {
  const options = { target: 'price', hidden: 4, nodes: 3, c: 0.1, solver: 'extra', step: 'auto' };
  const network = await openNetwork({ x: homes(60) }, options);
  const first = await network.run();
  await network.add(1, { x: homes(5, 3) });
  const second = await network.run();
  await network.close();
  expect(first.result.settings.step).toMatch(/^[\d.]+\/S$/);
  expect(second.result).toMatchObject({
    status: 'converged',
    settings: { step: first.result.settings.step },
  });
  await expect(train({ x: homes(60) }, { ...options, online: true })).rejects.toThrow(
    'both --step auto and --online',
  );
});
