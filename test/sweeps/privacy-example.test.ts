import { spawn } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { finish, MAIN } from '../support/command.js';
import { scratchFolder } from '../support/files.js';
import { lacksNats, startServer } from '../support/nats.js';
import { csvOf, homes } from '../support/tables.js';

const PAGE = readFileSync(new URL('../../docs/privacy.md', import.meta.url), 'utf8');
const blockOf = (language) => new RegExp(`^\`\`\`${language}\\n(.*?)^\`\`\``, 'ms').exec(PAGE)[1];
const SITES = ['north', 'south', 'east'];

test.skipIf(lacksNats)("the privacy page's three sites end with one private model", async () => {
  const cwd = scratchFolder();
  writeFileSync(join(cwd, 'schema.json'), blockOf('json'));
  for (const [seed, site] of SITES.entries())
    writeFileSync(join(cwd, `${site}.csv`), csvOf(homes(5000, seed)));
  const script = `coppice() { "${process.execPath}" "${MAIN}" "$@"; }\n${blockOf('sh')}`;
  const { url } = await startServer();
  const { stdout, stderr } = await finish(
    spawn('bash', ['-c', script.replace('--nats hub', `--nats ${url}`)], { cwd }),
  );
  expect(stdout.match(/keys pinned/g), stderr).toHaveLength(3);

  const [north, ...others] = SITES.map((site) =>
    readFileSync(join(cwd, site, 'shareable', 'model.safetensors')),
  );
  for (const other of others) expect(other.equals(north)).toBe(true);
  const [own, shared] = ['', 'shareable'].map((folder) =>
    JSON.parse(readFileSync(join(cwd, 'east', folder, 'result.json'), 'utf8')),
  );
  expect(own.test.r2).toBeGreaterThan(0.7);
  expect([shared.test, shared.privacy.epsilon, shared.masking]).toEqual([
    undefined,
    1,
    { parties: 'hosts', withstands: 1, pinned: true },
  ]);
});
