import { expect, test } from 'vitest';
import { runExperiment } from '../../src/index.js';
import { chooseGamma } from '../../src/training/gamma.js';
import { parseNumber } from '../../src/training/option-kinds.js';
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

test("γ is the paper's where the graph allows, and follows d_max otherwise", () => {
  const logger = recordingLogger();
  expect(chooseGamma(22, undefined, 0.038, logger)).toBe(0.038);
  expect(chooseGamma(10, undefined, undefined, logger)).toBe(0.09);
  expect(logger.lines.info).toEqual([]);
  expect(chooseGamma(30, undefined, 0.038, logger)).toBe(0.9 / 30);
  expect(logger.lines.info).toHaveLength(1);
  expect(chooseGamma(4, 0.25, undefined, logger)).toBe(0.25);
  expect(logger.lines.warn).toHaveLength(1);
});
