import { once } from 'node:events';
import { createConnection, createServer } from 'node:net';
import { duration, rounded } from '../dist/src/text.js';
import { coppiceCommand } from './command.js';
import { outputOf, withServer } from './hosts.js';
import { inScratchFolder, startTable } from './measure.js';

/** Each host is one node of a ring, so that every link is a real one. */
const CASES = [
  { hosts: 2, milliseconds: 20, flags: '--solver admm --hidden 100 --rounds 150' },
  { hosts: 4, milliseconds: 20, flags: '--solver admm --hidden 100 --rounds 150' },
  { hosts: 4, milliseconds: 80, flags: '--solver admm --hidden 100 --rounds 50' },
  { hosts: 4, milliseconds: 20, megabits: 0.25, flags: '--solver admm --hidden 400 --rounds 160' },
  {
    hosts: 4,
    milliseconds: 20,
    megabits: 0.25,
    flags: '--solver admm --hidden 400 --rounds 160 --compress bits:4',
  },
  { hosts: 2, milliseconds: 20, megabits: 2, flags: '--solver tree --hidden 400' },
  { hosts: 4, milliseconds: 20, megabits: 2, flags: '--solver tree --hidden 400' },
];

/** Stands before the server, and holds back all that each host sends as a link would. */
async function withProxy(url, { milliseconds, bytesPerSecond }, work) {
  const proxy = createServer({ noDelay: true }, (client) => {
    const server = createConnection({ host: '127.0.0.1', port: new URL(url).port, noDelay: true });
    let [freeAt, passed] = [0, Promise.resolve()];
    client.on('data', (chunk) => {
      freeAt = Math.max(freeAt, performance.now()) + (1e3 * chunk.length) / bytesPerSecond;
      const due = new Promise((resolve) => setTimeout(resolve, freeAt + milliseconds - performance.now()));
      passed = passed.then(() => due).then(() => server.write(chunk));
    });
    client.on('close', () => passed.then(() => server.end()));
    server.pipe(client);
    for (const socket of [client, server]) socket.on('error', () => client.destroy());
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  return work(`nats://127.0.0.1:${proxy.address().port}`).finally(() => proxy.close());
}

/** The seconds that the slowest host's rounds really took, and those that were simulated. */
async function runHosts(url, hosts, flags) {
  const common = `host --nats ${url} --name bench --of ${hosts} --experiment sinc --nodes ${hosts} --topology ring --tol 0`;
  const results = await Promise.all(
    Array.from({ length: hosts }, (_, index) =>
      outputOf(coppiceCommand(...`${common} --index ${index} ${flags}`.split(' '))),
    ),
  );
  return { ...results[0], measured: Math.max(...results.map(({ seconds }) => seconds.rounds)) };
}

/** Simulated time, beside real hosts on links as slow. */
export function network() {
  const row = startTable('Simulated time against hosts behind a proxy', [
    'Hosts',
    'Links',
    'Run',
    'Simulated',
    'Measured',
    'Error',
  ]);
  return inScratchFolder((folder) =>
    withServer(folder, async (url) => {
      for (const { hosts, milliseconds, megabits, flags } of CASES) {
        const prompt = await runHosts(url, hosts, flags);
        const links = `--latency ${milliseconds}ms${megabits ? ` --bandwidth ${megabits}Mbit` : ''}`;
        // A host has one line to the server, which must carry all the links that it sends on at once.
        const lines = flags.includes('tree') ? 1 : Math.min(2, hosts - 1);
        const bytesPerSecond = (lines * 1e6 * (megabits ?? Infinity)) / 8;
        const { simulated, measured } = await withProxy(url, { milliseconds, bytesPerSecond }, (slow) =>
          runHosts(slow, hosts, `${flags} ${links} --compute ${prompt.measured / prompt.rounds}s`),
        );
        const error = `${rounded(100 * (simulated.rounds / measured - 1), 2)}%`;
        row(hosts, links, flags, duration(simulated.rounds), duration(measured), error);
      }
    }),
  );
}
