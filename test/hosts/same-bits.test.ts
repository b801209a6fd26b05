import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { commandFor } from '../../src/report/run/repeat-command.js';
import { settingLines } from '../../src/report/setting-lines.js';
import { WITH_FIGURES } from '../support/command.js';
import { libsvmFile, sparseRows } from '../support/dfog.js';
import { scratchFile } from '../support/files.js';
import { endsOf, expectSameBits, lacksNats, startHost, startHosts, startServer } from '../support/nats.js';
import { csvFile, homes } from '../support/tables.js';

const OWN_SOLVER = new URL('../fixtures/own-dcelm.js', import.meta.url).pathname;

/** Six sites, of which one has its columns in another order, and one a town of its own. */
function sites() {
  const tables = [1, 2, 3, 4, 5, 6].map((seed) => homes(20 + 7 * seed, seed));
  tables[4][0].town = 'Ely';
  return tables.map((rows, site) => csvFile(rows, site === 3 ? Object.keys(rows[0]).reverse() : undefined));
}

const dealt = (files) => [
  `${files[0]} ${files[1]} --workers 2`,
  files[2],
  `${files.slice(3).join(' ')} --workers 3`,
];

describe.skipIf(lacksNats)('three hosts give the bits of one machine', () => {
  test.each([
    '--solver dcelm --rounds 60',
    '--solver admm --topology complete',
    '--solver admm --link-loss 30% --c 0.1',
    '--solver admm --asynchronous --latency 0-3ms --awake 70% --compress top:0.5 --rounds 60',
    '--solver tree --topology line --timeout 1e9 --latency 5-9ms',
    '--solver tree --topology star --c 4 --target town',
    '--solver pushsum --topology exponential',
    '--solver pushsum --topology erdos-renyi --degree 2 --redraw',
    '--solver incremental --rounds 40',
    '--solver extra --step auto --rounds 20',
    '--loss huber --solver dcelm --rounds 10',
    '--loss huber --solver admm --rounds 30',
    '--loss logistic --target town --topology line',
    `--solver ${OWN_SOLVER} --rounds 20`,
  ])('with their own files and %s', async (flags) => {
    const files = sites();
    const common = `${flags.includes('--target') ? '' : '--target price'} --hidden 12 ${flags}`;
    const hosts = startHosts(await startServer(), dealt(files), common);
    const { ends, alone } = await expectSameBits(hosts, `train ${files.join(' ')} ${common}`);
    expect(ends.map(({ result: { host } }) => [host.firstNode, host.nodes]).join(' ')).toBe('0,2 2,1 3,3');
    expect(ends.reduce((sum, { result }) => sum + result.data.testRows, 0)).toBe(alone.data.testRows);
  });

  test('with --compress, and only the coded bytes cross', async () => {
    const flags =
      'sinc --nodes 3 --hidden 400 --solver admm --rounds 1000 --tol 0 --compress bits:2 --no-reference';
    const hosts = startHosts(await startServer(), ['', '', ''], `--experiment ${flags}`);
    const { ends, alone } = await expectSameBits(hosts, `run ${flags}`);
    expect(alone.traffic.bytes).toBe(6000 * 104);
    const sent = ends.reduce((sum, { result }) => sum + result.host.sent.bytes, 0);
    // The checks' sums cross too, and are not coded.
    expect(sent).toBeLessThan((6000 * 8 * 400) / 5);
  });

  test.each(['tree', 'pushsum --rounds 3'])('with messages over 1 MiB, under %s', async (solver) => {
    const files = sites();
    const common = `--target price --hidden 600 --c 1 --solver ${solver}`;
    const { alone } = await expectSameBits(
      startHosts(await startServer(), dealt(files), common),
      `train ${files.join(' ')} ${common}`,
    );
    expect(alone.traffic.bytes / alone.traffic.messages).toBeGreaterThan(
      solver === 'tree' ? 2 ** 19 : 2 ** 20,
    );
  });

  test('on a server with a small payload limit, and a tree whose links nearly all cross hosts', async () => {
    const common =
      'sinc --nodes 40 --topology geometric --degree 5 --hidden 40 --solver tree --c auto --workers 2';
    const { ends, alone } = await expectSameBits(
      startHosts(await startServer('max_payload: 2048'), ['', '', ''], `--experiment ${common}`),
      `run ${common}`,
    );
    for (const { result } of ends)
      expect([result.distance, result.test]).toEqual([alone.distance, alone.test]);
  });

  const LIBSVM_FLAGS = ['--hidden 10', '--hidden 0 --loss logistic --class-weight balanced --c 0.01'];
  test.each(LIBSVM_FLAGS)('with LIBSVM files of different widths and %s', async (flags) => {
    const files = [5, 9, 7].map((columns) => libsvmFile(sparseRows(40, columns, columns)));
    await expectSameBits(startHosts(await startServer(), files, flags), `train ${files.join(' ')} ${flags}`);
  });

  /** Four holders' columns of the same people, in different orders. Only the second has the label. */
  function holders(count) {
    const rows = homes(count, 2).map((home, i) => ({
      ...home,
      id: `p${i}`,
      dear: home.area > 80 ? 'yes' : 'no',
      age: i % 37,
    }));
    const columns = [
      ['id', 'area'],
      ['town', 'id', 'dear'],
      ['id', 'rooms', 'area'],
      ['age', 'id'],
    ];
    // Each file lacks some keys that others have.
    return columns.map((names, file) =>
      csvFile((file % 2 ? rows.toReversed() : rows).slice(3 - file), names),
    );
  }

  test.each([
    '',
    '--batch 8 --chebyshev --penalty l1 --shuffle',
    '--topology erdos-renyi --degree 2 --redraw --penalty kl',
    'TEST',
  ])('under dfog %s', async (flags) => {
    const [files, tests] = [holders(150), holders(40)];
    const testing = (...own) => (flags === 'TEST' ? `--test ${own.map((file) => tests[file])}` : flags);
    const common = '--solver dfog --target dear --key id --steps 3';
    const own = [
      `${files[0]} ${testing(0)}`,
      `${files[1]} ${files[2]} --workers 2 ${testing(1, 2)}`,
      `${files[3]} ${testing(3)}`,
    ];
    const { ends, alone } = await expectSameBits(
      startHosts(await startServer(), own, common),
      `train ${files.join(' ')} ${common} ${testing(0, 1, 2, 3)}`,
    );
    for (const { result } of ends) {
      expect(result.online.loss).toBeCloseTo(alone.online.loss, 12);
      expect(result.test.accuracy).toBe(alone.test.accuracy);
    }
  });

  test.each([
    '--solver dfog --target rooms --task regression --steps 3',
    '--solver vrd2 --target dear --batch 16 --rounds 40 --link-loss 20%',
    '--solver fdml --target rooms --loss squared --rounds 40 --link-loss 20%',
    '--solver sharing --target dear --lambda 0.1',
  ])('with a file for each agent, under %s', async (flags) => {
    const files = holders(150);
    const own = [files[0], `${files[1]} ${files[2]} --workers 2`, files[3]];
    const { ends, alone } = await expectSameBits(
      startHosts(await startServer(), own, `${flags} --key id`),
      `train ${files.join(' ')} ${flags} --key id`,
    );
    for (const { result } of ends) {
      expect(result.gradientNorm ?? result.online.rmse).toBeCloseTo(
        alone.gradientNorm ?? alone.online.rmse,
        10,
      );
      expect(result.test.accuracy ?? result.test.r2).toBeCloseTo(alone.test.accuracy ?? alone.test.r2, 10);
    }
  });

  test('under dfog, with a table between two LIBSVM files', async () => {
    const rows = sparseRows(60, 6);
    const files = [libsvmFile(rows), csvFile(homes(60)), libsvmFile(rows)];
    await expectSameBits(
      startHosts(await startServer(), files, '--solver dfog'),
      `train ${files.join(' ')} --solver dfog`,
    );
  });
});

