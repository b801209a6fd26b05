import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import * as coppice from '../../src/index.js';
import { noThreads } from '../support/inline-workers.js';
import { PINNED_RUNS } from '../support/pinned-runs.js';

const pinned = JSON.parse(readFileSync(new URL('../samples/v1/pinned-bits.json', import.meta.url), 'utf8'));

test('every run has been pinned', () => {
  expect([...PINNED_RUNS.keys()]).toEqual(Object.keys(pinned));
});

test.each([...PINNED_RUNS])('%s gives the bits that it always has', async (name, run) => {
  expect(await run(coppice, noThreads('wasm'))).toBe(pinned[name]);
});
