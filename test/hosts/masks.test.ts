import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { Matrix } from 'ml-matrix';
import { describe, expect, test } from 'vitest';
import { FrameReader } from '../../src/hosts/frames.js';
import { newIdentity } from '../../src/hosts/identity.js';
import { host, InputError } from '../../src/index.js';
import { hiddenOutput } from '../support/algebra.js';
import { coppice, expectRefusal } from '../support/command.js';
import { scratchFile, scratchFolder } from '../support/files.js';
import { found } from '../support/found.js';
import { lacksNats, startServer } from '../support/nats.js';
import { missOf, optimumOf } from '../support/optimum.js';
import { LABELLED_SCHEMA } from '../support/schemas.js';
import { holdUp, sitesOn } from '../support/sites.js';

const schemaFile = () => scratchFile('schema.json', JSON.stringify(LABELLED_SCHEMA));
const optionsOf = (more) => ({ schema: schemaFile(), hidden: 9, c: 0.5, mask: true, ...more });
const rowsOf = (sites) => sites.flatMap(({ rows }) => rows);
const runAll = (sites, own = () => ({})) =>
  Promise.all(sites.map((site, index) => site.run(undefined, own(index))));

/** Returns a function that gives every message that has crossed the server, put together from its frames. */
async function listenTo(server) {
  const { connection } = await server.client();
  const readers = new Map();
  connection.subscribe('coppice.*.mail.>', {
    callback(_, { subject, data }) {
      if (!readers.has(subject)) readers.set(subject, new FrameReader(subject));
      // The thirteenth byte tells a message's frames from signals.
      if (data[12] < 2) readers.get(subject).take(data);
    },
  });
  await connection.flush();
  return async () => {
    await connection.flush();
    return found(
      [...readers.values()].flatMap(({ messages }) => messages.map((bytes) => Buffer.from(bytes))),
      'messages',
    );
  };
}

const labelOf = (message) => message.subarray(-1 - message.at(-1), -1).toString();
const numbersAtAnyPlace = (message) =>
  Array.from({ length: Math.max(0, message.length - 7) }, (_, at) => message.readDoubleLE(at));

/** Which of the sites' own numbers are anywhere in the messages. */
function secretsIn(messages, sites, { model }) {
  const numbers = messages.flatMap(numbersAtAnyPlace);
  const secrets = sites.flatMap(({ rows }) => {
    const x = new Matrix(rows.map(({ a, b, c, d, e }) => [a, b, c, d, e]));
    const h = hiddenOutput(model.architecture, x);
    return [
      ['mean', x.mean('column')[0]],
      ['sum', x.sum('column')[0]],
      ['P', h.transpose().mmul(h).get(0, 1)],
    ];
  });
  const seen = secrets.filter(([, secret]) => numbers.some((number) => Math.abs(number / secret - 1) < 1e-9));
  return [...new Set(seen.map(([name]) => name))];
}

