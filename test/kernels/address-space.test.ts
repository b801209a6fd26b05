import { spawnSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { MAIN } from '../support/command.js';

test.runIf(process.platform === 'linux').each([
  ['no thread can start', 2],
  ['threads start, but cannot reserve their memory', 12],
])('a limit on address space under which %s gives one message', (_, gigabytes) => {
  const script = `ulimit -v ${gigabytes * 1e6}; exec "$0" "$1" run sinc --workers 2 --log-level error`;
  const { status, stderr } = spawnSync('bash', ['-c', script, process.execPath, MAIN], { encoding: 'utf8' });
  expect([status, stderr]).toEqual([1, expect.stringMatching(/^coppice: .*ulimit -v.*\n$/)]);
});
