import { fileURLToPath } from 'node:url';
import { describe, expect, test } from 'vitest';
import { resume, train } from '../../src/index.js';
import { scratchFile, scratchFolder } from '../support/files.js';
import { noThreads } from '../support/inline-workers.js';
import { HEADER, NOISY_SOLVER, outcomeOf, tableLines } from '../support/resuming.js';

const TRACKING = fileURLToPath(new URL('../../docs/examples/gradient-tracking.js', import.meta.url));
const OPTIONS = {
  target: 't',
  nodes: 5,
  topology: 'ring',
  hidden: 4,
  c: 1,
  tol: 0,
  rounds: 40,
  ...noThreads(),
};
const rows = () => scratchFile('rows.csv', HEADER + tableLines(60).join(''));

describe.each([
  ['gradient tracking', () => TRACKING],
  ['a solver that draws random numbers', () => scratchFile('noisy.mjs', NOISY_SOLVER)],
])('%s', (_name, pathOf) => {
  test.each([
    ['fixed links', {}],
    ['lost links', { linkLoss: 0.3 }],
    ['redrawn links', { topology: 'erdos-renyi', redraw: true }],
    ['a node that fails and joins', { fail: ['1@5'], join: ['1@12'] }],
    ['a split network', { fail: ['0@5', '2@5'] }],
  ])('resumes to the same bits with %s', async (_with, given) => {
    const [file, folder, options] = [rows(), scratchFolder(), { ...OPTIONS, ...given, solver: pathOf() }];
    await train(file, { ...options, rounds: 17, checkpoint: { folder } });
    const [resumed, whole] = [
      await resume(folder, { ...noThreads(), rounds: 40 }),
      await train(file, options),
    ];
    expect(outcomeOf(resumed)).toEqual({
      ...outcomeOf(whole),
      traffic: { ...whole.result.traffic, reduce: expect.anything() },
    });
  });
});

test.each([
  ['names no state', '', 'does not name it'],
  [
    'names a field that is no number or matrix',
    "state: ['node'],",
    /names .node., which must be a number or a Matrix/,
  ],
])('a solver that %s cannot have a checkpoint', async (_name, state, cause) => {
  const solver = scratchFile('mine.mjs', NOISY_SOLVER.replace("state: ['x', 'drift'],", state));
  await expect(
    train(rows(), { ...OPTIONS, solver, checkpoint: { folder: scratchFolder() } }),
  ).rejects.toThrow(cause);
});