describe.skipIf(lacksNats)('masks on hosts', () => {
  test("the server sees a site's mean and P in a plain run, and only even digits in a masked one", async () => {
    const [plain, masked] = await Promise.all(
      [false, true].map(async (mask) => {
        const server = await startServer();
        const [heard, sites] = [
          await listenTo(server),
          sitesOn(server, 3, optionsOf({ mask, c: 'auto' }), 1),
        ];
        const runs = await runAll(sites);
        return { sites, runs, messages: await heard() };
      }),
    );
    expect(secretsIn(plain.messages, plain.sites, plain.runs[0])).toEqual(['mean', 'P']);
    expect(secretsIn(masked.messages, masked.sites, masked.runs[0])).toEqual([]);
    for (const run of masked.runs) {
      expect(run.result.masking).toEqual({ parties: 'hosts', withstands: 1, pinned: false });
      expect(missOf(run, 0, optimumOf(plain.runs[0], rowsOf(plain.sites)))).toBeLessThan(1e-8);
    }
    expect(masked.sites[0].log.join()).toContain('keys are not pinned');

    // Two hosts send their P and Q up the tree, in the longest of the sums.
    const [first, second] = masked.messages
      .filter((message) => labelOf(message) === 'sum')
      .sort((a, b) => b.length - a.length);
    for (const message of [first, second]) {
      const digits = numbersAtAnyPlace(message).filter((_, at) => at % 8 === 0);
      expect([digits.length > 1000, digits.every(Number.isInteger)]).toEqual([true, true]);
      expect(digits.filter((digit) => Math.abs(digit) < 2 ** 24).length / digits.length).toBeLessThan(0.03);
    }
  });

  test('a private run gives every host one model, and sends no other kind of message than is known', async () => {
    const server = await startServer();
    const [heard, sites] = [
      await listenTo(server),
      sitesOn(server, 3, optionsOf({ epsilon: 2, testFraction: 0.2 })),
    ];
    const runs = await runAll(sites);
    for (const { model, result } of runs) {
      expect([model.beta, model.architecture]).toEqual([runs[0].model.beta, runs[0].model.architecture]);
      expect(result).toMatchObject({ status: 'finished', trips: 34, privacy: { epsilon: 2 } });
    }
    const labels = new Set((await heard()).map((message) => labelOf(message).replace(/ \d+$/, '')));
    // docs/privacy.md accounts for each of these. A new kind of message must be added there too.
    expect([...labels].sort().join(', ')).toBe(
      'counts, dialect, greeting, kinds of files, public keys, readings of round, roles of columns, rows of nodes, schema, settings, sum, traffic, weights',
    );
  });

  test.each([
    ['a row of a file with no header, under a schema', { schema: LABELLED_SCHEMA }, ''],
    ['a row of a file with no header, and no schema', {}, ''],
    ['a column that the schema lacks', { schema: LABELLED_SCHEMA, epsilon: 1 }, 'a,b,c,d,e,y,51248\n'],
  ])('the server does not see %s', async (_, more, header) => {
    const server = await startServer();
    const heard = await listenTo(server);
    const options = { nats: server.url, name: 'run', of: 3, target: 'y', hidden: 0, mask: true, ...more };
    // In the file with no header, one row's class is spelt like the target.
    const odd = `${header}${['1,2,3,4,5,n,6', '1,2,3,4,5,y,51248', '2,3,4,5,6,n,7'].join('\n')}`;
    const usual = `a,b,c,d,e,y\n${'1,2,3,4,5,0\n2,3,4,5,7,1\n'.repeat(4)}`;
    await Promise.allSettled(
      [odd, usual, usual].map((text, index) => host(scratchFile('rows.csv', text), { ...options, index })),
    );
    expect(Buffer.concat(await heard()).includes('51248')).toBe(false);
  });

  test('a host that is lost amid the sum leaves the rest to finish with new masks', async () => {
    const sites = sitesOn(await startServer(), 4, optionsOf({ onLoss: 'continue', timeout: 3 }));
    const victim = sites[1].spawn();
    const survivors = sites.toSpliced(1, 1);
    const runs = await Promise.all(
      survivors.map((site) =>
        site.run(({ line }) => line === 'Running rounds.' && victim.child.kill('SIGKILL')),
      ),
    );
    for (const run of runs) {
      expect(run.result).toMatchObject({
        status: 'partial',
        coverage: { lost: [1] },
        masking: { withstands: 1 },
      });
      expect(missOf(run, 0, optimumOf(run, rowsOf(survivors)))).toBeLessThan(1e-8);
    }
  });

  test.each([
    ['once a total is known', 4, ({ trips }) => trips >= 1, /a second total would give away/],
    ['that leaves two', 3, ({ line }) => line === 'Running rounds.', /masks need 3 hosts/],
  ])('a loss %s stops the run', async (_, of, isDue, cause) => {
    const sites = sitesOn(
      await startServer(),
      of,
      optionsOf({ onLoss: 'continue', timeout: 3, loss: 'logistic' }),
    );
    const victim = sites[1].spawn();
    const kill = (step) => isDue(step) && victim.child.kill('SIGKILL') && holdUp(100);
    const errors = await Promise.all(
      sites.toSpliced(1, 1).map((site) => site.run(kill).catch((error) => error)),
    );
    expect(errors.map(({ message }) => message)).toContainEqual(expect.stringMatching(cause));
    for (const error of errors) expect(error).toBeInstanceOf(Error);
  });

  describe('with pins', () => {
    const identities = Array.from({ length: 4 }, newIdentity);
    const pinsOf = (hosts) =>
      scratchFile('pins.txt', hosts.map((i) => `${identities[i].pin}  # site ${i}\r\n`).join(''));
    const pinned = (index, hosts = [0, 1, 2]) => ({
      identity: scratchFile('own.key', identities[hosts[index]].pem),
      pins: pinsOf(hosts),
    });

    test('the run says that its keys were pinned, and saves nothing of them', async () => {
      const sites = sitesOn(await startServer(), 3, optionsOf());
      for (const { result } of await runAll(sites, pinned)) {
        expect(result).toMatchObject({ status: 'converged', masking: { pinned: true } });
        expect(JSON.stringify(result)).not.toContain('own.key');
      }
    });

    test.each([
      ['another key', () => pinned(2, [0, 1, 3]), /Host 2's key does not match its pin/],
      ['no signature', () => ({}), /Host 2's key is not signed/],
    ])('a host with %s is found out before the others send any sum', async (_, impostor, cause) => {
      const server = await startServer();
      const [heard, sites] = [await listenTo(server), sitesOn(server, 3, optionsOf())];
      const ends = await Promise.all(
        sites.map((site, i) => site.run(undefined, i < 2 ? pinned(i) : impostor()).catch((error) => error)),
      );
      expect(ends.map(({ message }) => message)).toContainEqual(expect.stringMatching(cause));
      expect((await heard()).map(labelOf)).not.toContain('masked sum');
    });
  });
});

test('keygen keeps its key to its owner, and never replaces one', async () => {
  const path = join(scratchFolder(), 'north.key');
  expect((await coppice(`keygen ${path}`)).stdout).toMatch(/^ed25519:[\w-]{43}\n$/);
  const key = readFileSync(path, 'utf8');
  await expectRefusal(`keygen ${path}`, /is there already/);
  expect([readFileSync(path, 'utf8'), statSync(path).mode & 0o777]).toEqual([key, 0o600]);
});

const { pem, pin } = newIdentity();
const others = [newIdentity().pin, newIdentity().pin];
const files = (pins, key = pem) => ({
  identity: scratchFile('own.key', key),
  pins: scratchFile('pins.txt', pins.join('\n')),
});

test.each([
  [() => ({ of: 2 }), /Masks need three hosts, and this run has 2/],
  [() => ({ colluders: 2 }), /--colluders 2 needs 4 hosts/],
  [() => ({ epsilon: 1, onLoss: 'continue' }), /fresh noise/],
  [
    () => ({ onLoss: 'continue', checkpoint: { folder: scratchFolder() } }),
    /cannot tell which totals are known/,
  ],
  [() => ({ nodes: 3, partition: 'dirichlet:0.5' }), /the sizes of its nodes are public/],
  [() => ({ identity: 'own.key' }), /go together/],
  [() => ({ ...files([pin, ...others]), mask: undefined }), /Add --mask or --epsilon/],
  [() => files([pin, others[0]]), /has 2 pins, and --of is 3/],
  [() => files([...others, pin]), /Put the lines in host order/],
  [() => files([pin, pin, others[0]]), /has a pin twice/],
  [() => files([pin, 'ed25519:short', others[0]]), /line 2, does not have one pin/],
  [() => files([pin, ...others], pin), /is not an Ed25519 private key/],
])('a masked host is refused before it connects (%#)', async (options, cause) => {
  const joining = { nats: '127.0.0.1:1', name: 'a', index: 0, of: 3, mask: true };
  const error = await host({ x: [[1], [2]], y: [1, 2] }, { ...joining, ...options() }).catch(
    (thrown) => thrown,
  );
  expect([error instanceof InputError, error.message]).toEqual([true, expect.stringMatching(cause)]);
});
