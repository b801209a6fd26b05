import { cpSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { CHECKPOINT_FILES } from '../../src/files/output-files.js';
import { findCheckpoint, readCheckpoint } from '../../src/formats/checkpoint-file.js';
import { loadModel, resume, resumeNetwork, train } from '../../src/index.js';
import { expectRefusal } from '../support/command.js';
import { scratchFolder } from '../support/files.js';
import { endsOf, lacksNats, startServer } from '../support/nats.js';
import { columnSitesOn, sitesOn } from '../support/sites.js';

const ROWS = { solver: 'admm', hidden: 5, c: 50, tol: 0, rounds: 70, linkLoss: 0.2 };
const alone = (sites, options) =>
  train(
    sites.flatMap(({ files }) => files),
    { target: 'y', testFraction: 0, ...options },
  );

/** Runs the sites with a checkpoint every 17 rounds. Returns each one's folder as it was after `rounds[index]` rounds. */
async function foldersAt(sites, rounds) {
  const [folders, copies] = [0, 1].map(() => sites.map(() => scratchFolder()));
  const copyAt = (index) => (step) => {
    if (!(step.round > rounds[index]) || findCheckpoint(copies[index])) return;
    for (const name of CHECKPOINT_FILES) cpSync(join(folders[index], name), join(copies[index], name));
  };
  const runs = await Promise.all(
    sites.map((site, index) =>
      site.run(copyAt(index), { checkpoint: { folder: folders[index], rounds: 17 } }),
    ),
  );
  return { copies, runs };
}

describe.skipIf(lacksNats)('hosts with checkpoints', () => {
  test('are killed, and give the bits of an unbroken run', async () => {
    const server = await startServer('authorization { token: "s3cret" }');
    const options = ROWS;
    const sites = sitesOn(server, 2, { ...options, token: 's3cret', checkpoint: 10 });
    const killed = sites.map((site) => site.spawn({ rounds: 1e9 }));
    await expect
      .poll(
        async () =>
          findCheckpoint(sites[1].folder) && (await readCheckpoint(sites[1].folder)).previous?.snapshot,
        { timeout: 120_000, interval: 10 },
      )
      .toBeTruthy();
    for (const { child } of killed) child.kill('SIGKILL');
    await endsOf(killed);

    const { snapshot, data } = await readCheckpoint(sites[1].folder);
    expect(data.training.dataset.train.inputs.rows).toBe(sites[1].rows.length);
    expect([...snapshot.betas].map(Number.isNaN)).toEqual([
      ...Array(10).fill(true),
      ...Array(10).fill(false),
    ]);
    for (const name of CHECKPOINT_FILES)
      expect(readFileSync(join(sites[1].folder, name), 'latin1')).not.toMatch(/s3cret|127\.0\.0\.1/);

    const rounds = snapshot.round + 50;
    const ends = await endsOf(sites.map((site) => site.resume({ token: 's3cret', rounds })));
    const unbroken = await alone(sites, { ...options, rounds });
    for (const [index, { status, stderr, result }] of ends.entries()) {
      expect(status, stderr).toBe(0);
      expect(result).toMatchObject({ rounds, disagreement: unbroken.result.disagreement });
      expect((await loadModel(sites[index].folder)).beta).toEqual(unbroken.model.beta);
    }
  });

  test('go on from them when the same command is given again, and not for another command', async () => {
    const sites = sitesOn(await startServer(), 2, { ...ROWS, checkpoint: '' });
    const first = await endsOf(sites.map((site) => site.spawn()));
    const [other, ...again] = await endsOf([sites[0].spawn({ seed: 2 })]).then(async (refused) => [
      ...refused,
      ...(await endsOf(sites.map((site) => site.spawn()))),
    ]);
    expect([other.status, other.stderr]).toEqual([2, expect.stringContaining('already holds a run')]);
    for (const { stderr, result } of again) {
      expect(stderr).toMatch(/Going on from the checkpoint in .*, after 70 rounds/);
      expect(result.disagreement).toBe(first[0].result.disagreement);
    }
  });

  test.each([
    ['split rows', (server) => sitesOn(server, 2, ROWS)],
    ['dfog', (server) => columnSitesOn(server, { solver: 'dfog', batch: 2 })],
    ['sharing', (server) => columnSitesOn(server, { solver: 'sharing', tol: 0, rounds: 70 })],
  ])("go back one snapshot if they stopped between two hosts' writes, under %s", async (_, sitesFor) => {
    const server = await startServer();
    const { copies, runs } = await foldersAt(sitesFor(server), [51, 34]);
    const saved = await Promise.all(copies.map((folder) => readCheckpoint(folder)));
    expect(saved.map(({ snapshot }) => snapshot.round)).toEqual([51, 34]);
    const resumed = await Promise.all(
      copies.map((folder) => resume(folder, { nats: server.url, workers: 2 })),
    );
    for (const [index, { model, history, result }] of resumed.entries()) {
      expect(model.beta).toEqual(runs[index].model.beta);
      expect(history).toEqual(runs[index].history);
      expect(result.traffic.bytes).toBe(runs[index].result.traffic.bytes);
    }
  });

  test('refuse those that do not belong together, and leave them as they are', async () => {
    const server = await startServer();
    const sites = sitesOn(server, 2, ROWS);
    const apart = (await foldersAt(sites, [51, 17])).copies;
    const other = (await foldersAt(sites, [51, 51])).copies;
    const stamps = () =>
      [...apart, ...other].map((folder) => [readdirSync(folder), findCheckpoint(folder).stamp]);
    const before = stamps();
    const again = (folder) => resume(folder, { nats: server.url });
    for (const [start, cause] of [
      [
        () => apart.map(again),
        /no snapshot of all its hosts in common: host 0 has round 51, host 1 has round 17/,
      ],
      [() => [apart[0], other[1]].map(again), /Hosts 0 and 1 are of different runs, both named run/],
      [
        () => [
          again(other[0]),
          sites[1].run(undefined, { checkpoint: { folder: scratchFolder(), rounds: 17 } }),
        ],
        /Host 0 resumes the run run, and host 1 starts it anew/,
      ],
      [() => [again(other[0]), sites[1].run()], /--checkpoint is 17 on host 0, and not given on host 1/],
    ])
      for (const { reason } of await Promise.allSettled(start())) expect(reason.message).toMatch(cause);

    await expectRefusal(`resume ${other[0]}`, /host 0 of the run run, and a checkpoint keeps no address/, {
      NATS_URL: '',
    });
    await expect(resumeNetwork(other[0])).rejects.toThrow(
      /a live network needs all the nodes on one machine/,
    );
    expect(stamps()).toEqual(before);
  });
});
