import { execSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { coppice, MAIN, resultOf } from '../support/command.js';
import { libsvmFile, sparseRows } from '../support/dfog.js';
import { scratchFolder } from '../support/files.js';
import { csvFile, homes } from '../support/tables.js';

const htmlIn = (folder) => readFileSync(join(folder, 'report.html'), 'utf8');

/** Types the page's command into a shell. */
function repeated(folder) {
  const line = /<pre>(.*?)<\/pre>/
    .exec(htmlIn(folder))[1]
    .replace(/<.*?>/g, '')
    .replace(/^coppice/, `"${process.execPath}" "${MAIN}"`);
  return JSON.parse(execSync(`${line} --json`, { encoding: 'utf8', stdio: 'pipe' }));
}

const workOf = ({ settings, message, rounds, traffic, search, test }) => ({
  ...{ settings, message, rounds, traffic, test },
  tried: search?.tried,
});

test.each([
  ['a step', () => 'run sinc --hidden 4 --solver nids --step auto --rounds 30'],
  ['μ', () => `train ${libsvmFile(sparseRows(80, 8))} --solver dfog --step auto`],
  ['C', () => `train ${csvFile(homes(80))} --target price --hidden 8 --c auto`],
])('the command repeats the choosing of %s, after coppice report too', async (_, command) => {
  const out = scratchFolder();
  const first = await resultOf(`${command()} --out ${out}`);
  expect((await coppice(`report ${out}`)).status).toBe(0);
  expect(workOf(repeated(out))).toEqual(workOf(first));
});

test('a comparison states its faults and its workers, and its command repeats it', async () => {
  const out = scratchFolder();
  const flags = '--solver dcelm,admm --hidden 4 --rounds 30 --fail 1@5 --link-loss 0.1 --seed 3';
  const { runs } = await resultOf(`compare sinc ${flags} --grid gamma=0.1,0.2 --grid c=1,4 --out ${out}`);
  expect(htmlIn(out)).toMatch(/Faults<.*--fail 1@5 --link-loss 0.1<.*Workers<.*1 for each run/s);
  expect(repeated(out).runs.map(({ result }) => workOf(result))).toEqual(
    runs.map(({ result }) => workOf(result)),
  );
});
