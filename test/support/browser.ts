import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { chromium } from 'playwright-core';
import { expect, onTestFinished } from 'vitest';
import { coppice, WITH_FIGURES } from './command.js';
import { programNamed, scratchFolder } from './files.js';

const executablePath = programNamed('chromium');

/** For `describe.skipIf`. */
export const lacksBrowser = !executablePath;

let launching = null;

/** For `afterAll`, in each file that opens a report. */
export async function closeBrowser() {
  await (await launching)?.close();
  launching = null;
}

/** What is wrong with each figure on the page. This runs in the browser. */
function inspect(figures) {
  return figures.map((figure) => {
    const frame = figure.querySelector('svg').getBoundingClientRect();
    const boxes = (selector) =>
      [...figure.querySelectorAll(selector)]
        .map((own) => own.getBoundingClientRect())
        .filter(({ width, height }) => width + height > 0);
    const sticksOut = (box) =>
      box.left < frame.left || box.right > frame.right || box.top < frame.top || box.bottom > frame.bottom;
    const labels = boxes('text:not([opacity="0"], [transform*="rotate(315"])');
    const overlap = (a, b) =>
      a !== b && a.left < b.right && b.left < a.right && a.top + 3 < b.bottom && b.top + 3 < a.bottom;
    const faults = {
      empty: boxes('.role-mark path').length === 0,
      clipped: boxes('.role-mark path, text').some(sticksOut),
      overlapping: labels.some((a) => labels.some((b) => overlap(a, b))),
      nonsense: /NaN|undefined|Infinity/.test(figure.innerHTML),
    };
    return [figure.id, ...Object.keys(faults).filter((fault) => faults[fault])].join(' ');
  });
}

/** Checks that just these figures are drawn, in the page and as files, with nothing logged and nothing fetched. */
export async function openReport(folder, names) {
  launching ??= chromium.launch({ executablePath });
  const page = await (await launching).newPage({ offline: true });
  onTestFinished(() => page.close());
  const events = [];
  page.on('console', (message) => events.push(message.text()));
  page.on('pageerror', (error) => events.push(error.message));
  page.on('request', (request) => events.push(request.url()));

  const urls = [...names.map((name) => `report-figures/${name}.svg`), 'report.html'].map(
    (file) => pathToFileURL(join(folder, file)).href,
  );
  for (const url of urls) {
    await page.goto(url);
    expect(
      await page.evaluate(() => [!!document.querySelector('svg'), !!document.querySelector('parsererror')]),
    ).toEqual([true, false]);
  }
  expect(await page.$$eval('figure', inspect)).toEqual(names);
  expect(events).toEqual(urls);
  return page;
}

export const textsIn = (page, selector) => page.locator(selector).allTextContents();

/** Runs a command that saves a report, figures and all. */
export async function saved(command, env) {
  const out = scratchFolder();
  const { stdout, status } = await coppice(`${command} --json --out ${out}`, { ...WITH_FIGURES, ...env });
  return { out, status, result: JSON.parse(stdout) };
}

/** The figures that `reproduce` draws with no data set. */
export const ON_SINC = [
  '3a',
  '3b',
  ...['a', 'b', 'c'].flatMap((part) => [`4${part}-outputs`, `4${part}-risk`]),
  '6a',
  '6b',
].map((name) => `dcelm-${name}`);

// The figures of a run's report.
export const NETWORK = ['network-test', 'network-distance'];
export const CURVES = ['disagreement', 'distance', 'cost', 'test-error'];
export const COSTS = ['round-time', 'workers', 'traffic'];
