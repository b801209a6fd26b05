import { spawnSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { readSafetensors } from '../../src/files/safetensors.js';
import { loadModel } from '../../src/index.js';
import { coppice, expectRefusal, finish, MAIN, resultOf, start } from '../support/command.js';
import { libsvmOf, sparseRows } from '../support/dfog.js';
import { scratchFile, scratchFolder } from '../support/files.js';
import { openNetwork } from '../support/library.js';
import { csvFile, csvOf, homes } from '../support/tables.js';

const nodesIn = (folder) => readFileSync(join(folder, 'nodes.safetensors'));

async function until(isSo) {
  while (!isSo()) await setTimeout(2);
}

describe('resume', () => {
  const RUN = 'run sinc --nodes 8 --hidden 20 --rounds 6000 --link-loss 0.1 --fail 3@2000';

  test('gives the same bits after Ctrl-C and kill -9, at any moment', async () => {
    const [unbroken, folder] = [scratchFolder(), scratchFolder()];
    await resultOf(`${RUN} --out ${unbroken}`);
    const isWriting = () => readdirSync(folder).some((name) => name.endsWith('.tmp'));
    let command = `${RUN} --out ${folder} --checkpoint 10`;
    for (const [turn, signal] of ['SIGKILL', 'SIGINT', 'SIGKILL', 'SIGKILL'].entries()) {
      const child = start(command);
      const ended = finish(child);
      const path = join(folder, 'checkpoint.safetensors');
      const before = existsSync(path) ? readFileSync(path) : Buffer.of();
      await until(() => existsSync(path) && !before.equals(readFileSync(path)));
      await until(() => turn === 0 || isWriting() || child.exitCode !== null);
      child.kill(signal);
      expect((await ended).status).toBe(signal === 'SIGINT' ? 130 : null);
      command = `resume ${folder} --workers ${2 + (turn % 2)}`;
    }
    writeFileSync(join(folder, '.coppice-0.tmp'), 'half a checkpoint');
    expect(await resultOf(`resume ${folder} --checkpoint`)).toMatchObject({ rounds: 6000 });
    expect(nodesIn(folder).equals(nodesIn(unbroken))).toBe(true);
    expect(isWriting()).toBe(false);

    const saved = readFileSync(join(folder, 'result.json'), 'utf8');
    expect(await coppice(`resume ${folder} --json`)).toMatchObject({
      stdout: saved,
      stderr: expect.stringMatching('already ended'),
    });
  });

  test.skipIf(process.platform === 'win32')(
    'a disk with no room leaves the last checkpoint intact, and says so',
    async () => {
      const [unbroken, folder] = [scratchFolder(), scratchFolder()];
      await resultOf(`${RUN} --rounds 2500 --out ${unbroken}`);
      await resultOf(`${RUN} --rounds 2100 --out ${folder} --checkpoint 100`);
      const before = readFileSync(join(folder, 'checkpoint.safetensors'));
      // A limit on the size of files stands in for the disk.
      const { status, stderr } = spawnSync(
        'sh',
        ['-c', 'ulimit -f 4; exec "$@"', '-', process.execPath, MAIN, 'resume', folder, '--rounds', '2500'],
        { encoding: 'utf8' },
      );
      expect(stderr).toMatch(
        /^coppice: Cannot write .*checkpoint.safetensors: .* Its last checkpoint is intact[^\n]*\n$/,
      );
      expect(status).toBe(1);
      expect(readFileSync(join(folder, 'checkpoint.safetensors')).equals(before)).toBe(true);
      await resultOf(`resume ${folder} --rounds 2500`);
      expect(nodesIn(folder).equals(nodesIn(unbroken))).toBe(true);
    },
  );
});

describe('update', () => {
  const held = [homes(50, 1), homes(40, 2), homes(30, 3)];
  const [added, removed] = [homes(7, 4), held[1].slice(5, 15)];
  async function saved(flags) {
    const folder = scratchFolder();
    const files = held.map((rows) => csvFile(rows)).join(' ');
    await resultOf(
      `train ${files} --target price --test-fraction 0 --hidden 8 --c 0.1 --tol 1e-9 ${flags} --out ${folder} --checkpoint`,
    );
    return folder;
  }

  test.each(['dcelm', 'admm', 'tree'])(
    '%s ends where a live network does, update after update',
    async (solver) => {
      const [first, second, third] = [await saved(`--solver ${solver}`), scratchFolder(), scratchFolder()];
      const before = nodesIn(first);
      await resultOf(
        `update ${first} --node 1 --add ${csvFile(added)} --remove ${csvFile(removed)} --out ${second}`,
      );
      const result = await resultOf(
        `update ${second} --remove ${csvFile([added[0], held[2][0]])} --out ${third} --reference`,
      );
      expect(result).toMatchObject({
        status: 'converged',
        data: { rows: 115 },
        settings: { update: { added: 0, removed: 2 } },
      });
      expect(result.distance).toBeLessThan(1e-7);
      expect(nodesIn(first).equals(before)).toBe(true);
      expect((await readSafetensors(join(third, 'nodes.safetensors'))).tensors.owner.shape).toEqual([115]);

      const network = await openNetwork(
        held.map((x) => ({ x })),
        { target: 'price', hidden: 8, c: 0.1 },
      );
      await Promise.all([
        network.add(1, { x: added.slice(1) }),
        network.remove(1, { x: removed }),
        network.remove(2, { x: [held[2][0]] }),
      ]);
      const { model } = await network.run().finally(() => network.close());
      expect([...(await loadModel(third)).beta]).toEqual(
        [...model.beta].map((weight) => expect.closeTo(weight, 7)),
      );
    },
  );

  test('keeps the agreement reached, and leaves failed nodes out', async () => {
    const folder = await saved('--solver admm --fail 2@5');
    const command = `update ${folder} --add ${csvFile(added.slice(0, 1))} --reference --rounds 0`;
    const [warm, cold] = await Promise.all(
      ['', '--restart'].map((flag) => resultOf(`${command} --node 0 ${flag} --out ${scratchFolder()}`)),
    );
    expect(warm.distance).toBeLessThan(cold.distance / 5);
    expect(warm.events).toEqual([{ round: 0, failed: [2], joined: [] }]);
    await expectRefusal(`${command} --node 2 --out ${scratchFolder()}`, /Node 2 has failed/);
  });

  test('refuses what cannot be done, and writes nothing', async () => {
    const [folder, out] = [await saved(''), join(scratchFolder(), 'out')];
    await expectRefusal(
      `update ${folder} --node 0 --remove ${csvFile(removed)} --out ${out}`,
      /line 2: this row is on node 1, not node 0/,
    );
    await expectRefusal(`update ${folder} --add ${csvFile(added)} --out ${out}`, /--add needs the --node/);
    await expectRefusal(`update ${folder} --node 0 --out ${out}`, /--add or --remove/);
    await expectRefusal(
      `update ${folder} --node 0 --add ${csvFile(added)} --out ${folder} --force`,
      /a folder of its own/,
    );
    await expectRefusal(
      `update ${scratchFolder()} --node 0 --add ${csvFile(added)} --out ${out}`,
      /holds no checkpoint/,
    );
    expect(existsSync(out)).toBe(false);
  });
});

describe('train --online', () => {
  const FLAGS = '--target town --online --hidden 10 --chunk 30 --window 100';
  const rows = homes(500);

  test('learns standard input as it does a file, however the bytes arrive', async () => {
    const [fromFile, fromPipe] = [scratchFolder(), scratchFolder()];
    const { online } = await resultOf(`train ${csvFile(rows)} ${FLAGS} --out ${fromFile}`);
    const child = start(`train - ${FLAGS} --out ${fromPipe} --json`);
    for (const piece of csvOf(rows).match(/.{1,1500}/gs)) await setTimeout(60, child.stdin.write(piece));
    child.stdin.end();
    expect(JSON.parse((await finish(child)).stdout).online).toEqual(online);
    expect(nodesIn(fromPipe).equals(nodesIn(fromFile))).toBe(true);
  });

  test.each([
    ['1,2,York,3', /line 502: the class "York" is not one of/],
    ['wide,2,Ely,3', /line 502.*"wide"/],
  ])('saves what it has learnt before the row %s', async (line, cause) => {
    const [file, out] = [scratchFile('rows.csv', `${csvOf(rows)}${line}\n`), scratchFolder()];
    const { stdout, stderr, status } = await coppice(`train ${file} ${FLAGS} --out ${out}`);
    expect(stdout).toMatch('Stopped after 500 rows, at bad input');
    expect(stderr).toMatch(cause);
    expect(status).toBe(2);
    expect((await loadModel(out)).classes).toHaveLength(3);
  });

  test.each(['tree', 'dfog'])('%s keeps every LIBSVM row before a bad one', async (solver) => {
    const file = scratchFile('rows.txt', `${libsvmOf(sparseRows(300, 12))}1 2:1 3:x\n`);
    const { stdout, stderr } = await coppice(`train ${file} --online --solver ${solver} --json`);
    expect(JSON.parse(stdout)).toMatchObject({ status: 'interrupted', online: { rows: 300 } });
    expect(stderr).toMatch('line 301');
  });

  test.each([
    ['--online --test-fraction 0.1', /none is held out/],
    ['--window 10', /are for --online/],
    ['--checkpoint', /needs the --out folder/],
  ])('refuses %s', (flags, cause) => expectRefusal(`train ${csvFile(rows)} --target town ${flags}`, cause));
});
