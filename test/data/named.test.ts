import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { basename, dirname, join } from 'node:path';
import { zipSync } from 'fflate';
import { afterEach, beforeEach, expect, onTestFinished, test, vi } from 'vitest';
import { locateFiles } from '../../src/data/locate.js';
import { refusal } from '../files/refusal.js';
import { scratchFile, scratchFolder } from '../support/files.js';

const contents = { 'a.gz': 'a'.repeat(100_000), 'b.gz': 'b'.repeat(5000) };
const files = Object.entries(contents).map(([name, text]) => ({
  name,
  bytes: text.length,
  sha256: createHash('sha256').update(text).digest('hex'),
}));
const setAt = (...servers) => ({ name: 'toy', files, mirrors: servers.map(({ url }) => url) });
const textsAt = (paths) => paths.map((path) => readFileSync(path, 'utf8'));

async function serve(respond = (response, text) => response.end(text)) {
  const requests = [];
  const server = createServer(({ url }, response) => {
    requests.push(url);
    respond(response, contents[basename(url)]);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${server.address().port}`, requests };
}

function place(...parts) {
  const path = join(...parts);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, '');
  return path;
}

let cache = '';

beforeEach(() => {
  const root = scratchFolder();
  cache = join(root, 'coppice', 'toy');
  vi.stubEnv('XDG_CACHE_HOME', root);
  vi.stubEnv('COPPICE_MIRROR', undefined);
});

afterEach(() => vi.unstubAllEnvs());

test('downloads once, then uses the cache', async () => {
  const server = await serve();
  const onNotice = vi.fn();
  const paths = await locateFiles(setAt(server), { onNotice });
  expect(paths).toEqual([join(cache, 'a.gz'), join(cache, 'b.gz')]);
  expect(textsAt(paths)).toEqual(Object.values(contents));
  expect(await locateFiles(setAt(server), { onNotice })).toEqual(paths);
  expect(server.requests).toHaveLength(2);
  expect(onNotice.mock.calls).toEqual([[`Downloading 2 files (105 kB) from ${server.url} to ${cache}`]]);
});

test('prefers the data folder, accepts an unzipped copy, and downloads only the rest', async () => {
  const server = await serve();
  const dataDir = scratchFolder();
  place(cache, 'a.gz');
  const own = place(dataDir, 'toy', 'a');
  mkdirSync(join(dataDir, 'toy', 'b'));
  expect(await locateFiles(setAt(server), { dataDir })).toEqual([own, join(cache, 'b.gz')]);
  expect(server.requests).toEqual(['/b.gz']);
});

test('finds files in ~/.cache and in a system package', async () => {
  const [home, systemFolder] = [scratchFolder(), scratchFolder()];
  vi.stubEnv('XDG_CACHE_HOME', '');
  vi.stubEnv('HOME', home);
  const paths = [place(home, '.cache', 'coppice', 'toy', 'a.gz'), place(systemFolder, 'b.gz')];
  expect(await locateFiles({ ...setAt(), systemFolder }, {})).toEqual(paths);
});

test('a file is taken out of its zip archive once', async () => {
  const zip = zipSync({ 'notes.txt': Uint8Array.of(1), 'rows.csv': Buffer.from('a,b') });
  const server = await serve((response) => response.end(zip));
  const sha256 = createHash('sha256').update(zip).digest('hex');
  const set = {
    ...setAt(server),
    files: [{ name: 'rows.zip', bytes: zip.length, sha256, holds: 'rows.csv' }],
  };
  expect(textsAt(await locateFiles(set, {}))).toEqual(['a,b']);
  expect(await locateFiles(set, {})).toEqual([join(cache, 'rows.csv')]);
  expect(server.requests).toEqual(['/rows.zip']);
});

function trickle(response) {
  const timer = setInterval(() => response.write('a'), 20);
  response.on('close', () => clearInterval(timer));
}

test.each([
  ['has no such file', (response) => response.writeHead(404).end(), 'HTTP 404'],
  ['sends other bytes', (response, text) => response.end(text.toUpperCase()), 'wrong SHA-256'],
  ['sends too little', (response) => response.end('a'), 'only 1 of 100,000 bytes'],
  ['sends too much', (response, text) => response.write(text + text), 'more than the expected'],
  ['hangs up', (response) => response.write('a', () => response.destroy()), 'closed'],
  ['never answers', () => {}, 'stalled'],
  ['stops part way', (response) => response.write('a'), 'stalled'],
  ['only trickles', trickle, 'stalled'],
])('a mirror that %s is passed over, and nothing from it is cached', async (_, respond, reason) => {
  const [bad, good] = [await serve(respond), await serve()];
  const stallSeconds = reason === 'stalled' ? 0.1 : 15;
  expect(await refusal(locateFiles(setAt(bad), { stallSeconds }))).toContain(reason);
  expect(existsSync(cache)).toBe(false);
  if (reason !== 'stalled')
    expect(textsAt(await locateFiles(setAt(bad, good), {}))).toEqual(Object.values(contents));
});

test('the next mirror is asked only for what is still wanted', async () => {
  const partial = await serve((response) => response.end(contents['a.gz']));
  const [good, spare] = [await serve(), await serve()];
  await locateFiles(setAt(partial, good, spare), {});
  expect([good.requests, spare.requests]).toEqual([['/b.gz'], []]);
});

test('offline, the message says which files to put where', async () => {
  const server = await serve((response) => response.destroy());
  const dataDir = scratchFolder();
  expect(await refusal(locateFiles(setAt(server), { dataDir }))).toContain(
    `Get a.gz, b.gz from ${server.url}/ and put them in ${join(dataDir, 'toy')}`,
  );
  place(cache, 'a.gz');
  expect(await refusal(locateFiles(setAt(server), {}))).toContain(
    `Get b.gz from ${server.url}/ and put it in ${cache}`,
  );
});

test('COPPICE_MIRROR replaces the mirrors', async () => {
  const [builtIn, own] = [await serve(), await serve()];
  vi.stubEnv('COPPICE_MIRROR', `${own.url}/data/`);
  await locateFiles(setAt(builtIn), {});
  expect([builtIn.requests, own.requests.sort()]).toEqual([[], ['/data/toy/a.gz', '/data/toy/b.gz']]);
});

test('two downloads at once leave whole files and nothing else', async () => {
  const set = setAt(await serve());
  for (const paths of await Promise.all([locateFiles(set, {}), locateFiles(set, {})])) {
    expect(textsAt(paths)).toEqual(Object.values(contents));
  }
  expect(readdirSync(cache).sort()).toEqual(['a.gz', 'b.gz']);
});

test('an abort ends the download without trying another mirror', async () => {
  const controller = new AbortController();
  const [first, second] = [await serve(() => controller.abort()), await serve()];
  await expect(locateFiles(setAt(first, second), { signal: controller.signal })).rejects.toMatchObject({
    name: 'AbortError',
  });
  expect(second.requests).toEqual([]);
});

test('a cache that cannot be created is reported with the way to move it', async () => {
  vi.stubEnv('XDG_CACHE_HOME', scratchFile('file', ''));
  await expect(locateFiles(setAt(await serve()), {})).rejects.toThrow('XDG_CACHE_HOME');
});
