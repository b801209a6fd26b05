import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { Membership } from '../../src/hosts/membership.js';
import { NatsStreams } from '../../src/hosts/nats-streams.js';
import { loadModel } from '../../src/index.js';
import { expectRefusal, resultOf, WITH_FIGURES } from '../support/command.js';
import { libsvmFile, sparseRows } from '../support/dfog.js';
import { scratchFile, scratchFolder } from '../support/files.js';
import {
  endsOf,
  expectSameBits,
  lacksNats,
  startHost,
  startHosts,
  startProxy,
  startServer,
} from '../support/nats.js';
import { solverFailingBy, solverWith } from '../support/own-solvers.js';
import { csvFile, homes } from '../support/tables.js';

const THREE = ['', '--workers 2', ''];
const SINC = 'sinc --nodes 6 --hidden 10 --tol 0';
const ENDLESS = `--experiment ${SINC} --rounds 1000000000`;

describe.skipIf(lacksNats)('when the server', () => {
  test.each(['SIGTERM', 'SIGKILL'])(
    'restarts twice after %s, the run ends with the same bits',
    async (signal) => {
      const server = await startServer();
      const hosts = startHosts(server, THREE, `--experiment ${SINC} --rounds 1200`);
      for (const pause of [0, 700]) {
        await server.mail(300);
        await server.stop(signal);
        await setTimeout(pause);
        await server.start();
      }
      const { ends } = await expectSameBits(hosts, `run ${SINC} --rounds 1200`);
      for (const { stderr } of ends) expect(stderr).toContain('Lost the connection');
      expect(await (await server.client()).streams()).toEqual([]);
    },
  );

  test('restarts amid messages of many frames, likewise', async () => {
    const server = await startServer();
    const flags = 'sinc --nodes 3 --hidden 800 --solver pushsum --rounds 12 --tol 0';
    const hosts = startHosts(server, THREE, `--experiment ${flags}`);
    await server.mail(70);
    await server.stop();
    await server.start();
    await expectSameBits(hosts, `run ${flags}`);
  });

  test('stays away, the hosts stop and save', async () => {
    const server = await startServer();
    const hosts = startHosts(server, ['', ''], `${ENDLESS} --timeout 2 --wait 60`);
    await server.mail(500);
    await server.stop();
    for (const { status, result } of await endsOf(hosts))
      expect([status, result.message]).toEqual([
        130,
        expect.stringContaining("has not reached the run's streams on the server for 2 s"),
      ]);
  });

  test('loses mail, the hosts do not wait for ever', async () => {
    const server = await startServer();
    const proxy = await startProxy(server);
    const hosts = startHosts(proxy, ['', ''], `${ENDLESS} --timeout 2 --wait 60`);
    await server.mail(500);
    proxy.losesMailTo = 1;
    for (const { result } of await endsOf(hosts))
      expect(result.message).toMatch(/Host \d's mail has not got through for 2 s/);
  });

  test('will not keep streams, the error gives its reason', async () => {
    const server = await startServer();
    await (await server.client()).manager.streams.add({ name: 'greedy', subjects: ['coppice.>'] });
    expect(await startHost(server, 0, 2, '--experiment sinc').ended).toMatchObject({
      status: 1,
      stderr: expect.stringContaining("will not keep this run's streams: subjects overlap"),
    });
  });

  test("has lost the files of a run's membership, the next host makes it again", async () => {
    const server = await startServer();
    const { connection } = await server.client();
    await (await NatsStreams.of(connection, { name: 'run', index: 0, timeout: 60 })).create();
    // Once restarted, it holds none of them open.
    await server.stop('SIGTERM');
    await server.start();
    rmSync(join(server.folder, 'jetstream/$G/streams/coppice-roll-run'), { recursive: true });
    await expectSameBits(startHosts(server, [''], `--experiment ${SINC}`), `run ${SINC}`);
  });

  test('is not there, or has no JetStream, the error says so', async () => {
    const server = await startServer('', false);
    expect(await startHost(server, 0, 2, '--experiment sinc').ended).toMatchObject({
      status: 1,
      stderr: expect.stringMatching(/^coppice: .* has no JetStream. Start it with -js.\n$/),
    });
    await server.stop();
    expect(await startHost(server, 0, 2, '--experiment sinc --timeout 1000').ended).toMatchObject({
      status: 1,
      stderr: expect.stringMatching(
        /^coppice: Cannot use the NATS server at 127.0.0.1:\d+: connection refused/,
      ),
    });
  });
});

describe.skipIf(lacksNats)('when a host', () => {
  test('is killed, the others name it, and save their last whole round', async () => {
    const server = await startServer();
    const hosts = startHosts(server, THREE, `${ENDLESS} --timeout 2 --wait 60`, WITH_FIGURES);
    await server.mail(1000);
    hosts[2].child.kill('SIGKILL');
    const ends = (await endsOf(hosts)).slice(0, 2);
    for (const { status, stderr, result, out } of ends) {
      expect([status, result.status]).toEqual([130, 'interrupted']);
      for (const text of [stderr, result.message])
        expect(text).toContain('Host 2 has shown no sign of life for 2 s.');
      expect(existsSync(join(out, 'report.html'))).toBe(true);
    }
    const out = scratchFolder();
    await resultOf(`run ${SINC} --rounds ${ends[0].result.rounds} --out ${out}`);
    expect((await loadModel(ends[0].out)).beta).toEqual((await loadModel(out)).beta);
    expect(await (await server.client()).streams()).toEqual([]);
  });

  test('is killed under dfog, the other saves the weights of the last check', async () => {
    const server = await startServer();
    const rows = sparseRows(20_000, 4);
    const files = [libsvmFile(rows), libsvmFile(rows)];
    const hosts = startHosts(server, files, '--solver dfog --timeout 2 --wait 60');
    await server.mail(3000);
    hosts[0].child.kill('SIGKILL');
    const { result, out } = await hosts[1].ended;
    expect([result.status, result.message]).toEqual([
      'interrupted',
      expect.stringContaining('Host 0 has shown no sign'),
    ]);
    const whole = scratchFolder();
    await resultOf(`train ${files.join(' ')} --solver dfog --rounds ${result.rounds} --out ${whole}`);
    expect((await loadModel(out)).beta).toEqual((await loadModel(whole)).beta);
  });

  test('gets Ctrl-C, all stop and save, without waiting for the timeout', async () => {
    const server = await startServer();
    const hosts = startHosts(server, THREE, `${ENDLESS} --timeout 1000`);
    await server.mail(500);
    hosts[1].child.kill('SIGINT');
    for (const { status, result } of await endsOf(hosts))
      expect([status, result.message]).toEqual([130, expect.stringContaining('Host 1 was interrupted.')]);
    expect(await (await server.client()).streams()).toEqual([]);
  });

  test('fails in its solver, the others name it', async () => {
    const hosts = startHosts(
      await startServer(),
      THREE,
      `--experiment ${SINC} --timeout 1000 --solver ${solverFailingBy("throw new Error('private')")}`,
    );
    const [first, , last] = await endsOf(hosts);
    expect([last.status, last.stderr]).toEqual([1, expect.stringContaining('private')]);
    expect(first.result.message).toContain('Host 2 stopped at an error');
    expect(first.stdout + first.stderr).not.toContain('private');
  });

  test('is slower than the timeout in every round, it is waited for', async () => {
    const solver = solverWith(
      'update(state) { Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, Number(process.env.PAUSE)); return state; }',
    );
    const server = await startServer();
    const flags = `--experiment sinc --nodes 40 --hidden 5 --tol 0 --rounds 1 --workers 1 --solver ${solver} --timeout 2 --wait 60`;
    const ends = await endsOf(
      ['0', '250'].map((PAUSE, index) => startHost(server, index, 2, flags, { PAUSE })),
    );
    expect(ends.map(({ result }) => result.status)).toEqual(['finished', 'finished']);
    expect(ends[1].result.roundMicros.max).toBeGreaterThan(4e6);
  });

  test('joins just as others make or remove the streams, it is not refused', async () => {
    const server = await startServer();
    const clients = await Promise.all(Array.from({ length: 8 }, () => server.client()));
    const watcher = { frames() {}, onAllJoined() {}, onEnd() {} };
    async function comeAndGo({ connection }, index) {
      const settings = { name: 'run', index, of: 8, version: '1', timeout: 2, wait: 60 };
      const membership = new Membership(await NatsStreams.of(connection, settings), settings, watcher);
      await membership.join();
      await membership.leave({ cause: 'done', host: index }).catch(() => {});
    }
    for (let run = 0; run < 25; run++) {
      const joins = await Promise.allSettled(clients.map(comeAndGo));
      expect(joins.filter(({ reason }) => reason)).toEqual([]);
    }
  });

  test('never comes, the others name it', async () => {
    const server = await startServer();
    expect(await startHost(server, 1, 2, '--experiment sinc --timeout 1').ended).toMatchObject({
      status: 1,
      stderr: expect.stringContaining('coppice: Host 0 did not join within 1 s.'),
    });
    expect(await (await server.client()).streams()).toEqual([]);
  });

  test('has a living twin it is refused, but it takes over from a run that was killed', async () => {
    const server = await startServer();
    const killed = startHosts(server, ['', ''], ENDLESS);
    await server.mail(200);
    expect(await startHost(server, 1, 2, ENDLESS).ended).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('already has a host 1'),
    });
    await server.mail(200);
    for (const { child } of killed) child.kill('SIGKILL');
    await endsOf(killed);

    const late = startHost(server, 1, 2, `--experiment ${SINC} --seed 2`);
    await setTimeout(4000);
    await expectSameBits(
      [startHost(server, 0, 2, `--experiment ${SINC} --seed 2`), late],
      `run ${SINC} --seed 2`,
    );
    expect(await (await server.client()).streams()).toEqual([]);
  });
});

