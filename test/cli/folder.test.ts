import { spawnSync } from 'node:child_process';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { describe, expect, test } from 'vitest';
import { loadModel, resume } from '../../src/index.js';
import { expectRefusal, finish, MAIN, resultOf, start } from '../support/command.js';
import { contentsOf, scratchFolder } from '../support/files.js';
import { train } from '../support/library.js';
import { csvFile, homes } from '../support/tables.js';

const SMALL = { target: 'price', nodes: 3, hidden: 5, solver: 'admm', rounds: 20, tol: 0 };
const DATA = { x: homes(40) };
const onLinux = test.skipIf(process.platform !== 'linux');

/** A copy of what the first release saved. */
function oldFolder(sample = 'run') {
  const folder = scratchFolder();
  fs.cpSync(fileURLToPath(new URL(`../samples/v1/${sample}`, import.meta.url)), folder, { recursive: true });
  return folder;
}

const inShell = (script, ...args) =>
  spawnSync('sh', ['-c', script, '-', process.execPath, MAIN, ...args], { encoding: 'utf8' });

describe("a user's files", () => {
  test('are never replaced, with or without a run beside them', async () => {
    const run = await train(DATA, SMALL);
    const names = ['report.html', 'report-figures', 'report-figures/fit.svg', 'rounds.csv', 'graph.txt'];
    for (const name of [...names, 'result.json', 'trace.json', 'model.safetensors']) {
      for (const folder of [scratchFolder(), oldFolder()]) {
        if (name.includes('/')) fs.mkdirSync(join(folder, 'report-figures'));
        fs.writeFileSync(join(folder, name), '0 1 1\n');
        const before = contentsOf(folder);
        await expect(run.save(folder, { force: true })).rejects.toThrow(`${name} is in the way`);
        expect(contentsOf(folder)).toEqual(before);
      }
    }
  });

  test('stay when the run beside them is replaced', async () => {
    const folder = oldFolder();
    const mine = { 'notes.txt': 'a', 'report-figures/mine.svg': 'b' };
    fs.mkdirSync(join(folder, 'report-figures'));
    for (const [name, text] of Object.entries(mine)) fs.writeFileSync(join(folder, name), text);
    const run = await train(DATA, SMALL);
    await run.save(folder, { force: true });
    expect(contentsOf(folder)).toMatchObject(mine);
    expect((await loadModel(folder)).beta).toEqual(run.model.beta);
  });

  test('are refused before training, by every command', async () => {
    const folder = oldFolder('report');
    fs.writeFileSync(join(folder, 'report.html'), 'mine');
    const endless = 'sinc --rounds 1e11 --tol 0';
    const commands = [
      `run ${endless}`,
      `run ${endless} --dry-run`,
      `compare ${endless}`,
      'bench',
      'reproduce',
    ];
    for (const command of [...commands.map((words) => `${words} --force --out`), 'report'])
      await expectRefusal(`${command} ${folder}`, /report.html is in the way/);
  });

  test('are safe as inputs, even those that Coppice wrote, and through a link', async () => {
    const folder = oldFolder();
    const link = join(scratchFolder(), 'link.csv');
    fs.symlinkSync(join(folder, 'rounds.csv'), link);
    const rows = csvFile(homes(40));
    for (const words of [link, `${rows} --test ${link}`, `${rows} --topology ${folder}/graph.txt`])
      await expectRefusal(`train ${words} --out ${folder} --force`, /is an input, and would be replaced/);
    await expectRefusal(`update nowhere --remove ${link} --out ${folder} --force`, /is an input/);
    const run = await train(DATA, { ...SMALL, nodes: 10, topology: join(folder, 'graph.txt') });
    await expect(run.save(folder, { force: true })).rejects.toThrow('graph.txt is an input');
  });
});

