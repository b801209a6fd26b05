import { describe, expect, test } from 'vitest';
import { host, InputError, train } from '../../src/index.js';
import { Random } from '../../src/random.js';
import { lacksNats, startServer } from '../support/nats.js';
import { labelledRows, missOf, optimumOf } from '../support/optimum.js';

const rows = labelledRows(60, new Random(1, 'library'));
const sites = [{ x: rows.slice(0, 25) }, { x: rows.slice(25) }];
const OPTIONS = { target: 'y', hidden: 6, c: 0.5, solver: 'admm', testFraction: 0 };

describe.skipIf(lacksNats)('hosts in a program', () => {
  const identity = (server, index) => ({ nats: server.url, name: 'run', index, of: 2 });

  test('reach the optimum of all their rows, with the bits of train', async () => {
    const server = await startServer();
    const runs = await Promise.all(
      sites.map((site, index) => host(site, { ...OPTIONS, ...identity(server, index) })),
    );
    const alone = await train(sites, OPTIONS);
    for (const [index, run] of runs.entries()) {
      expect(run.result).toMatchObject({ status: 'converged', host: { firstNode: index, nodes: 1 } });
      expect(run.model.beta).toEqual(alone.model.beta);
      expect(missOf(run, index, optimumOf(run, rows))).toBeLessThan(2e-5);
      expect(JSON.stringify(run.result)).not.toContain('127.0.0.1');
    }
  });

  test("all stop at one's signal, and name it", async () => {
    const server = await startServer();
    const controller = new AbortController();
    const endless = { ...OPTIONS, tol: 0, rounds: 1e9 };
    const hooks = { signal: controller.signal, onProgress: ({ round }) => round > 20 && controller.abort() };
    const runs = await Promise.all([
      host(sites[0], { ...endless, ...identity(server, 0) }),
      host(sites[1], { ...endless, ...identity(server, 1), ...hooks }),
    ]);
    for (const { result } of runs)
      expect([result.status, result.message]).toEqual([
        'interrupted',
        expect.stringContaining('Host 1 was interrupted.'),
      ]);
  });
});

test.each([
  [sites[0], { name: undefined }, /needs --nats, --name, --index and --of/],
  [sites[0], { index: 2 }, /--index 2 is not below --of 2/],
  [sites[0], { hiden: 4 }, /"hiden" is not an option here/],
  [sites[0], { online: true }, /hosts agree on their rows/],
  [sites[0], { signal: 1 }, /signal must be an AbortSignal/],
  [7, {}, /The data must be a path/],
])('host refuses bad input before it connects (%#)', async (data, options, cause) => {
  const error = await host(data, { nats: '127.0.0.1:1', name: 'a', index: 0, of: 2, ...options }).catch(
    (e) => e,
  );
  expect(error).toBeInstanceOf(InputError);
  expect(error.message).toMatch(cause);
});
