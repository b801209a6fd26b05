import { afterAll, expect, test } from 'vitest';
import { closeBrowser, lacksBrowser, ON_SINC, openReport, saved, textsIn } from '../support/browser.js';
import { resultOf } from '../support/command.js';
import { lacksData, scratchFolder } from '../support/files.js';

afterAll(closeBrowser);

test.skipIf(lacksBrowser || ['mnist', 'a9a', 'bank'].some(lacksData))(
  'reproduce draws both papers, with the expected figures',
  async () => {
    const { out, result } = await saved('reproduce');
    const page = await openReport(out, [
      ...ON_SINC,
      'dcelm-7a',
      'dcelm-7b',
      'dfog-3-a9a',
      'dfog-5-a9a',
      'dfog-4-bank',
      'dfog-5-bank',
    ]);
    expect(await textsIn(page, 'h1 + .verdict strong')).toEqual(['18 of 20 claims held.']);
    expect(await textsIn(page, 'tr.bad:has-text("Not held") th')).toEqual([
      'DC-ELM, figure 4: (c) after 100 rounds',
      "DFOG on a9a: Distance from SGD's weights, at B = 10",
    ]);
    const numbers = (section, finding) =>
      result.sections[section].findings[finding].measured.match(/\d[\d.]*(e-\d+)?/g).map(Number);
    // From NumPy: an MSE of 4e-3 and of 2.6e-4, an accuracy of 0.90 ± 0.03, and SGD's error.
    expect(numbers(0, 0)[0]).toBeCloseTo(4e-3, 3);
    expect(numbers(0, 1)[0]).toBeCloseTo(2.6e-4, 4);
    expect(numbers(3, 4).slice(0, 2)).toEqual([expect.closeTo(0.9, 1.5), expect.closeTo(0.03, 1.7)]);
    expect(numbers(4, 0)[1]).toBe(0.1503);
    expect([0, 1, 2].map((part) => Math.sign(numbers(1, part)[1] - numbers(1, part)[0]))).toEqual([
      1, -1, -1,
    ]);
    const { test, reference } = await resultOf('run mnist');
    expect([numbers(3, 2)[0], numbers(3, 3)[1]]).toEqual(
      [reference.accuracy, test.mean.accuracy].map((value) => expect.closeTo(value, 4)),
    );
  },
);

test.skipIf(lacksBrowser)('reproduce says which data it lacks, and makes the rest', async () => {
  const { out, status } = await saved('reproduce', {
    COPPICE_DATA: scratchFolder(),
    XDG_CACHE_HOME: scratchFolder(),
  });
  const page = await openReport(out, ON_SINC);
  expect(status).toBe(0);
  expect(await textsIn(page, '.verdict')).toEqual([
    expect.stringMatching(/^6 of 7 claims held.* 3 of the 6 sections lacked/),
  ]);
  expect(await textsIn(page, 'p:has-text("Not run. The")')).toEqual(
    ['mnist', 'a9a', 'bank'].map((name) =>
      expect.stringContaining(`The ${name} data is not on this machine`),
    ),
  );
});