test('a run may be repeated in place from its own result, and compare takes its page only by force', async () => {
  const folder = scratchFolder();
  await (await train(csvFile(homes(40)), SMALL)).save(folder);
  const again = await resultOf(`train --config ${folder}/result.json --rounds 7 --out ${folder} --force`);
  expect(JSON.parse(contentsOf(folder)['result.json'])).toEqual({ ...again, rounds: 7 });
  await expectRefusal(`compare sinc --out ${folder}`, /already holds a run/);
});

describe('the old run stands', () => {
  onLinux('when the disk fills', () => {
    const folder = oldFolder();
    const before = contentsOf(folder);
    for (const flags of [[], ['--checkpoint']]) {
      // A limit on the size of files stands in for the disk.
      const ended = inShell('ulimit -f 16; exec "$@"', 'run', 'sinc', '--out', folder, '--force', ...flags);
      expect(ended.stderr).toMatch(/^coppice: Cannot write to .* What it held is unchanged.\n$/);
      expect(ended.status).toBe(1);
      expect(contentsOf(folder)).toEqual(before);
    }
  });

  test('until a forced run that was killed has been resumed', async () => {
    const [folder, file] = [scratchFolder(), csvFile(homes(40))];
    await (await train(file, { ...SMALL, checkpoint: { folder } })).save(folder);
    const before = contentsOf(folder);
    const flags = '--target price --nodes 3 --hidden 5 --solver admm --tol 0 --seed 2';
    const child = start(`train ${file} ${flags} --rounds 1e11 --out ${folder} --force --checkpoint`);
    const ended = finish(child);
    while (!fs.existsSync(join(folder, '.coppice-pending/checkpoint.safetensors'))) await setTimeout(5);
    await expect(resume(folder)).rejects.toThrow('Another Coppice is writing');
    child.kill('SIGKILL');
    await ended;
    expect(contentsOf(folder)).toMatchObject(before);
    const updated = await resultOf(`update ${folder} --node 0 --add ${file} --out ${scratchFolder()}`);
    expect(updated.settings.seed).toBe(1);

    await resultOf(`resume ${folder} --rounds 30`);
    const unbroken = await train(file, { ...SMALL, seed: 2, rounds: 30 });
    expect((await loadModel(folder)).beta).toEqual(unbroken.model.beta);
    expect(fs.readdirSync(folder).filter((name) => name[0] === '.')).toEqual([]);
    expect((await resume(folder)).model.beta).toEqual(unbroken.model.beta);
  });
});

test("a run does not take another's checkpoint for its own", async () => {
  const folder = scratchFolder();
  const first = await train(DATA, { ...SMALL, checkpoint: { folder } });
  const second = await train(DATA, { ...SMALL, seed: 2, checkpoint: { folder, force: true } });
  await expect(first.save(folder)).rejects.toThrow('already holds a run');
  await second.save(folder);
  expect((await resume(folder)).result.settings.seed).toBe(2);
});

onLinux('SIGHUP stops a run, which is saved though it can print nothing', async () => {
  const out = scratchFolder();
  const child = start(`run sinc --rounds 1e11 --tol 0 --log-level debug --json --out ${out}`);
  await new Promise((begun) => child.stderr.on('data', (text) => /Running rounds/.test(text) && begun()));
  for (const stream of [child.stdout, child.stderr]) stream.destroy();
  child.kill('SIGHUP');
  expect(await new Promise((ended) => child.on('exit', ended))).toBe(130);
  expect(JSON.parse(contentsOf(out)['result.json']).status).toBe('interrupted');
});

onLinux('results sent to a full disk get one message', () => {
  expect(inShell('exec "$@" > /dev/full', 'run', 'sinc')).toMatchObject({
    stderr: 'coppice: Cannot print the results: the disk is full. Free some space or use another disk.\n',
    status: 1,
  });
});

onLinux.each(['config', 'solver'])('an endless --%s is refused', (flag) =>
  expectRefusal(`run sinc --${flag} /dev/zero`, /over 64 MB/),
);
