import { setTimeout } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { endsOf, expectSameBits, lacksNats, startCluster } from '../support/nats.js';

const SINC = 'sinc --nodes 6 --hidden 10 --tol 0';
const FLAGS = `${SINC} --rounds 1000`;

describe.skipIf(lacksNats)('a cluster of three', () => {
  test.each([0, 1, 2])(
    'gives the same bits if server %i is killed, and takes another run without it',
    async (lost) => {
      const cluster = await startCluster();
      const run = () =>
        expectSameBits(cluster.startHosts(`--experiment ${FLAGS} --timeout 1000`), `run ${FLAGS}`);
      const first = run();
      await cluster.servers[lost].mail(100);
      await cluster.servers[lost].stop();
      await first;
      await run();
      expect(await cluster.streams()).toEqual([]);
    },
  );

  test("gives the same bits if the stream's leader hangs", async () => {
    const cluster = await startCluster();
    const hosts = cluster.startHosts(`--experiment ${FLAGS} --timeout 40`);
    await cluster.servers[0].mail(100);
    (await cluster.leaderOf('coppice-roll-run')).child.kill('SIGSTOP');
    await expectSameBits(hosts, `run ${FLAGS}`);
  });

  test("keeps the hosts in touch for longer than their timeout after the stream's leader is killed", async () => {
    const cluster = await startCluster();
    const hosts = cluster.startHosts(`--experiment ${SINC} --rounds 1000000000 --timeout 25`);
    await cluster.servers[0].mail(100);
    await (await cluster.leaderOf('coppice-roll-run')).stop();
    await setTimeout(30_000);
    hosts[1].child.kill('SIGINT');
    for (const { result } of await endsOf(hosts)) expect(result.message).toContain('Host 1 was interrupted.');
  });

  test('is named if two of its servers are down', async () => {
    const cluster = await startCluster();
    await Promise.all(cluster.servers.slice(1).map((server) => server.stop()));
    for (const { status, stderr } of await endsOf(cluster.startHosts(`--experiment ${SINC} --timeout 2`)))
      expect([status, stderr]).toEqual([1, expect.stringContaining('most of its servers must be up')]);
  });
});
