import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { nkeys } from '@nats-io/transport-node';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { FrameReader, FrameWriter } from '../../src/hosts/frames.js';
import { programNamed, scratchFile, scratchFolder } from '../support/files.js';
import { found } from '../support/found.js';
import { endsOf, expectSameBits, lacksNats, startHost, startHosts, startServer } from '../support/nats.js';
import { csvFile, homes } from '../support/tables.js';

const SINC = 'sinc --hidden 10 --tol 0';

test('messages come whole, in order and once, however their frames are repeated, shuffled, damaged or misdirected', () =>
  fc.assert(
    fc.property(
      fc.array(fc.uint8Array({ maxLength: 60 })),
      fc.integer({ min: 18, max: 50 }),
      fc.infiniteStream(fc.nat()),
      (messages, limit, draws) => {
        const draw = (count) => draws.next().value % count;
        const [writer, stranger, reader] = [
          new FrameWriter('a', limit),
          new FrameWriter('b', limit),
          new FrameReader('a'),
        ];
        const frames = messages.flatMap((message) => writer.split(message));
        const arrivals = [...frames, ...frames.filter(() => draw(2))]
          .map((frame) => ({ frame, at: draw(1000) }))
          .sort((a, b) => a.at - b.at);
        for (const { frame } of arrivals) {
          const damaged = Buffer.from(frame);
          damaged[draw(frame.length)] ^= 1 << draw(8);
          const bad = [damaged, frame.subarray(0, draw(frame.length)), ...stranger.split(frame)];
          expect([frame.length <= limit, bad.some((own) => reader.take(own)), reader.take(frame)]).toEqual([
            true,
            false,
            true,
          ]);
        }
        expect(reader.messages).toEqual(messages);
      },
    ),
  ));

function expectNoTrace(secret, ends) {
  // A host that was refused saves nothing.
  const files = ends.flatMap(({ out }) =>
    readdirSync(out, { recursive: true }).flatMap((name) => (name.includes('.') ? join(out, name) : [])),
  );
  const saved = found(files, 'saved files').map((file) => readFileSync(file, 'latin1'));
  for (const text of [...ends.flatMap(({ stdout, stderr }) => [stdout, stderr]), ...saved])
    expect(text.includes(secret)).toBe(false);
}

