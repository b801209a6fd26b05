import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createConnection, createServer } from 'node:net';
import { join } from 'node:path';
import { jetstreamManager } from '@nats-io/jetstream';
import { connect } from '@nats-io/transport-node';
import { expect, onTestFinished, vi } from 'vitest';
import { readSafetensors } from '../../src/files/safetensors.js';
import { finish, start } from './command.js';
import { programNamed, scratchFile, scratchFolder } from './files.js';

const SERVER = programNamed('nats-server');

/** For `describe.skipIf`. */
export const lacksNats = !SERVER;

/** Resolves with all that `stream` has written, once that matches. */
export function saying(stream, pattern) {
  let text = '';
  return new Promise((resolve, reject) => {
    stream.on('data', (chunk) => {
      text += chunk;
      if (pattern.test(text)) resolve(text);
    });
    stream.on('end', () => reject(new Error(`It never said ${pattern}: ${text}`)));
  });
}

/** A server's settings, which put every client in one account, as one user. */
export function accountWith({ permissions = {}, ...account } = {}) {
  const users = [{ user: 'me', password: 'mine', permissions }];
  return `no_auth_user: me\naccounts: ${JSON.stringify({ own: { jetstream: 'enabled', users, ...account } }, null, 1)}`;
}

/** A server on loopback, which ends with the test. */
export async function startServer(config = '', jetstream = true) {
  const folder = scratchFolder();
  const flags = [
    '-a',
    '127.0.0.1',
    '-c',
    scratchFile('nats.conf', config),
    ...(jetstream ? ['-js', '-sd', folder] : []),
  ];
  const server = {
    folder,
    port: -1,
    async start() {
      server.child = spawn(SERVER, [...flags, '-p', String(server.port)]);
      const log = await saying(server.child.stderr, /Server is ready/);
      server.port = Number(/client connections on 127.0.0.1:(\d+)/.exec(log)[1]);
      server.url = `nats://127.0.0.1:${server.port}`;
    },
    async stop(signal = 'SIGKILL') {
      if (server.child.kill(signal)) await once(server.child, 'exit');
    },
    async client(options = {}) {
      const connection = await connect({ servers: server.url, ...options });
      onTestFinished(() => connection.close());
      const manager = await jetstreamManager(connection);
      return { connection, manager, streams: async () => (await manager.streams.names().next()).sort() };
    },
    /** Resolves once this many more frames have passed between the hosts. */
    async mail(frames) {
      const connection = await connect({ servers: server.url });
      for await (const _ of connection.subscribe('coppice.*.mail.>', { max: frames }));
      await connection.close();
    },
  };
  await server.start();
  onTestFinished(() => server.stop());
  return server;
}

/** Three servers on loopback that form a cluster, once it has a leader. */
export async function startCluster() {
  const probes = await Promise.all(
    [0, 1, 2].map(async () => {
      const probe = createServer().listen(0, '127.0.0.1');
      await once(probe, 'listening');
      return probe;
    }),
  );
  const addresses = probes.map((probe) => `127.0.0.1:${probe.address().port}`);
  await Promise.all(probes.map((probe) => once(probe.close(), 'close')));
  const routes = JSON.stringify(addresses.map((address) => `nats://${address}`));
  // The servers do not tell clients of each other, so only --nats can lead a host to another.
  const servers = await Promise.all(
    addresses.map((address, i) =>
      startServer(
        `server_name: s${i}\ncluster { name: three, listen: "${address}", routes: ${routes}, no_advertise: true }`,
      ),
    ),
  );
  const connection = await connect({
    servers: servers.map(({ url }) => url),
    reconnectTimeWait: 100,
    pingInterval: 1000,
  });
  onTestFinished(() => connection.close());
  const { streams } = await jetstreamManager(connection, { checkAPI: false, timeout: 1000 });
  const patiently = (ask) => vi.waitFor(ask, { timeout: 60_000, interval: 200 });
  await patiently(() => streams.add({ name: 'ready', num_replicas: 3 }));
  return {
    servers,
    /** Three hosts, each of which lists another server first. */
    startHosts: (flags) =>
      servers.map((_, index) => {
        const urls = [...servers.slice(index), ...servers.slice(0, index)].map(({ url }) => url);
        return startHost({ url: urls.join() }, index, 3, flags);
      }),
    /** The server that leads a stream. */
    leaderOf: (name) => patiently(async () => servers[(await streams.info(name)).cluster.leader.slice(1)]),
    streams: () => patiently(async () => (await streams.names().next()).filter((name) => name !== 'ready')),
  };
}

