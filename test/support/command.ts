import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { expect } from 'vitest';

export const MAIN = fileURLToPath(new URL('../../dist/bundles/coppice.cjs', import.meta.url));

const BLANK_FIGURES = fileURLToPath(new URL('blank-figures.cjs', import.meta.url));

/** The environment for a command whose figures are to be drawn. Set for the whole suite, it has them all drawn. */
export const WITH_FIGURES = { COPPICE_TEST_FIGURES: '1' };

/** Starts the built command. A closed loopback port stands in for the mirrors, so no test goes online. */
export function start(args, env = {}) {
  const words = typeof args === 'string' ? args.split(' ').filter(Boolean) : args;
  // Node reads any extra certificates as it starts, which takes as long as a small run.
  const whole = {
    ...process.env,
    NODE_EXTRA_CA_CERTS: undefined,
    COPPICE_MIRROR: 'http://127.0.0.1:1',
    ...env,
  };
  const preload = whole.COPPICE_TEST_FIGURES ? [] : ['--require', BLANK_FIGURES];
  return spawn(process.execPath, [...preload, MAIN, ...words], { env: whole });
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
