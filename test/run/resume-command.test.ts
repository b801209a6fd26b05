import { spawn } from 'node:child_process';
import { appendFileSync, existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { readCheckpoint } from '../../src/formats/checkpoint-file.js';
import { loadModel, train } from '../../src/index.js';
import { finish, MAIN } from '../support/command.js';
import { scratchFile, scratchFolder } from '../support/files.js';
import { noThreads } from '../support/inline-workers.js';
import { HEADER, NOISY_SOLVER, tableLines } from '../support/resuming.js';

const LINES = tableLines(200);
const text = (top, end) => LINES.slice(top, end).join('');
const DATA = '--target y --ignore t --nodes 3 --workers 1';
const OPTIONS = { target: 'y', ignore: ['t'], nodes: 3, ...noThreads() };

const LOSS = 'export default { gradient: (y, t) => [Math.tanh(y[0] - t[0])], hessian: () => [[1]] };';

const startIn = (cwd, words) => spawn(process.execPath, [MAIN, ...words.split(' ')], { cwd });

async function runIn(cwd, words, input = '') {
  const child = startIn(cwd, words);
  child.stdin.end(input);
  const ended = await finish(child);
  expect(ended.status, ended.stderr).toBe(0);
  return ended;
}

/** A folder in which a run begins, with these files, inside the one from which it is resumed. */
function folders(files = {}) {
  const outer = scratchFolder();
  const inner = join(outer, 'first');
  mkdirSync(inner);
  for (const [name, content] of Object.entries(files)) writeFileSync(join(inner, name), content);
  return { outer, inner, run: join(inner, 'run') };
}

async function killOnce(child, folder, isFarEnough) {
  const ended = finish(child);
  await vi
    .waitUntil(
      async () =>
        existsSync(join(folder, 'checkpoint.safetensors')) &&
        isFarEnough((await readCheckpoint(folder)).snapshot ?? {}),
      { timeout: 30_000 },
    )
    .finally(() => child.kill('SIGKILL'));
  await ended;
}

const betaIn = async (folder) => [...(await loadModel(folder)).beta];
const unbroken = async (options) => [
  ...(await train(scratchFile('rows.csv', HEADER + text(0)), { ...OPTIONS, ...options })).model.beta,
];

test('dfog on standard input goes on after kill -9, from the rest or from the same stream', async () => {
  const { inner, outer, run } = folders();
  const child = startIn(inner, `train - ${DATA} --solver dfog --batch 4 --out run --checkpoint 5`);
  child.stdin.write(HEADER + text(0, 122));
  await killOnce(child, run, ({ round }) => round === 30);
  const whole = await unbroken({ solver: 'dfog', batch: 4, online: true });
  await runIn(outer, 'resume first/run --out again', HEADER + text(0));
  expect(await betaIn(join(outer, 'again'))).toEqual(whole);
  await runIn(outer, 'resume first/run -', text(120));
  expect(await betaIn(run)).toEqual(whole);
  expect((await runIn(outer, 'resume first/run')).stderr).toMatch('has already ended');
});

test('split rows on standard input go on from the rest, or from the same stream', async () => {
  const { inner, run } = folders();
  await runIn(
    inner,
    `train - ${DATA} --online --chunk 20 --hidden 5 --c 1 --solver tree --out run --checkpoint`,
    HEADER + text(0, 120),
  );
  const { stdout } = await runIn(inner, 'resume run - --out again --json', HEADER + text(0));
  await runIn(inner, 'resume run -', text(120));
  expect(JSON.parse(stdout).online.rows).toBe(200);
  expect(await betaIn(run)).toEqual(await betaIn(join(inner, 'again')));
});

test('a finished stream goes on from another folder, once its file has grown', async () => {
  const { inner, outer, run } = folders({ 'rows.csv': HEADER + text(0, 120) });
  await runIn(inner, `train rows.csv ${DATA} --solver dfog --online --out run --checkpoint`);
  expect((await runIn(outer, 'resume first/run --dry-run')).stderr).toMatch('has already ended');
  appendFileSync(join(inner, 'rows.csv'), text(120));
  expect(JSON.parse((await runIn(outer, 'resume first/run --dry-run --json')).stdout).nodesPerWorker).toEqual(
    [3],
  );
  expect((await readCheckpoint(run)).snapshot.round).toBe(120);
  await runIn(outer, 'resume first/run');
  expect(await betaIn(run)).toEqual(await unbroken({ solver: 'dfog', online: true }));
});

test("a user's solver goes on after kill -9, and is updated, from another folder", async () => {
  const { inner, outer, run } = folders({
    'rows.csv': HEADER + text(0),
    'new.csv': HEADER + text(0, 5),
    'mine.mjs': NOISY_SOLVER,
  });
  const words = `train rows.csv ${DATA} --solver ./mine.mjs --hidden 3 --tol 0 --rounds 100000000 --out run --checkpoint 20`;
  await killOnce(startIn(inner, words), run, ({ round }) => round >= 20);
  const rounds = (await readCheckpoint(run)).snapshot.round + 25;
  await runIn(outer, `resume first/run --rounds ${rounds} --workers 2`);
  expect(await betaIn(run)).toEqual(
    await unbroken({ solver: join(inner, 'mine.mjs'), hidden: 3, tol: 0, rounds }),
  );
  const { stdout } = await runIn(
    outer,
    'update first/run --node 1 --add first/new.csv --out next --rounds 5 --json',
  );
  expect(JSON.parse(stdout).data.rows).toBe(165);
});

test("a user's loss is found from another folder", async () => {
  const { inner, outer, run } = folders({
    'rows.csv': HEADER + text(0),
    'new.csv': HEADER + text(0, 5),
    'mine.mjs': LOSS,
  });
  await runIn(
    inner,
    `train rows.csv ${DATA} --loss ./mine.mjs --hidden 3 --tol 0 --rounds 10 --out run --checkpoint`,
  );
  await runIn(outer, 'update first/run --node 1 --add first/new.csv --out next');
  await runIn(outer, 'resume first/run --rounds 20');
  expect(await betaIn(run)).toEqual(
    await unbroken({ loss: join(inner, 'mine.mjs'), hidden: 3, tol: 0, rounds: 20 }),
  );
});
