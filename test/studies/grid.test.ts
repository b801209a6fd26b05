import { once } from 'node:events';
import { appendFileSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import Papa from 'papaparse';
import { describe, expect, test } from 'vitest';
import { planFiles } from '../../src/cli/train.js';
import { checkedEntries, plannedEntries } from '../../src/studies/compare/entries.js';
import { expectRefusal, finish, resultOf, start } from '../support/command.js';
import { scratchFile, scratchFolder } from '../support/files.js';
import { noThreads } from '../support/inline-workers.js';
import { train } from '../support/library.js';
import { csvFile, homes } from '../support/tables.js';

const tableIn = (folder, name) =>
  Papa.parse(readFileSync(join(folder, name), 'utf8').trim(), { header: true, dynamicTyping: true }).data;

test('a grid has every combination that matters, each the run that it is alone, from rows that can be read once', async () => {
  const [file, out] = [csvFile(homes(120)), scratchFolder()];
  const child = start(
    `compare - --target price --hidden 6 --nodes 4 --rounds 200 --solver dcelm,admm --seeds 2 --json --out ${out} ` +
      '--grid gamma=1/4,0.25,50 --grid c=1,4 --grid degree=2,3',
  );
  child.stdin.end(readFileSync(file));
  const { stdout, stderr, status } = await finish(child);
  expect(status, stderr).toBe(0);
  const { runs, winners } = JSON.parse(stdout);

  // A ring has no degree to choose, and ADMM has no γ.
  const points = [
    ...[0.25, 50].flatMap((gamma) => [1, 4].map((c) => ['dcelm', { gamma, c }])),
    ...[1, 4].map((c) => ['admm', { c }]),
  ];
  expect(runs.map(({ result, grid }) => [result.settings.solver, grid])).toEqual([...points, ...points]);
  for (const { result, grid } of runs) {
    const { solver, seed } = result.settings;
    const options = { target: 'price', hidden: 6, nodes: 4, rounds: 200, reference: true, solver, seed };
    const { status, rounds, distance, test } = (await train(file, { ...options, ...grid, ...noThreads() }))
      .result;
    expect(result).toMatchObject(JSON.parse(JSON.stringify({ status, rounds, distance, test })));
    expect(status === 'diverged').toBe(grid.gamma === 50);
  }
  expect(winners.map(({ conditions, by, solver }) => `${conditions.c} ${by} ${solver}`)).toEqual(
    [1, 4].flatMap((c) => [`${c} round admm`, `${c} bytes admm`]),
  );

  expect(tableIn(out, 'compare-runs.csv')).toMatchObject(
    runs.map(({ result: { settings, status }, grid, curve }) => ({
      ...{ solver: settings.solver, seed: settings.seed, status, gamma: null, ...grid },
      roundAtGoal: curve.find(({ distance }) => distance <= 2e-5)?.round ?? null,
    })),
  );
  expect(tableIn(out, 'compare.csv').map(({ round, c }) => [round, c])).toEqual(
    runs.flatMap(({ curve, grid }) => curve.map(({ round }) => [round, grid.c])),
  );
});

describe('an interrupted grid', () => {
  const MINE = readFileSync(new URL('../fixtures/own-dcelm.js', import.meta.url), 'utf8');

  /** Stops a grid once its first two runs have ended. The third is held up for as long as the file `gate` exists. */
  async function interrupted(signal) {
    const [rows, out, gate] = [csvFile(homes(60)), scratchFolder(), scratchFile('gate', '')];
    const solver = scratchFile('mine.mjs', MINE);
    const slow = scratchFile(
      'slow.mjs',
      `import { existsSync } from 'node:fs';
       import mine from ${JSON.stringify(solver)};
       const pause = new Int32Array(new SharedArrayBuffer(4));
       export default { ...mine, update(...all) {
         if (existsSync(${JSON.stringify(gate)})) Atomics.wait(pause, 0, 0, 20);
         return mine.update(...all);
       } };`,
    );
    const command = `compare ${rows} --target price --hidden 4 --nodes 2 --rounds 500 --tol 0 --solver admm,${solver},${slow} --out ${out}`;
    const child = start(`${command} --log-level debug`);
    let log = '';
    child.stderr.on('data', (text) => {
      log += text;
      if (log.includes('2 of 3 runs have ended') && !child.killed) child.kill(signal);
    });
    child.stdout.resume();
    const [status] = await once(child, 'close');
    rmSync(gate);
    const lines = readFileSync(join(out, 'compare-journal.jsonl'), 'utf8').trim().split('\n');
    const times = lines.slice(1).map((line) => JSON.parse(line).result.seconds.total);
    /** Whether each run was taken from before, which its time shows. */
    const goOn = async () =>
      (await resultOf(command)).runs.map(({ result }) => times.includes(result.seconds.total));
    return { rows, out, solver, command, status, goOn };
  }

  test('names no winner, refuses another command, and goes on after Ctrl-C', async () => {
    const { out, command, status, goOn } = await interrupted('SIGINT');
    expect(status).toBe(130);
    expect(JSON.parse(readFileSync(join(out, 'compare.json'), 'utf8'))).toMatchObject({
      plannedRuns: 3,
      winners: [],
      runs: { length: 2 },
    });
    await expectRefusal(`${command} --c 2`, /already holds a run/);
    expect(await goOn()).toEqual([true, true, false]);
    expect(readdirSync(out)).not.toContain('compare-journal.jsonl');
    await expectRefusal(command, /already holds a run/);
  });

  test('goes on after a kill that cut a line short, and repeats the run whose solver has changed', async () => {
    const { out, solver, goOn } = await interrupted('SIGKILL');
    appendFileSync(join(out, 'compare-journal.jsonl'), '{"key":"12');
    appendFileSync(solver, '// Changed.\n');
    expect(await goOn()).toEqual([true, false, false]);
  });

  test('starts again if one number in the data has changed', async () => {
    const { rows, goOn } = await interrupted('SIGKILL');
    writeFileSync(
      rows,
      readFileSync(rows, 'utf8').replace(/\d(?=,)/, (digit) => `${(Number(digit) + 1) % 10}`),
    );
    expect(await goOn()).toEqual([false, false, false]);
  });
});

test("a parameter of a user's solver is tuning, whatever it is called, and a config gives way to the grid", async () => {
  const solver = scratchFile(
    'damped.mjs',
    `export default {
      step: 0.5,
      parameters: { lambda: 1 },
      round: ({ x }, { combine, mix, gradient, step, parameters }) =>
        ({ x: combine([1, mix(x)], [-step * parameters.lambda, gradient(x)]) }),
    };`,
  );
  const config = scratchFile('problem.json', '{ "hidden": 3, "rounds": 5, "step": "0.1/S" }');
  const { runs, winners } = await resultOf(
    `compare sinc --config ${config} --solver ${solver},local --grid lambda=0,1 --grid step=0.2/S --grid seed=7`,
  );
  expect(runs.map(({ result }) => result.settings)).toMatchObject([
    { hidden: 3, seed: 7, step: '0.2/S', param: { lambda: 0 } },
    { hidden: 3, seed: 7, step: '0.2/S', param: { lambda: 1 } },
    { hidden: 3, seed: 7, solver: 'local' },
  ]);
  expect(runs[0].result.distance).toBe(1);
  expect(winners[0]).toMatchObject({ by: 'round', grid: { lambda: 1 }, reachedGoal: false, spent: 5 });
  expect(winners[0].conditions).toEqual({});
});

test('rows that do not fit in --memory are compared in passes, under tree', async () => {
  const options = { files: [csvFile(homes(80))], target: ['price'], hidden: 4 };
  const request = {
    solvers: ['tree'],
    seeds: [1],
    grid: [],
    given: {},
    planFor: (own) => planFiles({ ...own, ...options }, { passRows: 16 }),
  };
  const [entry] = await plannedEntries(await checkedEntries(request, {}), request, {});
  expect(entry.options).toMatchObject({ solver: 'tree', c: 1, rounds: 10_000 });
  expect((await (await request.planFor(entry.options)).data()).passes).toBeDefined();

  const both = { ...request, solvers: ['tree', 'admm'] };
  await expect(plannedEntries(await checkedEntries(both, {}), both, {})).rejects.toThrow(
    'admm cannot take rows read in passes',
  );
});
