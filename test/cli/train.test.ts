import { join } from 'node:path';
import { expect, test } from 'vitest';
import { coppice, expectRefusal, finish, resultOf, start } from '../support/command.js';
import { dataPath, lacksData, scratchFile, scratchFolder } from '../support/files.js';
import { csvFile, csvOf, homes } from '../support/tables.js';

async function saved(file, flags) {
  const out = scratchFolder();
  return { out, result: await resultOf(`train ${file} --hidden 40 --out ${out} ${flags}`.trim()) };
}

test('predict matches columns by name, and scores what train scored', async () => {
  const rows = homes(30, 2);
  const { out, result } = await saved(csvFile(homes(200)), `--target price --test ${csvFile(rows)}`);
  const { stdout, stderr } = await coppice(
    `predict ${out} ${csvFile(rows, ['price', 'town', 'note', 'rooms', 'area'])}`,
  );
  const [header, ...predictions] = stdout.trim().split('\n');
  const squares = predictions.reduce((sum, text, i) => sum + (text - rows[i].price) ** 2, 0);
  expect(header).toBe('price');
  expect(Math.sqrt(squares / 30)).toBeCloseTo(result.test.rmse, 8);
  expect(stderr).toMatch(/^RMSE [\d.]+, R² (0.99\d\d|1.0000), on 30 rows\n$/);

  const child = start(`predict ${join(out, 'model.safetensors')} -`);
  child.stdin.end(csvOf(rows, ['area', 'rooms', 'town']).replace(/.*\n/, ''));
  expect(await finish(child)).toEqual({ stdout, stderr: '', status: 0 });

  const unseen = await coppice(`predict ${out} ${scratchFile('a', 'area,rooms,town\n50,2,Oslo\n50,2,\n')}`);
  expect(new Set(unseen.stdout.trim().split('\n').slice(1)).size).toBe(1);
  expect(unseen.stderr).toMatch(/the model does not know "Oslo" for "town"/);
  await expectRefusal(
    `predict ${out} ${csvFile(rows, ['area', 'town'])}`,
    /lacks "rooms", which the model needs/,
  );
  await expectRefusal(
    `predict ${out} ${scratchFile('a', 'area,rooms,town\nbig,2,Ely\n')}`,
    /line 2, column 1.*"big"/,
  );
});

test.each([
  ['x,y\n', ['1.0', '2.0'], '1.0\n2.0'],
  ['x,y\n', ['=cmd()', '"a, b"'], `'=cmd()\n"a, b"`],
  ['', ['-1', '+1'], '-1\n+1'],
])('labels are printed as written, and stay text in a spreadsheet (%#)', async (header, labels, expected) => {
  const line = (i) => (header ? `${i % 2},${labels[i % 2]}\n` : `${labels[i % 2]} ${1 + (i % 2)}:1\n`);
  const file = scratchFile('rows', header + Array.from({ length: 40 }, (_, i) => line(i)).join(''));
  const { out } = await saved(file, header && '--target y');
  expect((await coppice(`predict ${out} ${file}`)).stdout).toContain(
    `${header ? 'y' : 'label'}\n${expected}\n`,
  );
});

test('the settings of a run on several files repeat it', async () => {
  const files = [1, 2, 3].map((seed) => csvFile(homes(30, seed))).join(' ');
  const { out, result } = await saved(files, '--target price --target rooms');
  expect(result).toMatchObject({
    status: 'converged',
    graph: { nodes: 3 },
    data: { outputs: 2 },
    settings: { solver: 'tree' },
  });
  expect((await resultOf(`train --config ${join(out, 'result.json')}`)).test).toEqual(result.test);
});

test.skipIf(lacksData('a9a'))('a LIBSVM test file may be narrower than the training file', async () => {
  const result = await resultOf(
    `train ${dataPath('a9a', 'a9a.gz')} --test ${dataPath('a9a', 'a9a.t.gz')} --hidden 200`,
  );
  expect(result.data).toMatchObject({ inputs: 123, testRows: 16_281 });
  expect(result.test.accuracy).toBeGreaterThan(0.84);
});

test.skipIf(lacksData('mnist'))('IDX images train and predict', async () => {
  const images = dataPath('mnist', 't10k-images-idx3-ubyte.gz');
  const { out } = await saved(images, '--activation conv --hidden 200');
  expect((await resultOf(`predict ${out} ${images}`)).scores.accuracy).toBeGreaterThan(0.94);
});

test.each([
  ['train', /Name a file/],
  ['train nowhere.csv --target y', /nowhere.csv: there is no such file/],
  ['predict nowhere a.csv', /nowhere: there is no such file/],
  ['predict', /Not enough/],
])('coppice %s gets one line and status 2', (args, cause) => expectRefusal(args, cause));
