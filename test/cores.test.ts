import { mkdirSync, writeFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { usableCores } from '../src/cores.js';
import { scratchFolder } from './support/files.js';

test.each([
  [{ 'cpu.max': '150000 100000\n' }, 1],
  [{ 'cpu.max': '20000 100000\n' }, 1],
  [{ 'cpu.max': 'max 100000\n' }, availableParallelism()],
  [{ 'cpu/cpu.cfs_quota_us': '100000\n', 'cpu/cpu.cfs_period_us': '100000\n' }, 1],
  [{ 'cpu/cpu.cfs_quota_us': '-1\n', 'cpu/cpu.cfs_period_us': '100000\n' }, availableParallelism()],
  [{}, availableParallelism()],
])("a container's quota %j allows %i", (files, cores) => {
  const cgroup = scratchFolder();
  mkdirSync(join(cgroup, 'cpu'));
  for (const [name, content] of Object.entries(files)) writeFileSync(join(cgroup, name), content);
  expect(usableCores(cgroup)).toBe(cores);
});
