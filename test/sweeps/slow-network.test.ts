import { expect, test } from 'vitest';
import { expectSameBits, lacksNats, startHosts, startProxy, startServer } from '../support/nats.js';

test.skipIf(lacksNats)(
  'a message that takes longer than the timeout to send holds up no heartbeat',
  async () => {
    const flags = 'sinc --nodes 2 --hidden 1100 --solver tree --c 1';
    const hosts = startHosts(
      await startProxy(await startServer(), 150e3),
      ['', ''],
      `--experiment ${flags} --timeout 25`,
    );
    const { ends } = await expectSameBits(hosts, `run ${flags}`);
    expect(Math.max(...ends.map(({ result }) => result.host.sent.bytes))).toBeGreaterThan(25 * 150e3);
    for (const { stderr } of ends) expect(stderr).not.toContain('Lost the connection');
  },
);
