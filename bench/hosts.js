import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { jetstreamManager } from '@nats-io/jetstream';
import { connect } from '@nats-io/transport-node';
import { createGraph, linksOf } from '../dist/src/index.js';
import { PADDING } from '../dist/src/kernels/backend.js';
import { byteSize, grouped } from '../dist/src/text.js';
import { coppiceCommand } from './command.js';
import { inScratchFolder, interleave, startTable } from './measure.js';

const [NODES, HIDDEN, ROUNDS] = [100, 25, 3000];
const peer = (name) => fileURLToPath(new URL(`peers/${name}.js`, import.meta.url));

export const outputOf = async ([program, ...words]) =>
  JSON.parse((await promisify(execFile)(program, words)).stdout);

/** Bytes that each host has for each other one in a round, worked out from the graph alone. */
function batchSizes(hosts) {
  const hostOf = (node) => Math.floor((node * hosts) / NODES);
  const senders = Array.from({ length: hosts }, () => Array.from({ length: hosts }, () => new Set()));
  for (const { from, to } of linksOf(createGraph('geometric', { nodes: NODES }))) {
    senders[hostOf(from)][hostOf(to)].add(from);
    senders[hostOf(to)][hostOf(from)].add(to);
  }
  return senders.map((row, host) =>
    row.map(({ size }, other) => (host === other ? 0 : 8 * size * Math.ceil(HIDDEN / PADDING) * PADDING)),
  );
}

export async function withServer(folder, work) {
  const server = spawn('nats-server', ['-js', '-sd', folder, '-a', '127.0.0.1', '-p', '-1']);
  try {
    let log = '';
    while (!log.includes('Server is ready')) log += (await once(server.stderr, 'data'))[0];
    await work(`nats://${/client connections on (\S+)/.exec(log)[1]}`);
  } finally {
    server.kill();
    await once(server, 'exit');
  }
}

/** The paper's MNIST on several hosts, beside an exchange of the same batches that does nothing else. */
export function hosts() {
  const row = startTable('coppice host --experiment mnist, on loopback', [
    'Hosts',
    'Rounds a second',
    'Bytes a round',
    'Bare: bytes a round',
    'Bare, acknowledged',
    'v that',
    'Bare, unacknowledged',
    'v that',
    'Bare, unstored',
    'v that',
  ]);
  return inScratchFolder((folder) =>
    withServer(folder, async (url) => {
      const connection = await connect({ servers: url });
      const { streams } = await jetstreamManager(connection);
      for (const count of [2, 4]) {
        const sizes = batchSizes(count);
        const onEachHost = (command) => Promise.all(sizes.map((_, index) => outputOf(command(index))));
        let sent;
        const coppice = async () => {
          const results = await onEachHost((index) =>
            coppiceCommand(
              ...`host --nats ${url} --name bench --index ${index} --of ${count} --experiment mnist --rounds ${ROUNDS}`.split(
                ' ',
              ),
            ),
          );
          sent = results.reduce((sum, { host }) => sum + host.sent.bytes, 0);
          // The stopping tests and the scoring are counted too, which the peer has none of.
          return Math.max(...results.map(({ seconds }) => seconds.rounds + seconds.observe));
        };
        const timePeer = async (name, options) => {
          const results = await onEachHost((index) => [
            process.execPath,
            peer(name),
            JSON.stringify({ url, index, sizes: sizes[index], rounds: ROUNDS, ...options }),
          ]);
          return Math.max(...results.map(({ seconds }) => seconds));
        };
        // A work queue frees a message once it is acknowledged; the other stream keeps them all.
        const bare = (acknowledges) => async () => {
          await streams.add({
            name: 'bare',
            subjects: ['bare.>'],
            retention: acknowledges ? 'workqueue' : 'limits',
          });
          return timePeer('jetstream', { stream: 'bare', acknowledges }).finally(() =>
            streams.delete('bare'),
          );
        };
        const peers = { queue: bare(true), log: bare(false), unstored: () => timePeer('nats') };
        const { time, speedUp } = await interleave({ coppice, ...peers }, 5);
        const rate = (name) => grouped(Math.round(ROUNDS / time(name)));
        const bareBytes = sizes.flat().reduce((sum, size) => sum + size);
        row(
          count,
          rate('coppice'),
          byteSize(sent / ROUNDS),
          byteSize(bareBytes),
          rate('queue'),
          speedUp('coppice', 'queue'),
          rate('log'),
          speedUp('coppice', 'log'),
          rate('unstored'),
          speedUp('coppice', 'unstored'),
        );
      }
      await connection.close();
    }),
  );
}