describe.skipIf(lacksNats)('hosts', () => {
  test('may split their files, share an edge list by its content, and find the reference without pooling rows', async () => {
    const files = sites();
    const graphs = ['0 1\n1 2\n2 3\n3 4\n', '# the same\n4 3\n3 2\n2 1\n1 0\n'].map((text) =>
      scratchFile('graph.txt', text),
    );
    const own = [
      `${files[0]} --nodes 3 --topology ${graphs[0]}`,
      `${files[1]} --nodes 2 --partition sorted --topology ${graphs[1]}`,
    ];
    const server = await startServer();
    const ends = await endsOf(
      startHosts(server, own, '--target price --hidden 10 --solver admm --reference'),
    );
    for (const { result } of ends) {
      expect([result.status, result.graph.nodes]).toEqual(['converged', 5]);
      expect(result.distance).toBeLessThan(2e-5);
    }
    expect(Object.fromEntries(settingLines(ends[1].result)).Data).toMatch(
      /rows \(in all hosts' files\), .* test rows on this host$/,
    );
    expect(commandFor(ends[1].result.settings)).toMatch(
      /^coppice host \S+ --name run --index 1 --of 2 .* --nodes 2 /,
    );

    const again = await endsOf(
      ends.map(({ out }, index) => startHost(server, index, 2, `--config ${out}/result.json`)),
    );
    expect(readFileSync(`${again[0].out}/model.safetensors`)).toEqual(
      readFileSync(`${ends[1].out}/model.safetensors`),
    );
  });

  test('of two runs on one server do not mix, and leave no stream', async () => {
    const server = await startServer();
    const flags = (seed) => `sinc --hidden 10 --rounds 300 --seed ${seed}`;
    const runs = [1, 2].map((seed) =>
      startHosts(server, ['', ''], `--name run${seed} --experiment ${flags(seed)}`),
    );
    await Promise.all(runs.map((hosts, i) => expectSameBits(hosts, `run ${flags(i + 1)}`)));
    expect(await (await server.client()).streams()).toEqual([]);
  });

  test('may be just one', async () => {
    await expectSameBits(
      startHosts(await startServer(), [''], '--experiment sinc --workers 2', WITH_FIGURES),
      'run sinc',
    );
  });
});
