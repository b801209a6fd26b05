import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { expect } from 'vitest';

export const MAIN = fileURLToPath(new URL('../../dist/bundles/coppice.cjs', import.meta.url));

/** Starts the built command. A closed loopback port stands in for the mirrors, so no test goes online. */
export function start(args, env = {}) {
  const words = typeof args === 'string' ? args.split(' ').filter(Boolean) : args;
  return spawn(process.execPath, [MAIN, ...words], {
    env: { ...process.env, COPPICE_MIRROR: 'http://127.0.0.1:1', ...env },
  });
}

export async function finish(child) {
  const [stdout, stderr, [status]] = await Promise.all([
    text(child.stdout),
    text(child.stderr),
    once(child, 'close'),
  ]);
  return { stdout, stderr, status };
}

export const coppice = (args, env) => finish(start(args, env));

export async function resultOf(args, env) {
  const { stdout, stderr, status } = await coppice(
    Array.isArray(args) ? [...args, '--json'] : `${args} --json`,
    env,
  );
  expect(status, stderr).toBe(0);
  return JSON.parse(stdout);
}

export async function expectRefusal(args, cause, env) {
  const { stdout, stderr, status } = await coppice(args, env);
  expect(stderr).toMatch(/^coppice: [^\n]+\n$/);
  expect(stderr).toMatch(cause);
  expect({ stdout, status }).toEqual({ stdout: '', status: 2 });
}
