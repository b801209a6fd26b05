import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { usableCores } from '../../src/cores.js';
import { oversubscriptionNotice, sweepTable } from '../../src/studies/bench/sweep-table.js';
import { coppice, expectRefusal, resultOf } from '../support/command.js';
import { scratchFile, scratchFolder } from '../support/files.js';
import { csvFile, homes } from '../support/tables.js';

test.each(['dcelm', 'tree'])(
  "%s's trace has slices that never overlap, and add up to its profile",
  async (solver) => {
    const out = scratchFolder();
    const { profile } = await resultOf(`run sinc --nodes 9 --workers 3 --solver ${solver} --out ${out}`);
    const events = JSON.parse(readFileSync(join(out, 'trace.json')));
    expect(profile.workers).toHaveLength(3);
    profile.workers.forEach((worker, tid) => {
      const slices = events.filter((event) => event.ph === 'X' && event.tid === tid);
      expect(
        slices.filter(({ ts }, i) => i > 0 && ts < slices[i - 1].ts + slices[i - 1].dur - 0.0015),
      ).toEqual([]);
      for (const phase of ['compute', 'mail', 'wait']) {
        const micros = slices.filter(({ name }) => name === phase).reduce((sum, { dur }) => sum + dur, 0);
        expect(micros).toBeCloseTo(1e6 * worker[phase], 0);
      }
    });
    const computes = profile.workers.map(({ compute }) => compute);
    expect(computes[profile.slowestWorker]).toBe(Math.max(...computes));
  },
);

test('a dry run gives the plan, and says when it would not fit', async () => {
  const plan = await resultOf('run sinc --nodes 12 --workers 3 --kernels wasm --rounds 1e12 --dry-run');
  expect(plan).toMatchObject({ workers: 3, kernels: 'wasm', nodesPerWorker: [4, 4, 4] });
  expect([3, 4]).toContain(plan.crossingLinks);
  const { stdout, stderr, status } = await coppice(
    'run sinc --nodes 9000 --hidden 9000 --solver admm --dry-run',
  );
  expect([stdout, stderr, status]).toEqual([
    expect.stringMatching(/^Memory +about [\d.]+ TB/m),
    expect.stringMatching(/Lower/),
    2,
  ]);
});

test('bench sweeps every case, for strong and weak scaling, and saves them', async () => {
  const out = scratchFolder();
  const record = await resultOf(
    `bench --nodes 6 --workers 2,1 --solver dcelm,tree --rounds 20 --repeats 2 --warm-ups 0 --out ${out}`,
  );
  expect(record.machine.cores).toBe(usableCores());
  expect(
    record.measurements.map(
      ({ scaling, solver, nodes, workers }) => `${scaling} ${solver} ${nodes} ${workers}`,
    ),
  ).toEqual([
    'strong dcelm 6 1',
    'strong dcelm 6 2',
    'strong tree 6 1',
    'strong tree 6 2',
    'weak dcelm 6 1',
    'weak dcelm 12 2',
    'weak tree 6 1',
    'weak tree 12 2',
  ]);
  const [one, two, , , weakOne, weakTwo] = record.measurements;
  expect(two.speedUp).toBeCloseTo(one.roundMicros.median / two.roundMicros.median, 10);
  expect(weakTwo.efficiency).toBeCloseTo(weakOne.roundMicros.median / weakTwo.roundMicros.median, 10);
  expect(JSON.parse(readFileSync(join(out, 'bench.json')))).toEqual(record);
  expect(readFileSync(join(out, 'bench.csv'), 'utf8').trim().split('\n')).toHaveLength(9);
});

test("bench times a user's own data", async () => {
  const config = scratchFile(
    'c.json',
    JSON.stringify({ files: [csvFile(homes(50))], target: 'price', solver: 'admm', hidden: 7 }),
  );
  const { measurements } = await resultOf(`bench --config ${config} --workers 1 --rounds 5 --repeats 1`);
  expect(measurements).toMatchObject([{ solver: 'admm', rows: 40, hidden: 7, rounds: 5 }]);
  await expectRefusal(`bench --config ${config} --scaling weak`, /takes generated data/);
  await expectRefusal('bench --solver dcelm,nope', /"nope"/);
});

test('bench marks the cases with more workers than cores', () => {
  const spread = { median: 1, min: 1, max: 1 };
  const common = { scaling: 'strong', solver: 'admm', topology: 'ring', roundMicros: spread, speedUp: 1 };
  const measurements = [2, 3].map((workers) => ({ ...common, workers }));
  expect(sweepTable(measurements, 2).rows.map((row) => row[5])).toEqual(['2', '*3']);
  expect(oversubscriptionNotice({ machine: { cores: 2 }, measurements })).toContain(
    'than the 2 usable cores',
  );
  expect(oversubscriptionNotice({ machine: { cores: 3 }, measurements })).toBeUndefined();
});