describe.skipIf(lacksNats)('hosts that differ all name', () => {
  const without = (column) =>
    csvFile(
      homes(30),
      Object.keys(homes(1)[0]).filter((name) => name !== column),
    );
  const solverFile = (comment) =>
    scratchFile(
      'mine.mjs',
      `export { default } from '${new URL('../fixtures/own-dcelm.js', import.meta.url)}'; // ${comment}`,
    );

  test.each([
    ['a setting', () => ['', '--hidden 200', '--hidden 9'], /--hidden is 200 on host 0, and 9 on host 2\./],
    ['the seed', () => ['--seed 1', '--seed 2', ''], /--seed is 1 on host 0, and 2 on host 1\./],
    [
      'the kind of solver',
      () => ['', '--solver dfog', ''],
      /--solver is "one that splits rows" on host 0, and "dfog" on host 1\./,
    ],
    [
      "a solver's text",
      () => ['a', 'a', 'b'].map((text) => `--solver ${solverFile(text)}`),
      /--solver is "a file with SHA-256 \w+" on host 0, and .* on host 2\./,
    ],
    ['the number of hosts', () => ['', '--of 3'], /--of is [23] on host [01], and [23] on host [01]\./],
    [
      'a column',
      () => ['', without('rooms'), ''],
      /rows.csv on host 1 lacks "rooms", which \S+rows.csv on host 0 has\./,
    ],
  ])('%s', async (_, own, cause) => {
    const server = await startServer();
    const hosts = startHosts(
      server,
      own().map((flags, i) => `${csvFile(homes(30, i + 1))} ${flags}`),
      '--target price',
    );
    for (const { status, stderr } of await endsOf(hosts))
      expect([status, stderr]).toEqual([2, expect.stringMatching(cause)]);
    expect(await (await server.client()).streams()).toEqual([]);
  });

  test('the version', async () => {
    const server = await startServer();
    const { connection } = await server.client();
    let beat = 0;
    const other = setInterval(
      () =>
        connection.publish(
          'coppice.run.roll.1',
          JSON.stringify({ id: 'a', version: '9.9.9', of: 2, beat: beat++ }),
        ),
      50,
    );
    const { status, stderr } = await startHost(server, 0, 2, '--experiment sinc').ended;
    clearInterval(other);
    expect([status, stderr]).toEqual([
      2,
      expect.stringMatching(/version of Coppice is \S+ on host 0, and "9.9.9" on host 1/),
    ]);
  });
});

test.each([
  ['--name a --index 0 --of 2 a.csv', /needs --nats, --name, --index and --of/],
  ['--nats 127.0.0.1:1 --name a.b --index 0 --of 2 a.csv', /--name "a.b" is not up to 64 letters/],
  ['--nats 127.0.0.1:1 --name a --index 2 --of 2 a.csv', /--index 2 is not below --of 2/],
  ['--nats 127.0.0.1:1 --name a --index 0 --of 2', /files, or --experiment/],
  ['--nats 127.0.0.1:1 --name a --index 0 --of 2 a.csv --solver sgd', /use --solver dfog/],
  ['--nats http://127.0.0.1:1 --name a --index 0 --of 2 a.csv', /--nats is not an address/],
  ['--nats 127.0.0.1:1 --name a --index 0 --of 2 a.csv --creds nonesuch', /Cannot read nonesuch/],
])('host %s is refused', (flags, cause) => expectRefusal(`host ${flags}`, cause, { NATS_URL: '' }));
