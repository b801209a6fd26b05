// Hosts are killed under every solver, and at any moment.

import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { text } from 'node:stream/consumers';
import { setTimeout } from 'node:timers/promises';
import { describe, expect, onTestFinished, test } from 'vitest';
import { findCheckpoint } from '../../src/formats/checkpoint-file.js';
import { loadModel, resume, train } from '../../src/index.js';
import { Random } from '../../src/random.js';
import { SOLVER_NAMES, splitsColumns } from '../../src/solvers/catalogue.js';
import { start } from '../support/command.js';
import { scratchFile } from '../support/files.js';
import { found } from '../support/found.js';
import { endsOf, lacksNats, saying, startHost, startServer } from '../support/nats.js';
import { missOf, optimumOf } from '../support/optimum.js';
import { columnSitesOn, holdUp, sitesOn } from '../support/sites.js';

const OWN_SOLVER = new URL('../fixtures/own-named-state.js', import.meta.url).pathname;
/** Baselines, and solvers that only come near the answer. */
const INEXACT = ['local', 'average', 'subgradient', 'incremental', 'dgd', 'diffusion'];
const cases = [
  ...SOLVER_NAMES.filter((solver) => !splitsColumns(solver)).map((solver) => ({ solver })),
  { solver: 'tree', loss: 'logistic' },
  { solver: 'admm', loss: 'logistic', linkLoss: 0.2 },
  { solver: 'pushsum', topology: 'erdos-renyi', degree: 3, redraw: true },
  { solver: 'admm', fail: '0@3', join: '0@12' },
  { solver: 'admm', compress: 'bits:4' },
  { solver: 'admm', asynchronous: true, latency: '1ms-5ms', compute: '2ms' },
  { solver: OWN_SOLVER },
];

describe.skipIf(lacksNats)('hosts', () => {
  test.each(found(cases, 'solvers'))('go on without one, and take it back, with %j', async (own) => {
    const server = await startServer();
    const options = { onLoss: 'continue', timeout: 3, hidden: 4, c: 0.02, rounds: 1500, workers: 2, ...own };
    const sites = sitesOn(server, 3, options);
    const victim = sites[2].spawn({ checkpoint: '' });
    function kill({ line }) {
      if (line !== 'Running rounds.') return;
      while (!findCheckpoint(sites[2].folder)) holdUp(20);
      victim.child.kill('SIGKILL');
    }
    const isExact = !INEXACT.includes(own.solver);
    function expectOptimum(run, present) {
      const answer = optimumOf(
        run,
        present.flatMap(({ rows }) => rows),
      );
      for (let node = 0; node < 2 * present.length; node++)
        if (isExact) expect(missOf(run, node, answer)).toBeLessThan(2e-5);
        else expect(run.betaOf(node).every(Number.isFinite)).toBe(true);
    }

    const survivors = sites.slice(0, 2);
    for (const run of await Promise.all(
      survivors.map((site) => site.run(kill, { checkpoint: { folder: site.folder } })),
    )) {
      expect(run.result.status).toMatch(isExact ? 'partial' : /partial|max-rounds/);
      expect(run.result.coverage.lost).toEqual([2]);
      expectOptimum(run, survivors);
    }
    for (const run of await Promise.all(
      sites.map(({ folder }) => resume(folder, { nats: server.url, rounds: 3000 })),
    )) {
      expect(run.result.status).toMatch(isExact ? 'converged' : /finished|max-rounds/);
      expect(run.result.coverage).toBeUndefined();
      expectOptimum(run, sites);
    }
  });

  test.each([
    { solver: 'admm', hidden: 5, c: 50, fail: '1@10,4@30', topology: 'line' },
    { solver: 'tracking', hidden: 5, batch: 4, compress: 'bits:8' },
    { solver: 'vrd2' },
  ])('that are killed again and again keep the bits, with %j', async (own) => {
    const server = await startServer();
    const options = { ...own, tol: 0, rounds: 300 };
    const hosted = { ...options, checkpoint: 5, timeout: 10 };
    const sites = splitsColumns(own.solver) ? columnSitesOn(server, hosted) : sitesOn(server, 3, hosted);
    const random = new Random(1, 'kills');
    for (let life = 0; life < 5; life++) {
      const hosts = sites.map((site) => site.spawn());
      // The first kill comes while the hosts are still planning.
      await Promise.race([server.mail(10 + Math.floor(life * random.uniform(150, 250))), endsOf(hosts)]);
      for (const { child } of hosts) {
        child.kill('SIGKILL');
        await setTimeout(random.uniform(0, 10));
      }
      await endsOf(hosts);
    }
    const ends = await endsOf(sites.map((site) => site.spawn()));
    const alone = await train(
      sites.flatMap(({ files }) => files),
      { ...options, target: 'y', testFraction: 0 },
    );
    for (const [index, { status, stderr }] of ends.entries()) {
      expect(status, stderr).toBe(0);
      expect(stderr).toMatch(/Going on from the checkpoint in .*, after [1-9]/);
      expect((await loadModel(sites[index].folder)).beta).toEqual(alone.model.beta);
    }
  });
});

