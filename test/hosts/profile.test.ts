import { cpSync, readFileSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { alignClocks } from '../../src/studies/profile/clocks.js';
import { mergeHosts } from '../../src/studies/profile/merge.js';
import { coppice, expectRefusal, resultOf } from '../support/command.js';
import { libsvmFile, sparseRows } from '../support/dfog.js';
import { scratchFolder } from '../support/files.js';
import { endsOf, lacksNats, startHost, startHosts, startServer } from '../support/nats.js';
import { solverWith } from '../support/own-solvers.js';

const PEERS = 'wait for hosts';
const jsonIn = (folder, name) => JSON.parse(readFileSync(join(folder, name)));
const slicesOf = (events, pid, tid) =>
  events.filter((event) => event.ph === 'X' && event.pid === pid && event.tid === tid);

/** Each worker's slices follow one another, and add up to its profile. */
function expectTraceOf({ workers }, events, pid) {
  workers.forEach(({ compute, mail, wait, peerWait }, tid) => {
    const slices = slicesOf(events, pid, tid);
    const isAmiss = ({ ts, dur }, i) =>
      dur < 0 || ts < (i > 0 ? slices[i - 1].ts + slices[i - 1].dur - 0.003 : 0);
    expect(slices.filter(isAmiss)).toEqual([]);
    for (const [name, seconds] of Object.entries({ compute, mail, wait: wait - peerWait, [PEERS]: peerWait }))
      expect(slices.reduce((sum, slice) => sum + (slice.name === name ? slice.dur : 0), 0)).toBeCloseTo(
        1e6 * seconds,
        0,
      );
  });
}

test('clocks are aligned by the gathers that hosts shared, directly or through others', () => {
  const gathers = (spans) => new Map(Object.entries(spans).map(([id, [start, end]]) => [id, { start, end }]));
  expect(
    alignClocks([
      gathers({ a: [0, 52], b: [100, 101] }),
      gathers({ c: [7, 9] }),
      gathers({ a: [1050, 1051], b: [1060, 1104], c: [1200, 1202] }),
      gathers({ d: [0, 1] }),
    ]),
  ).toEqual([{ offset: 0, error: 0 }, { offset: 192, error: 5 }, { offset: -1001, error: 3 }, undefined]);
});

describe.skipIf(lacksNats)('coppice profile', () => {
  test('shows that the others wait for a slow host, on one clock', async () => {
    const solver = solverWith(
      'update(state) { Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, Number(process.env.PAUSE)); return state; }',
    );
    const server = await startServer();
    const flags = `--experiment sinc --nodes 4 --hidden 5 --tol 0 --rounds 64 --solver ${solver}`;
    const ends = await endsOf([
      startHost(server, 0, 2, `${flags} --workers 2`, { PAUSE: '0' }),
      startHost(server, 1, 2, `${flags} --workers 1`, { PAUSE: '15' }),
    ]);
    const [quick, slow] = ends.map(({ out }) => out);
    const out = scratchFolder();
    const profile = await resultOf(`profile ${slow} ${quick} --out ${out}`);
    expect(jsonIn(out, 'profile.json')).toEqual(profile);
    expect(profile).toMatchObject({
      slowestHost: 1,
      hosts: ends.map(({ result }, index) => ({ index, ...result.profile })),
    });
    // The slow host takes 30 ms a round. Half of the rounds follow a check, where it is the coordinator that waits.
    for (const { mail, peerWait } of profile.hosts[0].workers)
      expect(peerWait).toBeGreaterThan(Math.max(0.3, mail));

    const events = jsonIn(out, 'trace.json');
    expect(
      events.filter(({ name }) => name === 'process_name').map(({ pid, args }) => [pid, args.name]),
    ).toEqual([
      [0, 'coppice host 0'],
      [1, 'coppice host 1'],
    ]);
    for (const host of profile.hosts) expectTraceOf(host, events, host.index);
    // No host can compute a round before the other has computed the one before.
    const computes = [0, 1].map((pid) => slicesOf(events, pid, 0).filter(({ name }) => name === 'compute'));
    const slack = 1e6 * profile.hosts[1].clock.error + 1000;
    for (const [own, other] of [computes, computes.toReversed()])
      expect(own.filter(({ ts }, i) => i > 0 && ts + slack < other[i - 1].ts + other[i - 1].dur / 2)).toEqual(
        [],
      );

    const thinned = [...(await mergeHosts([quick, slow])).trace(events.length / 2)];
    for (const pid of [0, 1])
      expect(new Set(slicesOf(thinned, pid, 0).map(({ args }) => args.round % 2))).toEqual(new Set([1]));
    expect((await coppice(`profile ${quick} ${slow}`)).stdout).toMatch(
      /Waiting for hosts\n0 +2 +2 +64 .*%\n1 +2 +1 +64 .*%\n\nHost 1 computed longest.\n$/,
    );
  });

  test('takes the traces of tree and dfog too, and refuses folders that do not go together', async () => {
    const server = await startServer();
    const file = libsvmFile(sparseRows(30, 4));
    const runs = await Promise.all(
      ['--experiment sinc --nodes 4 --hidden 5 --solver tree --name other', `${file} --solver dfog`].map(
        (flags) => endsOf(startHosts(server, ['', ''], flags)),
      ),
    );
    for (const ends of runs) {
      const { profile, trace } = await mergeHosts(ends.map(({ out }) => out));
      for (const host of profile.hosts) {
        expect(host.workers[0].peerWait).toBeGreaterThan(0);
        expectTraceOf(host, [...trace()], host.index);
      }
    }

    const [[first, second], [, stranger]] = runs.map((ends) => ends.map(({ out }) => out));
    const [alone, damaged] = [scratchFolder(), scratchFolder()];
    await resultOf(`run sinc --rounds 1 --out ${alone}`);
    cpSync(second, damaged, { recursive: true });
    truncateSync(join(damaged, 'trace.json'), 300);
    await expectRefusal(`profile ${first} ${stranger}`, /is not from the same run as/);
    await expectRefusal(`profile ${first} ${first}`, /are both host 0/);
    await expectRefusal(`profile ${first} ${alone}`, /is not a host's run/);
    await expectRefusal(`profile ${first} ${damaged}`, /trace.json is missing or damaged/);
    await expectRefusal(`profile ${first} ${second} --out ${first} --force`, /holds a run/);
  });
});
