import { spawnSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { runExperiment } from '../../src/index.js';
import { findBackend, nativeAdvice } from '../../src/kernels/load.js';
import { scratchFile } from '../support/files.js';
import { backends } from '../support/matrices.js';

test.each([
  ['is absent', () => '/nowhere/addon.node', /was not built/],
  ['will not load', () => scratchFile('addon.node', 'not a library'), /addon.node/],
])('an addon that %s leaves WebAssembly, unless native is asked for', (_, path, cause) => {
  expect(findBackend('auto', path()).name).toBe('wasm');
  expect(() => findBackend('native', path())).toThrow(cause);
  expect(() => findBackend('native', path())).toThrow(/--kernels native cannot be had.*Use --kernels wasm/);
});

test('the advice to build the addon ends once a build has failed', () => {
  const path = scratchFile('addon.node', 'a library for another system');
  expect(nativeAdvice(path)).toMatch(/^[^\n]*`node ".*install\.js"` builds it\.$/);
  writeFileSync(`${path}.failed`, '');
  expect(nativeAdvice(path)).toBeUndefined();
});

test('with no compiler, the install succeeds and says so', () => {
  const script = fileURLToPath(new URL('../../src/kernels/native/install.js', import.meta.url));
  const { status, stderr } = spawnSync(process.execPath, [script], {
    env: { CC: 'no-such-compiler' },
    encoding: 'utf8',
  });
  expect([status, stderr]).toEqual([0, expect.stringMatching(/could not compile.*optional/)]);
});

test.each(backends.filter(({ name }) => !name.includes('emulated')))(
  '$name gives the same bits on 1 and 3 workers',
  async ({ name }) => {
    const options = { kernels: name, nodes: 7, hidden: 43, solver: 'admm', c: 1 };
    const [one, three] = [
      await runExperiment('sinc', { ...options, workers: 1 }),
      await runExperiment('sinc', { ...options, workers: 3 }),
    ];
    expect(one.result.instructionSet ?? one.result.kernels).toBe(name);
    expect(one.result.distance).toBeLessThan(1e-4);
    expect(three.model.beta).toEqual(one.model.beta);
  },
);
