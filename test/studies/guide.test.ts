// The commands of docs/research.md, on a few rows in place of a9a. test/sweeps/guide.test.ts has its figures.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { libsvmFile, sparseRows } from '../support/dfog.js';
import { followGuide, GUIDE, GUIDE_COMMANDS } from '../support/guide.js';

function smallCommands() {
  const file = libsvmFile(sparseRows(200, 6));
  return GUIDE_COMMANDS.map((command) => command.replace('run a9a', 'train a9a').replace('a9a', file));
}

test('the guide leads from a file of equations to a figure', async () => {
  const { cwd, run } = followGuide();
  const [alone, tuning, race] = smallCommands();
  const first = await run(alone);
  expect(first).toMatchObject({ status: 'converged', settings: { param: { beta: 0.5 } } });

  const tuned = (await run(`${tuning} --rounds 40`)).runs;
  expect(tuned.map(({ result }) => result.settings.param.beta)).toEqual([0, 0.25, 0.5, 0.75]);
  expect(tuned.every(({ result }) => result.search.trials > 1)).toBe(true);

  const { runs, winners } = await run(`${race} --rounds 16 --seeds 1`);
  expect(runs).toHaveLength(5);
  expect(winners.map(({ by }) => by)).toEqual(['round', 'bytes', 'gradientEvaluations']);
  for (const name of [
    'report-figures/distance-by-round.svg',
    'compare-runs.csv',
    'compare.csv',
    'compare.json',
  ]) {
    expect(GUIDE).toContain(name);
    expect(existsSync(join(cwd, 'race', name))).toBe(true);
  }
});

test("the guide's further flags can be added to its race", async () => {
  const additions = [...GUIDE.matchAll(/\? +\| `(.*?)`/g)].map((match) => match[1]).join(' ');
  const race = smallCommands()[2].replace(/ --(out \w+|step auto)/g, '');
  const { runs } = await followGuide().run(`${race} ${additions} --rounds 2 --seeds 1`);
  expect(runs).toHaveLength(6 * 2 ** 3);
});