/**
 * Stands before a server, and passes it `bytesPerSecond` from each client. Once `losesMailTo` is a host's number, that
 * host's mail goes to a subject that nobody hears.
 */
export async function startProxy(server, bytesPerSecond = Infinity) {
  const proxy = {};
  const listener = createServer({ noDelay: true }, (client) => {
    const upstream = createConnection({ host: '127.0.0.1', port: server.port, noDelay: true });
    client.on('data', (chunk) => {
      const [from, to] = ['mail', 'lost'].map((word) => `PUB coppice.run.${word}.${proxy.losesMailTo}.`);
      upstream.write(chunk.toString('latin1').replaceAll(from, to), 'latin1');
      if (bytesPerSecond === Infinity) return;
      client.pause();
      setTimeout(() => client.resume(), (1e3 * chunk.length) / bytesPerSecond);
    });
    upstream.pipe(client);
    client.on('close', () => upstream.destroy());
    for (const socket of [client, upstream]) socket.on('error', () => client.destroy());
  });
  await once(listener.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void listener.close());
  return Object.assign(proxy, { url: `nats://127.0.0.1:${listener.address().port}` });
}

/** One host, in a process of its own. */
export function startHost(server, index, of, flags, env = {}) {
  const out = scratchFolder();
  const child = start(
    `host --nats ${server.url} --name run --index ${index} --of ${of} --json --out ${out} ${flags}`,
    env,
  );
  onTestFinished(() => void child.kill('SIGKILL'));
  const ended = finish(child).then((end) => ({ ...end, out, result: end.stdout && JSON.parse(end.stdout) }));
  return { child, ended };
}

/** A host for each of `own`, which holds its own flags. */
export const startHosts = (server, own, common, env) =>
  own.map((flags, index) => startHost(server, index, own.length, `${common} ${flags}`, env));

export const endsOf = (hosts) => Promise.all(hosts.map(({ ended }) => ended));

/** Checks that every host has the model, and every node's weights, that this command gives on one machine. */
export async function expectSameBits(hosts, command) {
  const out = scratchFolder();
  const ends = await endsOf(hosts);
  const alone = await finish(start(`${command} --json --out ${out}`));
  expect(alone.status, alone.stderr).toBe(0);
  const { status, rounds, disagreement, cost, traffic, simulated, data, graph } = JSON.parse(alone.stdout);
  const betasIn = async (folder) =>
    Buffer.from(
      new Float64Array((await readSafetensors(join(folder, 'nodes.safetensors'))).tensors.beta.values).buffer,
    );
  for (const end of ends) {
    expect(end.status, end.stderr).toBe(0);
    expect(end.result).toMatchObject({
      status,
      rounds,
      disagreement,
      traffic,
      graph,
      data: { rows: data.rows },
    });
    expect(end.result.simulated).toEqual(simulated);
    if (cost !== undefined) expect(end.result.cost / cost).toBeCloseTo(1, 9);
    expect(
      readFileSync(join(end.out, 'model.safetensors')).equals(readFileSync(join(out, 'model.safetensors'))),
    ).toBe(true);
    expect((await betasIn(end.out)).equals(await betasIn(out))).toBe(true);
  }
  return { ends, alone: JSON.parse(alone.stdout) };
}