/** A way to the server that can be cut, while the hosts at both ends live on. */
async function routeTo(server) {
  const sockets = [];
  const proxy = createServer((near) => {
    const far = connect(server.port, '127.0.0.1');
    sockets.push(
      near.on('error', () => {}),
      far.on('error', () => {}),
    );
    near.pipe(far).pipe(near);
  }).listen(0, '127.0.0.1');
  await once(proxy, 'listening');
  function cut() {
    proxy.close();
    for (const socket of sockets) socket.destroy();
  }
  onTestFinished(cut);
  return { url: `nats://127.0.0.1:${proxy.address().port}`, cut };
}

describe.skipIf(lacksNats)('with --on-loss continue', () => {
  const CONTINUE = { onLoss: 'continue', timeout: 3, hidden: 5, c: 0.5, solver: 'admm' };

  test('hosts that are cut in two claim the full answer on neither side', async () => {
    const server = await startServer();
    const route = await routeTo(server);
    const sites = sitesOn(server, 4, CONTINUE);
    const cut = ({ round }) => round >= 5 && route.cut();
    const runs = await Promise.all(
      sites.map((site, index) => site.run(cut, index < 2 ? {} : { nats: route.url })),
    );
    for (const run of runs.slice(0, 2)) {
      expect(run.result).toMatchObject({ status: 'partial', coverage: { hosts: [0, 1], lost: [2, 3] } });
      expect(missOf(run, 0, optimumOf(run, [...sites[0].rows, ...sites[1].rows]))).toBeLessThan(2e-5);
    }
    for (const { result } of runs.slice(2))
      expect([result.status, result.message]).toEqual([
        'interrupted',
        expect.stringContaining("this host's own nodes"),
      ]);
  });

  test('a host that was given up while it was suspended does not claim it either', async () => {
    const sites = sitesOn(await startServer(), 2, CONTINUE);
    const sleeper = sites[1].spawn();
    const run = await sites[0].run(({ round }) => round >= 5 && sleeper.child.kill('SIGSTOP'));
    sleeper.child.kill('SIGCONT');
    expect(run.result).toMatchObject({ status: 'partial', coverage: { hosts: [0] } });
    expect((await sleeper.ended).result.status).toMatch(/^(partial|interrupted)$/);
  });

  test('a host that reads in passes goes on with the sums that it has', async () => {
    const server = await startServer();
    const lines = Array.from(
      { length: 2000 },
      (_, row) => `${Array.from({ length: 40 }, (_, i) => (row * (i + 3)) % (i + 7))}\n`,
    ).join('');
    const [large, small] = [45, 1].map((times) => scratchFile('site.csv', lines.repeat(times)));
    const common =
      '--hidden 8 --c 1 --no-header --reference --test-fraction 0 --on-loss continue --timeout 3 --wait 120';
    const survivor = start(
      `host --nats ${server.url} --name run --index 0 --of 2 --json ${large} ${common} --memory 220MB --log-level debug`,
    );
    onTestFinished(() => void survivor.kill('SIGKILL'));
    const [printed, log] = [text(survivor.stdout), saying(survivor.stderr, /Setting up/)];
    const victim = startHost(server, 1, 2, `${small} ${common}`);
    expect(await log).toContain('read in passes');
    victim.child.kill('SIGKILL');
    const result = JSON.parse(await printed);
    expect(result).toMatchObject({ status: 'partial', coverage: { rows: 90_000, allRows: 92_000 } });
    expect(result.distance).toBeLessThan(1e-6);
  });
});
