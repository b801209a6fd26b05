import { once } from 'node:events';
import { mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { Matrix } from 'ml-matrix';
import { expect, onTestFinished, test } from 'vitest';
import { generateSinc } from '../../src/data/sinc.js';
import { readSafetensors } from '../../src/files/safetensors.js';
import { hiddenOutput } from '../support/algebra.js';
import { coppice, expectRefusal, finish, resultOf, start } from '../support/command.js';
import { dataPath, lacksData, scratchFile, scratchFolder } from '../support/files.js';

const RUN_FILES = [
  'graph.txt',
  'model.safetensors',
  'nodes.safetensors',
  'report-figures',
  'report.html',
  'report.safetensors',
  'result.json',
  'rounds.csv',
  'trace.json',
];

test('the summary sets the score beside the centralised one', async () => {
  const { stdout, stderr, status } = await coppice('run sinc');
  expect({ stderr, status }).toEqual({ stderr: '', status: 0 });
  expect(stdout).toMatch(/^RMSE +0\.01\d+ \(centralised 0\.01\d+, worst node/m);
  expect(stdout).toMatch(/^Traffic +800 messages, 640 kB$/m);
  expect(stdout).toMatch(/^Round +[\d.]+ .s median/m);
});

test('the run folder holds the run', async () => {
  const out = join(scratchFolder(), 'new', 'run');
  const result = await resultOf(
    `run sinc --nodes 9 --topology geometric --degree 4 --hidden 20 --workers 2 --out ${out}`,
  );
  const read = (name) => readFileSync(join(out, name), 'utf8');
  expect(readdirSync(out).sort()).toEqual(RUN_FILES);
  expect(JSON.parse(read('result.json'))).toEqual(result);

  const { tensors, metadata } = await readSafetensors(join(out, 'model.safetensors'));
  const layer = (name) =>
    Object.fromEntries(
      ['shift', 'scale', 'weight', 'bias'].map((part) => [part, tensors[`${name}.${part}`]?.values]),
    );
  const { inputs, targets } = generateSinc({ seed: 1 }).test;
  const h = hiddenOutput(
    { input: layer('input'), hidden: { ...layer('hidden'), ...metadata } },
    Matrix.columnVector([...inputs.values]),
  );
  const errors = h
    .mmul(Matrix.columnVector([...layer('output').weight]))
    .sub(Matrix.columnVector([...targets.values]));
  expect(errors.norm() / Math.sqrt(5000)).toBeCloseTo(result.test.rmse, 10);

  const { beta, owner } = (await readSafetensors(join(out, 'nodes.safetensors'))).tensors;
  expect([beta.shape, owner.shape]).toEqual([[9, 20, 1], [5000]]);
  expect(beta.values.subarray(0, 20)).toEqual(layer('output').weight);

  const rounds = read('rounds.csv').trim().split('\n');
  expect(rounds[0]).toBe(
    'round,wall_us,compute_us,mail_us,wait_us,disagreement,distance,test_rmse,cost,gradient_norm,cost_gap',
  );
  expect(rounds).toHaveLength(101);
  expect(rounds[100].split(',').slice(5).map(Number)).toEqual([
    result.disagreement,
    result.distance,
    result.test.rmse,
    result.cost,
    result.gradientNorm,
    result.costGap,
  ]);

  const sameGraph = await resultOf(`run sinc --topology ${join(out, 'graph.txt')} --hidden 20`);
  const sameSettings = await resultOf(`run --config ${join(out, 'result.json')}`);
  expect([sameGraph.distance, sameSettings.distance]).toEqual([result.distance, result.distance]);
  expect(sameSettings.settings).toEqual(result.settings);
});

test('a saved run is replaced only on request', async () => {
  const out = scratchFolder();
  await resultOf(`run sinc --rounds 1 --out ${out}`);
  await expectRefusal(`run sinc --rounds 2 --out ${out}`, /already holds a run.*--force/);
  await resultOf(`run sinc --rounds 3 --out ${out} --force`);
  expect(JSON.parse(readFileSync(join(out, 'result.json'))).rounds).toBe(3);
});

test('flags override the config file', async () => {
  const config = scratchFile('config.json', '\ufeff{"rounds": 3, "c": "2^4", "log-level": "silent"}');
  expect((await resultOf(`run sinc --config ${config} --rounds 5`)).settings).toMatchObject({
    rounds: 5,
    c: 16,
  });
});

test('divergence is exit status 1', async () => {
  const { stdout, stderr, status } = await coppice('run sinc --c 2^2 --gamma 1/1.9');
  expect(stderr).toMatch(/WARN.*may diverge/);
  expect(stdout).toMatch(/Diverged.*1\/d_max = 1\/2/);
  expect(status).toBe(1);
});

test.skipIf(process.platform === 'win32')('Ctrl-C still writes the run', async () => {
  const out = scratchFolder();
  const child = start(`run sinc --rounds 1e11 --tol 0 --workers 2 --log-level debug --out ${out}`);
  child.stderr.on('data', (chunk) => String(chunk).includes('Running rounds') && child.kill('SIGINT'));
  expect((await finish(child)).status).toBe(130);
  expect(readdirSync(out).sort()).toEqual(RUN_FILES);
  expect(JSON.parse(readFileSync(join(out, 'result.json'))).status).toBe('interrupted');
});

test.each([
  ['run sinc --nodes 0', /--nodes "0" is not a whole number from 1/],
  ['run sinc --c abc', /--c "abc" is not a number above 0/],
  ['run sinc --c 1/0', /--c "1\/0"/],
  ['run sinc --tol -1e-6', /--tol "-1e-6"/],
  ['run sinc --hidden', /hidden/],
  ['run sinc --hidden=', /--hidden ""/],
  ['run sinc --topology moebius', /"moebius" is neither a file nor one of ring/],
  ['run sinc --partition dirichlet:0', /α above 0/],
  ['run sinc --nodez 3', /nodez/],
  ['run sinc --config nowhere.json', /nowhere.json: there is no such file/],
  ['run cosc', /no experiment "cosc"/],
  ['run', /Name an experiment/],
  ['', /Name a command/],
])('coppice %s gets one line and status 2', (args, cause) => expectRefusal(args, cause));

test('a disconnected graph is refused, with its parts named', () =>
  expectRefusal(`run sinc --topology ${scratchFile('links.txt', '0 1\n1 2\n3 4\n')}`, /0–2.*3–4/));

test('an --out that is a file is refused before training', () =>
  expectRefusal(`run sinc --out ${scratchFile('taken', '')}`, /Cannot write to/));

test('offline, the message says which files to put where', async () => {
  const folder = scratchFolder();
  const args = `run mnist --data-dir ${folder} --log-level warn`;
  await expectRefusal(args, new RegExp(`train-images-idx3-ubyte.gz.*in ${folder}`), {
    XDG_CACHE_HOME: folder,
  });
});

test.skipIf(lacksData('mnist'))('a truncated data file is named', async () => {
  const folder = scratchFolder();
  mkdirSync(join(folder, 'mnist'));
  for (const name of readdirSync(dataPath('mnist'))) {
    const [from, to] = [dataPath('mnist', name), join(folder, 'mnist', name)];
    if (name.startsWith('t10k-images')) writeFileSync(to, readFileSync(from).subarray(0, 100_000));
    else symlinkSync(from, to);
  }
  await expectRefusal(`run mnist --data-dir ${folder}`, /t10k-images-idx3-ubyte.gz is cut short/);
});

test.skipIf(lacksData('mnist'))('MNIST is downloaded once', async () => {
  let requests = 0;
  const server = createServer((request, response) => {
    requests++;
    response.end(readFileSync(dataPath(request.url)));
  }).listen(0, '127.0.0.1');
  onTestFinished(() => server.close());
  await once(server, 'listening');
  const env = {
    COPPICE_DATA: '',
    XDG_CACHE_HOME: scratchFolder(),
    COPPICE_MIRROR: `http://127.0.0.1:${server.address().port}`,
  };
  const first = await resultOf('run mnist --rounds 10', env);
  const second = await resultOf('run mnist --rounds 10', env);
  expect(requests).toBe(4);
  expect(second.test).toEqual(first.test);
});
