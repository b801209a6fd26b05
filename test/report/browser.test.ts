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
import { scratchFile, scratchFolder } from '../support/files.js';
import { train } from '../support/library.js';
import { csvFile, csvOf, homes } from '../support/tables.js';

afterAll(closeBrowser);

describe.skipIf(lacksBrowser)('in Chromium', () => {
  test('a run leads with its verdict, and marks its faults', async () => {
    const { out, result } = await saved(
      'run sinc --nodes 8 --hidden 20 --solver admm --fail 2@20 --join 2@40 --fail 5@60 --workers 2',
    );
    const page = await openReport(out, ['fit', ...CURVES, ...NETWORK, ...COSTS]);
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
      'fit',
      'disagreement',
      'cost',
      'test-error',
      'network-test',
      'network-disagreement',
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
      'confusion',
      'network-test',
      'network-disagreement',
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
      'fit',
      'network-test',
      'network-disagreement',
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
      'confusion',
      'loss',
      regret,
      'regret-per-row',
      'running-error',
      // A single pass measures its cost along the way only for --regret.
      ...CURVES.filter((name) => flags || name !== 'cost'),
      'network-distance',
      ...COSTS,
    ]);
    expect(await textsIn(page, '#loss .role-legend-label')).toEqual(['DFOG', 'Centralised SGD']);
  });

  test('an online run, with no test rows, shows its running error', async () => {
    const { out } = await saved(
      `train ${csvFile(homes(400))} --target price --online --hidden 10 --solver admm`,
    );
    const page = await openReport(out, ['running-error', 'disagreement', 'network-disagreement', ...COSTS]);
    expect(await textsIn(page, '#running-error .role-axis-title')).toEqual(['Rows learnt', 'Running RMSE']);
    expect(await textsIn(page, 'dl dt')).toEqual(['Running RMSE']);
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

  test('compare opens with its winner, and draws local as a level line', async () => {
    const { out } = await saved('compare sinc --hidden 10 --rounds 2000 --solver dcelm,admm,local');
    const page = await openReport(
      out,
      ['round', 'bytes', 'seconds'].map((key) => `distance-by-${key}`),
    );
    expect(await textsIn(page, 'h1 + .verdict strong')).toEqual(['admm won by rounds and bytes.']);
    for (const key of ['round', 'bytes']) {
      expect(await textsIn(page, `#distance-by-${key} .role-legend-label`)).toEqual([
        'dcelm',
        'admm',
        'local',
      ]);
      const line = page.locator(`#distance-by-${key} .mark-line.role-mark path`).last();
      const { width, height } = await line.evaluate((path) => ({
        width: path.getBBox().width,
        height: path.getBBox().height,
      }));
      expect([width > 300, height]).toEqual([true, 0]);
    }
  });

  test('long classes are told apart, and one mistake shows, on the first screen', async () => {
    const classes = ['billing', 'delivery', 'quality', 'staff'].flatMap((subject) =>
      ['north', 'south', 'east', 'west'].map(
        (place) => `A complaint about the ${subject} of the ${place} branch`,
      ),
    );
    const rows = (count) =>
      Array.from({ length: count }, (_, i) => ({ code: `c${i % 16}`, kind: classes[i % 16] }));
    const tried = [...rows(1600), { code: 'c0', kind: classes[1] }];
    const out = scratchFolder();
    await (await train({ x: rows(160) }, { target: 'kind', hidden: 0, test: { x: tried } })).save(out);
    const page = await openReport(out, [
      'confusion',
      'network-test',
      'network-disagreement',
      'workers',
      'traffic',
    ]);
    const ticks = await textsIn(page, '#confusion .role-axis-label text');
    expect([new Set(ticks).size, ticks[0]]).toEqual([16, '…billing…east…']);
    const shades = await page.$$eval('#confusion .mark-rect path[fill="#d55e00"]', (cells) =>
      cells.map((cell) => Number(getComputedStyle(cell).fillOpacity)).filter(Boolean),
    );
    expect(shades).toEqual([0.65]);
    expect(
      (await textsIn(page, '#confusion .mark-text.role-mark text')).filter((text) => text !== '100'),
    ).toEqual(['1']);
    expect((await page.locator('#confusion').boundingBox()).y).toBeLessThan(400);
  });

  test('on a phone nothing lies off the screen, and each stacked cell has its title', async () => {
    const file = scratchFile(`${'a_long_name_'.repeat(8)}.csv`, csvOf(homes(60)));
    const { out } = await saved(`compare ${file} --target price --hidden 4 --rounds 50 --solver admm,tree`);
    const page = await openReport(
      out,
      ['round', 'bytes', 'seconds'].map((key) => `distance-by-${key}`),
    );
    await page.setViewportSize({ width: 360, height: 700 });
    const beyond = await page.$$eval('h1, td, th, pre span, svg', (all) =>
      all.filter((own) => own.getBoundingClientRect().right > 360).map((own) => own.textContent),
    );
    expect([beyond, await page.evaluate(() => document.documentElement.scrollWidth)]).toEqual([[], 360]);
    const titles = await page.$$eval('.stacks tbody tr:first-child td', (cells) =>
      cells.map((cell) => JSON.parse(getComputedStyle(cell, '::before').content)),
    );
    expect(titles).toEqual((await textsIn(page, '.stacks thead th')).slice(1));
    expect(titles).toContain('Time');
  });

  test('the page and its figures follow the system into the dark', async () => {
    const { out } = await saved('run sinc --hidden 10 --rounds 20');
    const page = await openReport(out, ['fit', ...CURVES, ...NETWORK, ...COSTS]);
    /** Whether each paint is light: the page's, the figures' grounds, the page's text and the figures' text. */
    const areLight = () =>
      page.evaluate(() =>
        [
          ['body', 'backgroundColor'],
          ['svg > rect', 'fill'],
          ['body', 'color'],
          ['svg text', 'fill'],
        ].map(([selector, paint]) => [
          ...new Set(
            [...document.querySelectorAll(selector)].map(
              (own) => Number(getComputedStyle(own)[paint].match(/\d+/)[0]) > 128,
            ),
          ),
        ]),
      );
    expect(await areLight()).toEqual([[true], [true], [false], [false]]);
    await page.emulateMedia({ colorScheme: 'dark' });
    expect(await areLight()).toEqual([[false], [false], [true], [true]]);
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
    expect(await textsIn(page, 'pre')).toEqual([
      'coppice bench --nodes 8,16 --workers 1,2 --repeats 1 --warm-ups 0 --rounds 10',
    ]);
  });
});
