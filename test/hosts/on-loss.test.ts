import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { findCheckpoint } from '../../src/formats/checkpoint-file.js';
import { loadModel, resume, train } from '../../src/index.js';
import { expectRefusal } from '../support/command.js';
import { lacksNats, startServer } from '../support/nats.js';
import { missOf, optimumOf } from '../support/optimum.js';
import { holdUp, sitesOn } from '../support/sites.js';

const CONTINUE = { onLoss: 'continue', timeout: 3, hidden: 5, c: 0.5, solver: 'admm' };
const rowsOf = (...sites) => sites.flatMap(({ rows }) => rows);
const said = ({ log }, pattern) => log.some((line) => pattern.test(line));

function expectOptimum(run, nodes, rows) {
  const answer = optimumOf(run, rows);
  for (const node of nodes) expect(missOf(run, node, answer)).toBeLessThan(2e-5);
}

describe.skipIf(lacksNats)('with --on-loss continue', () => {
  test('two hosts are lost in a row, and the rest reach the optimum of their own rows, and say so', async () => {
    const sites = sitesOn(await startServer(), 4, { ...CONTINUE, reference: true });
    const [first, second, survivor] = [0, 1, 3].map((index) => sites[index].spawn());
    const run = await sites[2].run(
      ({ round, line }) => {
        if (round >= 5) first.child.kill('SIGKILL');
        // The second is lost while the others set up their nodes again.
        if (/without host 0/.test(line)) second.child.kill('SIGKILL');
      },
      { workers: 2 },
    );
    const rows = rowsOf(sites[2], sites[3]);
    expectOptimum(run, [4, 5, 6, 7], rows);
    expect(run.betaOf(0).every(Number.isNaN)).toBe(true);

    const { status, stderr, result } = await survivor.ended;
    expect(status, stderr).toBe(0);
    for (const own of [run.result, result]) {
      expect(own).toMatchObject({
        status: 'partial',
        coverage: { hosts: [2, 3], lost: [0, 1], rows: rows.length, allRows: rowsOf(...sites).length },
      });
      expect(own.events.flatMap(({ failed }) => failed)).toEqual([0, 1, 2, 3]);
      expect(own.host.changes.flatMap(({ lost }) => lost)).toEqual([0, 1]);
      expect(own.distance).toBeLessThan(2e-5);
      expect(own.message).toMatch(
        /lost hosts 0–1, so this is not the full answer.* centralised answer for those rows\.$/,
      );
    }
    expect(stderr).toMatch(/Host 0 has shown no sign of life.*without hosts 0–1/s);
    expect((await loadModel(sites[3].folder)).beta).toEqual(run.model.beta);
    expect(readFileSync(join(sites[3].folder, 'report.html'), 'utf8')).toMatch(
      /Hosts were lost.*host 0 lost/s,
    );
  });

  test('a host that is started again takes part again, unless its options differ', async () => {
    const sites = sitesOn(await startServer(), 2, {
      ...CONTINUE,
      solver: 'nids',
      step: 'auto',
      c: 0.1,
      rounds: 3000,
    });
    const victim = sites[1].spawn();
    let comeback: Promise<object[]>;
    const run = await sites[0].run(({ round, trial, line }) => {
      if (round >= 5 && !trial) victim.child.kill('SIGKILL');
      if (/without host 1/.test(line))
        comeback = sites[1]
          .spawn({ hidden: 6 })
          .ended.then(async (refused) => [refused, await sites[1].spawn().ended]);
      // Each of the many checks that are left is held up, so that the run does not end before the host is back.
      if (comeback && !line && !said(sites[0], /host 1 back/)) holdUp(2000);
    });
    const [refused, back] = await comeback;
    expect([refused.status, refused.stderr]).toEqual([
      2,
      expect.stringContaining('--hidden is 5 on host 0, and 6 on host 1'),
    ]);
    expectOptimum(run, [0, 1, 2, 3], rowsOf(...sites));
    for (const result of [run.result, back.result]) {
      expect([result.status, result.coverage]).toEqual(['converged', undefined]);
      expect(result.host.changes).toMatchObject([
        { lost: [1], returned: [] },
        { lost: [], returned: [1] },
      ]);
    }
    expect((await loadModel(sites[1].folder)).beta).toEqual(run.model.beta);
  });

  test("tree loses a host amid its sum, and from checkpoints all then reach one machine's answer", async () => {
    const server = await startServer();
    const options = { solver: 'tree', hidden: 5, c: 'auto' };
    const sites = sitesOn(server, 3, { ...CONTINUE, ...options, workers: 2 });
    const victim = sites[1].spawn({ checkpoint: '' });
    const kill = ({ line }) => line === 'Running rounds.' && victim.child.kill('SIGKILL');
    // The victim needs a checkpoint to come back from.
    const waitThenKill = (step) => {
      while (step.line === 'Running rounds.' && !findCheckpoint(sites[1].folder)) holdUp(20);
      kill(step);
    };
    const survivors = [sites[0], sites[2]];
    for (const run of await Promise.all(
      survivors.map((site) => site.run(waitThenKill, { checkpoint: { folder: site.folder } })),
    )) {
      expect(run.result).toMatchObject({ status: 'partial', coverage: { hosts: [0, 2], lost: [1] } });
      expectOptimum(run, [0, 1, 4, 5], rowsOf(...survivors));
    }

    const back = sites[1].resume();
    const alone = await train(
      sites.flatMap(({ files }) => files),
      { ...options, target: 'y', testFraction: 0 },
    );
    for (const run of await Promise.all(
      survivors.map(({ folder }) => resume(folder, { nats: server.url })),
    )) {
      expect([run.result.status, run.result.coverage]).toEqual(['converged', undefined]);
      expect(run.model.beta).toEqual(alone.model.beta);
    }
    expect((await back.ended).result.status).toBe('converged');
  });

  test('a loss that cuts the network in two leaves each part with the optimum of its own rows', async () => {
    const sites = sitesOn(await startServer(), 3, { ...CONTINUE, topology: 'line' });
    const victim = sites[1].spawn();
    const kill = ({ round }) => round >= 5 && victim.child.kill('SIGKILL');
    for (const run of await Promise.all([sites[0].run(kill), sites[2].run(kill)])) {
      expect(run.result).toMatchObject({
        status: 'split',
        coverage: { hosts: [0], lost: [1], rows: sites[0].rows.length },
        parts: [0, 2].map((index) => ({ nodes: [2 * index, 2 * index + 1], rows: sites[index].rows.length })),
      });
      expect(run.result.message).toContain('not the full answer');
      expectOptimum(run, [0, 1], sites[0].rows);
      expectOptimum(run, [4, 5], sites[2].rows);
    }
  });

  test('all the hosts must have it', async () => {
    const sites = sitesOn(await startServer(), 2, CONTINUE);
    const ends = await Promise.allSettled([sites[0].run(), sites[1].run(undefined, { onLoss: 'stop' })]);
    expect(ends.map(({ reason }) => reason.message)).toContainEqual(
      expect.stringMatching(/^--on-loss is \w+ on host \d, and/),
    );
  });
});

test('--on-loss continue is refused on split columns', () =>
  expectRefusal(
    'host --nats 127.0.0.1:1 --name a --index 0 --of 2 a.csv --solver dfog --on-loss continue',
    /dfog cannot take --on-loss continue, since an agent's columns are part of the model/,
  ));
