import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, describe, expect, test } from 'vitest';
import {
  COSTS,
  CURVES,
  closeBrowser,
  lacksBrowser,
  NETWORK,
  openReport,
  saved,
  textsIn,
} from '../support/browser.js';
import { libsvmFile, sparseRows } from '../support/dfog.js';
import { scratchFolder } from '../support/files.js';
import { train } from '../support/library.js';
import { csvFile, homes } from '../support/tables.js';

afterAll(closeBrowser);

describe.skipIf(lacksBrowser)('in Chromium', () => {
  test('a run leads with its verdict, and marks its faults', async () => {
    const { out, result } = await saved(
      'run sinc --nodes 8 --hidden 20 --solver admm --fail 2@20 --join 2@40 --fail 5@60 --workers 2',
    );
    const page = await openReport(out, [...NETWORK, ...CURVES, 'fit', ...COSTS]);
    expect(await textsIn(page, 'h1 + .verdict')).toEqual([`The nodes converged. ${result.message}`]);
    expect(await page.locator('.verdict').evaluate((box) => getComputedStyle(box).borderLeftWidth)).toBe(
      '5px',
    );
    expect(await page.locator('#distance .mark-rule.role-mark line').count()).toBe(3);
    expect(await textsIn(page, '#distance .role-legend-label')).toEqual([
      'Distance',
      'Nodes fail',
      'Nodes join',
    ]);
    // A ring of 8 without node 5.
    expect(await page.locator('#network-test .mark-rule.role-mark line').count()).toBe(6);
    expect(await page.locator('#workers .mark-rect.role-mark path').count()).toBe(2 * 3);
  });

  test.each([
    ['--rounds 5', 'did not converge'],
    ['--c 2^2 --gamma 1/1.9', 'diverged'],
    ['--gamma 1e150', 'diverged'],
  ])('run sinc %s says that the nodes %s', async (flags, verdict) => {
    const { out } = await saved(`run sinc ${flags}`);
    const names = [...readFileSync(join(out, 'report.html'), 'utf8').matchAll(/<figure id="(.*?)"/g)].map(
      (match) => match[1],
    );
    expect(names).toEqual(expect.arrayContaining([...NETWORK, 'disagreement', 'traffic']));
    const page = await openReport(out, names);
    expect(await textsIn(page, '.verdict strong')).toEqual([expect.stringContaining(verdict)]);
  });

  test('an update is marked, after the rounds that led to it', async () => {
    const first = await saved(
      `train ${csvFile(homes(200))} --target price --solver admm --hidden 10 --checkpoint`,
    );
    const { out } = await saved(`update ${first.out} --node 1 --add ${csvFile(homes(5, 3))}`);
    const page = await openReport(out, [
      'network-test',
      'network-disagreement',
      'disagreement',
      'cost',
      'test-error',
      'fit',
      ...COSTS,
    ]);
    expect(await textsIn(page, '#disagreement .role-legend-label')).toContain('Rows change');
    expect((await textsIn(page, '#disagreement .role-axis-label text'))[0]).toMatch(/^−\d+$/);
    expect(await textsIn(page, '#fit .role-axis-title')).toEqual(['Actual price', 'Predicted price']);
  });

  test('class and column names stay text', async () => {
    const classes = ['</svg><img src=x>', '__proto__', 'a\'"]&amp;', 'bell\u0007', 'datum.x'];
    const x = Array.from({ length: 150 }, (_, i) => ({ '<b>a.b[0]': i % 5, kind: classes[i % 5] }));
    const labels = scratchFolder();
    await (await train({ x }, { target: 'kind', hidden: 20 })).save(labels);
    const page = await openReport(labels, [
      'network-test',
      'network-disagreement',
      'confusion',
      'workers',
      'traffic',
    ]);
    const shown = classes.map((name) => name.replace('\u0007', ''));
    const ticks = await textsIn(page, '#confusion .role-axis-label text');
    expect(ticks.map((tick) => tick.trim()).sort()).toEqual([...shown, ...shown].sort());

    const target = '<script>alert(1)</script>';
    const rows = x.map((_, i) => ({ '<b>a.b[0]': Math.sin(i), [target]: Math.sin(i) ** 2 }));
    const { out } = await saved(`train ${csvFile(rows)} --target ${target} --hidden 20`);
    const second = await openReport(out, [
      'network-test',
      'network-disagreement',
      'fit',
      'workers',
      'traffic',
    ]);
    expect(await textsIn(second, '#fit .role-axis-title')).toEqual(['<b>a.b[0]', target]);
    expect(await second.locator('script, img, b').count()).toBe(0);
  });

  test.each([
    ['', 'loss-regret'],
    ['--regret', 'regret'],
  ])('dfog %s shows loss and regret', async (flags, regret) => {
    const { out } = await saved(
      `train ${libsvmFile(sparseRows(400, 12))} --solver dfog --reference ${flags}`,
    );
    const page = await openReport(out, [
      'network-distance',
      'loss',
      regret,
      'running-error',
      // A single pass measures its cost along the way only for --regret.
      ...CURVES.filter((name) => flags || name !== 'cost'),
      'confusion',
      ...COSTS,
    ]);
    expect(await textsIn(page, '#loss .role-legend-label')).toEqual(['DFOG', 'Centralised SGD']);
  });

  test('an online run, with no test rows, shows its running error', async () => {
    const { out } = await saved(
      `train ${csvFile(homes(400))} --target price --online --hidden 10 --solver admm`,
    );
    const page = await openReport(out, ['network-disagreement', 'running-error', 'disagreement', ...COSTS]);
    expect(await textsIn(page, '#running-error .role-axis-title')).toEqual(['Rows learnt', 'Running RMSE']);
  });

  test('compare draws a line and a band for each solver', async () => {
    const { out } = await saved('compare sinc --hidden 10 --rounds 200 --seeds 2 --solver dcelm,admm,tree');
    const page = await openReport(
      out,
      ['round', 'bytes', 'seconds'].map((key) => `distance-by-${key}`),
    );
    expect(await page.locator('#distance-by-round .mark-line.role-mark path').count()).toBe(3);
    expect(await page.locator('#distance-by-round .mark-area.role-mark path').count()).toBe(3);
    expect(await textsIn(page, '#distance-by-bytes .role-legend-label')).toEqual(['dcelm', 'admm', 'tree']);
  });

  test('bench draws speed-up, efficiency and time against V', async () => {
    const { out } = await saved('bench --nodes 8,16 --workers 1,2 --rounds 10 --repeats 1 --warm-ups 0');
    const page = await openReport(out, [
      'strong-speed-up',
      'strong-efficiency',
      'weak-speed-up',
      'weak-efficiency',
      'round-time',
    ]);
    expect(await textsIn(page, '#weak-efficiency .role-legend-label')).toEqual([
      '8 nodes a worker',
      '16 nodes a worker',
      'Ideal',
    ]);
  });
});