describe.skipIf(lacksNats)('on a real server', () => {
  test('malformed, oversized, stale and repeated messages change nothing', async () => {
    const server = await startServer('max_payload: 4194304');
    const { connection } = await server.client();
    const stale = [];
    const listening = connection.subscribe('coppice.run.mail.>', {
      callback: (_, { data }) => stale.push(data),
    });
    await endsOf(startHosts(server, ['', ''], `--experiment ${SINC} --seed 2`));
    listening.unsubscribe();

    // It does not hear its own messages.
    const { connection: meddler } = await server.client({ noEcho: true });
    let seen = 0;
    meddler.subscribe('coppice.run.mail.>', {
      callback(_, { subject, data }) {
        if (++seen % 20) return;
        const damaged = Buffer.from(data);
        damaged[damaged.length - 2] ^= 64;
        const tooLarge = new Uint8Array(seen === 20 ? 3 << 20 : 0);
        for (const payload of [
          data,
          damaged,
          data.subarray(0, 20),
          stale[(seen + 2) % stale.length],
          tooLarge,
        ])
          meddler.publish(subject, payload);
        meddler.publish(subject.replace(/[^.]+$/, 'stranger'), data);
        meddler.publish('coppice.run.roll.1', '{"id":');
      },
    });
    const { ends } = await expectSameBits(
      startHosts(server, ['', ''], `--experiment ${SINC} --rounds 200`),
      `run ${SINC} --rounds 200`,
    );
    expect(ends.map(({ stderr }) => stderr).join()).toContain('Ignored a message');
  });

  test("no row's name, input or target crosses it", async () => {
    const server = await startServer();
    const wire = [];
    const { connection } = await server.client();
    connection.subscribe('coppice.>', { callback: (_, { data }) => wire.push(data) });
    const tables = [1, 2].map((seed) =>
      homes(40, seed).map((home, i) => ({
        ...home,
        price: home.price + Math.sin(i) + seed,
        owner: `Resident ${seed}-${i}`,
      })),
    );
    await endsOf(
      startHosts(
        server,
        tables.map((rows) => csvFile(rows)),
        '--target price --hidden 10',
      ),
    );
    const all = Buffer.concat(wire);
    const isThere = (value) =>
      all.includes(String(value)) || all.includes(Buffer.from(Float64Array.of(value).buffer));
    // A summary has each column's largest size.
    const prices = tables.flatMap((rows) =>
      rows
        .map(({ price }) => price)
        .sort((a, b) => a - b)
        .slice(0, -1),
    );
    expect([all.includes('Hull'), all.includes('Resident'), prices.some(isThere)]).toEqual([
      true,
      false,
      false,
    ]);
  });

  test('a token or a password gets in by any route, and leaves no trace', async () => {
    const secret = 'opensesame42';
    const flags = `--experiment ${SINC} --log-level debug`;
    const server = await startServer(`authorization { token: ${secret} }`);
    const at = (credentials, { url }) => ({ url: url.replace('//', `//${credentials}@`) });
    const ends = await endsOf([
      startHost(server, 0, 3, `${flags} --token ${secret}`),
      startHost(server, 1, 3, flags, { NATS_TOKEN: secret }),
      startHost(at(secret, server), 2, 3, flags),
    ]);
    const other = await startServer(`authorization { user: me, password: "${secret}/@" }`);
    const more = await endsOf([
      startHost(at(`me:${secret}%2F%40`, other), 0, 1, flags),
      startHost(at(`me:${secret}`, other), 0, 1, flags),
      startHost(at(`me:${secret}/@`, other), 0, 1, flags),
    ]);
    expect([...ends, ...more].map(({ status }) => status)).toEqual([0, 0, 0, 0, 1, 2]);
    expect(more[1].stderr).toMatch(/Authorization Violation.*Check --token or --creds/);
    expectNoTrace(secret, [...ends, ...more]);
  });

  test('a credentials file gets in, and leaves no trace', async () => {
    const [operator, system, account, user] = ['Operator', 'Account', 'Account', 'User'].map((kind) =>
      nkeys[`create${kind}`](),
    );
    const jwt = (issuer, subject, nats) => {
      const claims = {
        jti: createHash('sha256').update(subject.getPublicKey()).digest('hex'),
        iat: 1,
        iss: issuer.getPublicKey(),
        sub: subject.getPublicKey(),
        nats: { ...nats, version: 2 },
      };
      const text = [{ typ: 'JWT', alg: 'ed25519-nkey' }, claims]
        .map((part) => Buffer.from(JSON.stringify(part)).toString('base64url'))
        .join('.');
      return `${text}.${Buffer.from(issuer.sign(Buffer.from(text))).toString('base64url')}`;
    };
    const unlimited = { subs: -1, data: -1, payload: -1 };
    const limits = { ...unlimited, conn: -1, imports: -1, exports: -1, wildcards: true };
    const server = await startServer(`
      operator: ${scratchFile('operator.jwt', jwt(operator, operator, { type: 'operator' }))}
      system_account: ${system.getPublicKey()}
      resolver: MEMORY
      resolver_preload: {
        ${system.getPublicKey()}: ${jwt(operator, system, { type: 'account', limits })}
        ${account.getPublicKey()}: ${jwt(operator, account, { type: 'account', limits: { ...limits, disk_storage: -1, streams: -1, consumer: -1 } })}
      }`);
    const seed = Buffer.from(user.getSeed()).toString();
    const block = (name, text) => `-----BEGIN ${name}-----\n${text}\n------END ${name}------\n\n`;
    const creds = scratchFile(
      'me.creds',
      block('NATS USER JWT', jwt(account, user, { type: 'user', ...unlimited })) +
        block('USER NKEY SEED', seed),
    );
    const ends = await endsOf([
      ...startHosts(server, ['', ''], `--experiment ${SINC} --creds ${creds}`),
      startHost(server, 0, 1, `--experiment ${SINC} --creds ${scratchFile('bad.creds', seed)}`),
    ]);
    expect(
      ends.map(({ status }) => status),
      ends[0].stderr,
    ).toEqual([0, 0, 1]);
    expectNoTrace(seed, ends);
  });

  test.skipIf(!programNamed('openssl'))('TLS works both ways, and is never quietly dropped', async () => {
    const [cert, key] = ['cert.pem', 'key.pem'].map((name) => join(scratchFolder(), name));
    const request =
      'req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -addext subjectAltName=DNS:localhost,IP:127.0.0.1';
    execFileSync('openssl', [...request.split(' '), '-keyout', key, '-out', cert], { stdio: 'pipe' });
    const server = await startServer(
      `tls { cert_file: "${cert}", key_file: "${key}", ca_file: "${cert}", verify: true }`,
    );
    const own = `--experiment ${SINC} --tls-cert ${cert} --tls-key ${key}`;
    await expectSameBits(startHosts(server, ['', ''], `${own} --tls-ca ${cert}`), `run ${SINC}`);

    const plain = { url: (await startServer()).url.replace('nats:', 'tls:') };
    const refused = await endsOf([
      startHost(server, 0, 1, own),
      startHost(plain, 0, 1, `--experiment ${SINC}`),
    ]);
    for (const { status, stderr } of refused)
      expect([status, stderr]).toEqual([1, expect.stringContaining('Check --tls-ca')]);
  });
});
