import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { Hosts } from '../../src/hosts/hosts.js';
import { connectToServer } from '../../src/hosts/server.js';
import { programNamed, scratchFolder } from '../support/files.js';
import {
  accountWith,
  expectSameBits,
  lacksNats,
  startCluster,
  startHost,
  startHosts,
  startServer,
} from '../support/nats.js';

const SINC = 'sinc --nodes 6 --hidden 10 --tol 0';
/** A host that waited this out would fail its test. */
const PATIENT = '--timeout 1000';

async function addressReached(access) {
  const { connection } = await connectToServer(access, 60);
  await connection.close();
  return connection.getServer();
}

describe.skipIf(lacksNats || !programNamed('openssl'))('a certificate', () => {
  async function serverFor(names) {
    const [cert, key] = ['cert.pem', 'key.pem'].map((name) => join(scratchFolder(), name));
    const request = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=hub -addext subjectAltName=${names}`;
    execFileSync('openssl', [...request.split(' '), '-keyout', key, '-out', cert], { stdio: 'pipe' });
    const { port, url } = await startServer(`tls { cert_file: "${cert}", key_file: "${key}" }`);
    return { url, cert, at: (host) => addressReached({ nats: `tls://${host}:${port}`, tlsCa: cert }) };
  }

  test('is checked against the IP address that was given, and not against localhost', async () => {
    const [right, wrong] = await Promise.all(['IP:127.0.0.1', 'DNS:localhost'].map(serverFor));
    expect(await right.at('127.0.0.1')).toMatch('127.0.0.1');
    await expect(wrong.at('127.0.0.1')).rejects.toThrow(/IP: 127.0.0.1 is not in the cert's list.*--tls-ca/);
  });

  test('is checked likewise if it is the server that asks for TLS', async () => {
    const server = await serverFor('IP:127.0.0.1');
    const env = { NODE_EXTRA_CA_CERTS: server.cert };
    const { status, stderr } = await startHost(server, 0, 1, `--experiment ${SINC} --rounds 1`, env).ended;
    expect(status, stderr).toBe(0);
  });
});

describe.skipIf(lacksNats)('an account', () => {
  test('that requires max_bytes, and has 20 MB, carries far more mail than that', async () => {
    const server = await startServer(
      accountWith({ jetstream: { max_file: 20e6, max_bytes_required: true } }),
    );
    const flags = 'sinc --nodes 2 --hidden 500 --solver pushsum --rounds 24 --tol 0';
    const { ends } = await expectSameBits(
      startHosts(server, ['', ''], `--experiment ${flags}`),
      `run ${flags}`,
    );
    for (const { result } of ends) expect(result.host.sent.bytes).toBeGreaterThan(20e6);
  });

  const denying = (act, subject) => ({ permissions: { [act]: { deny: [subject] } } });
  test.each([
    [
      'too little storage',
      { jetstream: { max_file: 5e5 } },
      /insufficient storage.* one stream, with 1.1 MB/,
    ],
    ['too small a stream', { jetstream: { max_file: 20e6, disk_max_stream_bytes: 1e5 } }, /with 1.1 MB/],
    ['no JetStream', { jetstream: 'disabled' }, /Enable JetStream for this account/],
    [
      'no right to send mail',
      denying('publish', 'coppice.*.mail.1.>'),
      /user publish to coppice.run.mail.1\./,
    ],
    ['no right to read mail', denying('subscribe', 'coppice.>'), /user subscribe to coppice.run.mail.0\./],
    ['no right to join', denying('publish', 'coppice.*.roll.*'), /user publish to coppice.run.roll.0\./],
    ['no right to make streams', denying('publish', '$JS.API.>'), /user publish to \$JS.API.STREAM/],
    ['no right to replies', denying('subscribe', '_INBOX.>'), /user subscribe to _INBOX\./],
  ])('with %s is named before the others have come', async (_, account, cause) => {
    const server = await startServer(accountWith(account));
    const { status, stderr } = await startHost(server, 0, 2, `--experiment ${SINC} ${PATIENT}`).ended;
    expect([status, stderr]).toEqual([2, expect.stringMatching(cause)]);
    expect(stderr).toMatch(/^coppice: The NATS server at 127.0.0.1:\d+ .*--creds.*\n$/);
  });
});

describe.skipIf(lacksNats)('on a real server', () => {
  test('a list is tried in order, and its credentials may have commas', async () => {
    const { port } = await startServer('authorization { user: me, password: "1,b" }');
    const [dead, live] = ['127.0.0.1:1', `127.0.0.1:${port}`];
    for (const nats of [`me:1,b@${live}`, `nats://me:1,b@${dead},${live}`, `${dead}, nats://me:1,b@${live}`])
      expect(await addressReached({ nats })).toBe(live);
    await expect(addressReached({ nats: `a:b@${dead},me:1,b@${live}` })).rejects.toThrow(
      'different credentials',
    );
    await expect(addressReached({ nats: `${dead},http://${live}` })).rejects.toThrow(
      '--nats is not an address',
    );
  });

  test('mail that is dropped at random is sent again', async () => {
    const lossy = [{ destination: 'coppice.run.mail.>', weight: '95%' }];
    const server = await startServer(accountWith({ mappings: { 'coppice.run.mail.>': lossy } }));
    const flags = `${SINC} --rounds 10`;
    await expectSameBits(startHosts(server, ['', ''], `--experiment ${flags}`), `run ${flags}`);
  });

  test('hosts that are out of step say so', async () => {
    const { url } = await startServer();
    const settings = { name: 'run', of: 2, version: '1', timeout: 60, wait: 60 };
    const hosts = await Promise.all(
      [0, 1].map((index) => Hosts.join({ nats: url }, { ...settings, index }, {})),
    );
    onTestFinished(() => Promise.all(hosts.map((host) => host.leave('failed'))));
    const gathers = await Promise.allSettled(hosts.map((host) => host.gather(0, `round ${host.index}`)));
    expect(gathers.map(({ reason }) => reason?.message)).toEqual([
      expect.stringContaining('out of step: host 1 sent "round 1" where "round 0" was due'),
      expect.stringContaining('out of step: host 0 sent "round 0" where "round 1" was due'),
    ]);
  });
});

test.skipIf(lacksNats)(
  "a cluster of three goes on with the same bits when the stream's leader is killed",
  async () => {
    const cluster = await startCluster();
    const flags = `${SINC} --rounds 1000`;
    const hosts = cluster.startHosts(`--experiment ${flags} ${PATIENT}`);
    await cluster.servers[0].mail(100);
    await (await cluster.leaderOf('coppice-roll-run')).stop();
    const { ends } = await expectSameBits(hosts, `run ${flags}`);
    expect(ends.filter(({ stderr }) => stderr.includes('Lost the connection'))).toHaveLength(1);
  },
);
