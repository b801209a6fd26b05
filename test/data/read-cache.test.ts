import { setImmediate } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { ReadCache } from '../../src/data/read-cache.js';

test('the rows of earlier seeds are freed, and do not pile up in shared memory', async () => {
  const cache = new ReadCache();
  const dealt = [];
  for (let seed = 0; seed < 12; seed++) {
    await cache.keepLatest(seed, async () => {
      const rows = new SharedArrayBuffer(50e6);
      dealt.push(new WeakRef(rows));
      return rows;
    });
    // A weak reference holds its target until the event loop turns.
    await setImmediate();
  }
  expect(dealt.filter((rows) => rows.deref()).length).toBeLessThanOrEqual(3);
  expect(await cache.keepLatest(11, async () => undefined)).toBe(dealt[11].deref());
});
