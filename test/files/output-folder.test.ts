import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { OutputFolder, recoverFolder } from '../../src/files/output-folder.js';
import { filesOf } from '../fixtures/folder-writer.js';
import { contentsOf, scratchFolder } from '../support/files.js';

const WRITER = fileURLToPath(new URL('../fixtures/folder-writer.js', import.meta.url));
const FORCED = { kind: 'compare', force: true };
const save = (folder, files) => OutputFolder.hold(folder, FORCED, (output) => output.replace(files));

function writer(...args) {
  const child = spawn(process.execPath, [WRITER, ...args]);
  onTestFinished(() => child.kill('SIGKILL'));
  return child;
}

/** Checks the folder as the kill left it, and as the next command finds it. Returns the version there. */
async function versionAfterKill(folder) {
  const shown = () =>
    Object.fromEntries(Object.entries(contentsOf(folder)).filter(([name]) => name[0] !== '.'));
  const version = () => JSON.parse(shown()['compare.json']).machine;
  if (shown()['compare.json']) expect(shown()).toEqual(filesOf(version()));
  await recoverFolder(folder);
  expect(shown()).toEqual(filesOf(version()));
  (await OutputFolder.claim(folder, FORCED)).release();
  expect(contentsOf(folder)).toEqual(filesOf(version()));
  return version();
}

test('a kill at any step leaves the old output or the new, and no lock', async () => {
  const versions = [];
  for (let step = 0, signal = 'SIGKILL'; signal; step++) {
    const folder = scratchFolder();
    await save(folder, filesOf('old'));
    ({ signal } = spawnSync(process.execPath, [WRITER, 'die-at', folder, step]));
    versions.push(await versionAfterKill(folder));
  }
  expect(versions.join(' ')).toMatch(/^(old ){3,}(new ){5,}new$/);
});

test('so does a kill at a random moment', async () => {
  const folder = scratchFolder();
  for (const delay of fc.sample(fc.nat(40), { numRuns: 8, seed: 1 })) {
    const child = writer('forever', folder);
    await once(child.stdout, 'data');
    await setTimeout(delay);
    child.kill('SIGKILL');
    await once(child, 'close');
    expect(await versionAfterKill(folder)).toMatch(/^\d+$/);
  }
});

test('of two writers at once, one saves and one is refused', async () => {
  const [root, names] = [scratchFolder(), ['a', 'b']];
  const racers = names.map((name) => writer('race', root, name));
  const answers = () =>
    Promise.all(racers.map(async ({ stdout }) => String(await once(stdout, 'data')).trim()));
  await answers();
  for (let race = 0; race < 24; race++) {
    for (const { stdin } of racers) stdin.write(String(race));
    const said = await answers();
    expect(said.toSorted()).toEqual(['InputError', 'saved']);
    expect(contentsOf(join(root, String(race)))).toEqual(filesOf(names[said.indexOf('saved')]));
  }
});

test('a held folder is refused even with force, but a copy of it is free', async () => {
  const [folder, copy] = [scratchFolder(), scratchFolder()];
  await OutputFolder.hold(folder, FORCED, async () => {
    await expect(save(folder, {})).rejects.toThrow(
      `Another Coppice is writing to ${folder} (process ${process.pid})`,
    );
    fs.cpSync(folder, copy, { recursive: true });
    await save(copy, filesOf('a'));
  });
  expect(contentsOf(copy)).toEqual(filesOf('a'));
});

test("another machine's lock holds until its heartbeat stops", async () => {
  const folder = scratchFolder();
  const lock = join(folder, '.coppice-1-2-3-4-x.lock');
  fs.mkdirSync(lock);
  await expect(save(folder, filesOf('a'))).rejects.toThrow('on another machine');
  fs.utimesSync(lock, new Date(), new Date(Date.now() - 61_000));
  await save(folder, filesOf('a'));
  expect(fs.existsSync(lock)).toBe(false);
});

test('a file that the user adds during the work is not replaced', async () => {
  const folder = scratchFolder();
  const saving = OutputFolder.hold(folder, FORCED, (output) => {
    fs.writeFileSync(join(folder, 'compare.csv'), 'mine');
    return output.replace(filesOf('a'));
  });
  await expect(saving).rejects.toThrow('compare.csv is in the way');
  expect(contentsOf(folder)).toEqual({ 'compare.csv': 'mine' });
});

test('work that fails leaves no folder that it made', async () => {
  const root = scratchFolder();
  const work = () => Promise.reject(new Error('failed'));
  await expect(OutputFolder.hold(join(root, 'a', 'b'), FORCED, work)).rejects.toThrow('failed');
  expect(fs.readdirSync(root)).toEqual([]);
});
