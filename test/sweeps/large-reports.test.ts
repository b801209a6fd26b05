import { statSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { COSTS, CURVES, closeBrowser, lacksBrowser, NETWORK, openReport, saved } from '../support/browser.js';

afterAll(closeBrowser);

test
  .skipIf(lacksBrowser)
  .each([
    '--nodes 10000 --topology geometric --rounds 3',
    '--nodes 1000 --topology erdos-renyi --degree 5 --rounds 3',
    '--rounds 1000000 --tol 0',
  ])('run sinc %s is under 3 MB', async (flags) => {
  const { out } = await saved(`run sinc --hidden 4 ${flags}`);
  await openReport(out, ['fit', ...CURVES, ...NETWORK, ...COSTS]);
  expect(statSync(join(out, 'report.html')).size).toBeLessThan(3e6);
});
