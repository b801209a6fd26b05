import { expect, test } from 'vitest';
import { Random } from '../../src/random.js';
import { resultOf } from '../support/command.js';
import { scratchFile } from '../support/files.js';
import { endsOf, lacksNats, startHosts, startServer } from '../support/nats.js';

function site(seed, rows) {
  const random = new Random(seed, 'site');
  const lines = Array.from({ length: 2000 }, () => {
    const x = Array.from({ length: 39 }, () => random.integer(10));
    return `${x},${x[0] * x[1] + x[2]}\n`;
  });
  return scratchFile('site.csv', lines.join('').repeat(rows / 2000));
}

test.skipIf(lacksNats)('a host that reads in passes agrees with one that holds its rows', async () => {
  const files = [site(1, 90_000), site(2, 2000)];
  const common = '--hidden 8 --no-header --reference --test-fraction 0.01';
  const own = [`${files[0]} --memory 220MB --log-level debug`, files[1]];
  const ends = await endsOf(startHosts(await startServer(), own, common));
  const alone = await resultOf(`train ${files.join(' ')} ${common}`);
  expect(ends[0].stderr).toContain('read in passes');
  for (const { result } of ends) {
    expect(result).toMatchObject({
      status: 'converged',
      data: { rows: alone.data.rows },
      settings: { c: alone.settings.c },
    });
    expect(result.distance).toBeLessThan(1e-6);
  }
  const squares = (...results) =>
    results.reduce((sum, { test, data }) => sum + test.rmse ** 2 * data.testRows, 0);
  expect(squares(ends[0].result, ends[1].result) / squares(alone)).toBeCloseTo(1, 6);
});
