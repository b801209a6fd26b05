import { expect, test } from 'vitest';
import { InputError, openNetwork, resume, runExperiment, train } from '../../src/index.js';
import { GAMMA } from '../../src/solvers/shared/gamma.js';
import { parseNumber } from '../../src/text.js';
import { recordingLogger } from '../support/training.js';

test.each([
  ['2^-2', 0.25],
  ['-2^2', -4],
  ['1/2.1', 1 / 2.1],
  ['1E-6', 1e-6],
  [' .5 ', 0.5],
  ['', Number.NaN],
  ['0x10', Number.NaN],
  ['1,000', Number.NaN],
  ['2^', Number.NaN],
])('%j reads as %d', (text, value) => {
  expect(parseNumber(text)).toBe(value);
});

test('the library checks options as the command does', async () => {
  await expect(runExperiment('sinc', { nodes: 2.5 })).rejects.toThrow('--nodes 2.5 is not a whole number');
  await expect(runExperiment('sinc', { node: 2 })).rejects.toThrow('"node" is not an option');
});

test.each([
  [{ c: 1e-320 }, /^--c 1e-320 .*at least 1e-100/],
  [{ weightScale: 1e100 }, /^--weight-scale 1e\+100 .* to 1e\+12/],
  [{ seed: Symbol('one') }, /^--seed Symbol/],
  [{ reference: 'maybe' }, /^--reference "maybe" is not true or false/],
  [{ onProgress: 3 }, /onProgress must be a function/],
  [{ logger: () => {} }, /logger must be an object/],
  [{ signal: new AbortController() }, /signal must be an AbortSignal/],
  [{ checkpoint: 'run' }, /checkpoint must be/],
  [{ checkpoint: { folder: 'run', force: 'no' } }, /checkpoint must be/],
  [null, /options must be an object/],
  ['price', /options must be an object/],
])('%o is refused before anything is read', async (options, cause) => {
  const calls = [
    runExperiment('sinc', options),
    train('absent.csv', options),
    openNetwork('absent.csv', options),
  ];
  if (!cause.source.includes('--')) calls.push(resume('absent', options));
  for (const { reason } of await Promise.allSettled(calls)) {
    expect(reason).toBeInstanceOf(InputError);
    expect(reason.message).toMatch(cause);
  }
});

test("γ is the paper's where the graph allows, and follows d_max otherwise", () => {
  const logger = recordingLogger();
  expect(GAMMA.choose({ maxDegree: 22, preset: 0.038 }, logger)).toBe(0.038);
  expect(GAMMA.choose({ maxDegree: 10 }, logger)).toBe(0.09);
  expect(logger.lines.info).toEqual([]);
  expect(GAMMA.choose({ maxDegree: 30, preset: 0.038 }, logger)).toBe(0.9 / 30);
  expect(logger.lines.info).toHaveLength(1);
  expect(GAMMA.choose({ maxDegree: 4, given: 0.25 }, logger)).toBe(0.25);
  expect(logger.lines.warn).toHaveLength(1);
});
