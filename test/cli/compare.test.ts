import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { coppice, expectRefusal, resultOf } from '../support/command.js';
import { scratchFolder } from '../support/files.js';
import { csvFile, homes } from '../support/tables.js';

test('each run of a comparison is the run that its solver makes alone', async () => {
  const flags = 'sinc --nodes 8 --topology geometric --degree 4 --hidden 10 --rounds 300 --fail 3@40';
  const out = scratchFolder();
  const { runs } = await resultOf(`compare ${flags} --solver dcelm,admm --seed 4 --seeds 2 --out ${out}`);
  expect(runs.map(({ result: { settings } }) => [settings.solver, settings.seed]).join(' ')).toBe(
    'dcelm,4 admm,4 dcelm,5 admm,5',
  );
  for (const { result, curve } of runs) {
    const alone = await resultOf(
      `run ${flags} --solver ${result.settings.solver} --seed ${result.settings.seed}`,
    );
    const { setup, rounds } = result.seconds;
    expect(curve.at(-1)).toMatchObject({
      round: alone.rounds,
      distance: alone.distance,
      bytes: alone.traffic.bytes,
      seconds: expect.closeTo(setup + rounds, 9),
    });
    // Until the fault, 16 links carry 10 numbers each way.
    expect(curve.find(({ round }) => round === 10).bytes).toBe(10 * 16 * 2 * 10 * 8);
  }
  const lines = readFileSync(join(out, 'compare.csv'), 'utf8').trim().split('\n');
  expect([lines[0], lines.length]).toEqual([
    expect.stringMatching(/^solver,seed,round,bytes,seconds,distance,/),
    1 + runs.flatMap(({ curve }) => curve).length,
  ]);
});

test.each(['', '--c auto'])(
  'with "%s", all the solvers have one C and one limit of rounds',
  async (flags) => {
    const command = `${csvFile(homes(100))} --target price --hidden 8 ${flags}`;
    const { runs } = await resultOf(`compare ${command}`);
    const c = flags ? (await resultOf(`train ${command}`)).settings.c : 1;
    expect(runs.map(({ result: { settings } }) => [settings.solver, settings.c, settings.rounds])).toEqual(
      ['dcelm', 'admm', 'tree', 'pushsum'].map((solver) => [solver, c, 10_000]),
    );
  },
);

test('the table has the median, least and most over the seeds', async () => {
  const command =
    'compare sinc --nodes 12 --topology geometric --degree 3 --hidden 5 --solver admm --seeds 3';
  const [least, median, most] = (await resultOf(command)).runs
    .map(({ result }) => result.rounds)
    .sort((a, b) => a - b);
  expect((await coppice(command)).stdout).toMatch(
    new RegExp(`admm +converged +${median} .*\\n +least +${least} .*\\n +most +${most} `),
  );
});

test.each(
  [
    ['sinc --solver admm,nonesuch', /"nonesuch" is neither a file/],
    ['sinc --solver pushsum,admm --topology exponential', /admm cannot take one-way links/],
    ['sinc --solver admm,dfog', /solvers that split the rows/],
    ['sinc --target y', /sinc is an experiment/],
    ['nonesuch.csv', /nonesuch.csv/],
    // The file is missing, so each of these is found before any data is read.
    ['nonesuch.csv --grid gama=1,2', /"gama" is neither an option of compare nor a parameter of dcelm/],
    ['nonesuch.csv --grid __proto__=1', /"__proto__" is neither an option/],
    ['nonesuch.csv --grid c=1,-2', /In --grid, --c "-2" is not a number above 0/],
    ['nonesuch.csv --grid online=yes,no', /"online" is neither an option/],
    ['nonesuch.csv --solver apapc,admm --grid mu=1,-1', /mu=-1 is not a number/],
    ['nonesuch.csv --grid 1,2', /--grid "1" names nothing/],
    ['nonesuch.csv --grid c=1 --grid c=2', /has "c" twice/],
    ['nonesuch.csv --grid c=1,2 --c 3', /c is both in --grid and set by a flag/],
    ['nonesuch.csv --grid topology=ring,rign', /"rign" is neither a file/],
    ['nonesuch.csv --solver admm --grid redraw=no,yes', /admm cannot take --redraw/],
    [
      `nonesuch.csv --seeds 100 ${['c', 'nodes', 'hidden', 'rounds', 'degree'].map((name) => `--grid ${name}=${Array.from({ length: 100 }, (_, i) => i + 1)}`).join(' ')}`,
      /4,000,000,000,000 runs, and a comparison has at most 5,000/,
    ],
  ].map(([flags, cause]) => [cause, flags]),
)('compare is refused with %s', (cause, flags) => expectRefusal(`compare ${flags}`, cause));

test('compare takes another loss', async () => {
  const { runs } = await resultOf('compare sinc --loss huber --solver dcelm --hidden 5 --rounds 3');
  expect(runs.map(({ result }) => result.settings)).toMatchObject([{ solver: 'dcelm', loss: 'huber' }]);
});
