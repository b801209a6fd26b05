import { describe, expect, test } from 'vitest';
import { host, train } from '../../src/index.js';
import { Random } from '../../src/random.js';
import { lacksNats, startServer } from '../support/nats.js';
import { labelledRows } from '../support/optimum.js';

const rows = labelledRows(90, new Random(1, 'faults'));
const sites = [0, 10, 25, 40, 60, 70].map((top, i, tops) => ({ x: rows.slice(top, tops[i + 1]) }));

describe.skipIf(lacksNats)('simulated faults on three hosts give the bits of one machine', () => {
  test.each([
    // The first host has no node for a while, and then the line falls into parts.
    { solver: 'admm', fail: '0-1@3,3@9', join: '0-1@6', topology: 'line', status: 'split' },
    { solver: 'tree', fail: '2@0,4@1', topology: 'line', status: 'split' },
  ])('under $solver', async ({ status, ...own }) => {
    const { url } = await startServer();
    const options = { target: 'y', hidden: 4, c: 0.1, ...own };
    const runs = await Promise.all(
      [0, 1, 2].map((index) =>
        host(sites.slice(2 * index, 2 * index + 2), { ...options, nats: url, name: 'run', index, of: 3 }),
      ),
    );
    const alone = await train(sites, options);
    const outline = ({ result: { status, rounds, events, traffic, parts } }) => ({
      ...{ status, rounds, events, traffic },
      parts: parts?.map(({ test: _scores, ...part }) => part),
    });
    expect(alone.result.status).toBe(status);
    for (const run of runs) {
      expect(outline(run)).toEqual(outline(alone));
      for (const node of sites.keys()) expect(run.betaOf(node)).toEqual(alone.betaOf(node));
    }
  });
});
