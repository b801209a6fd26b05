import { join } from 'node:path';
import { A9A } from '../dist/src/data/catalogue.js';
import { locateFiles } from '../dist/src/data/locate.js';
import { writeSafetensors } from '../dist/src/files/safetensors.js';
import { readFrame, train } from '../dist/src/index.js';
import { Random } from '../dist/src/random.js';
import { duration, grouped } from '../dist/src/text.js';
import { inScratchFolder, interleave, requireAgreement, startTable } from './measure.js';
import { startPeer } from './numpy.js';

const learn = (frame, options) => train(frame, { solver: 'dfog', testFraction: 0, ...options });
/** The whole pass: dealing the entries, the rounds and scoring. Each run has new threads, which it must warm up. */
const timed = (frame, options) => async () => {
  const { rounds, observe } = (await learn(frame, options)).result.seconds;
  return rounds + observe;
};

export async function dfog() {
  await onA9a();
  await onWideRows();
}

async function onA9a() {
  const row = startTable('One pass over a9a, six agents on a ring, B = 10', ['Workers', 'Time', 'v NumPy']);
  const [path] = await locateFiles(A9A, { dataDir: process.env.COPPICE_DATA });
  const frame = await readFrame(path);
  const { owner, model, result } = await learn(frame);
  const { offsets, indices, values } = frame.features;
  const { mu, lambda, steps } = result.settings;
  const arrays = {
    offsets,
    indices: indices.map((index) => index - 1),
    values,
    owner,
    labels: frame.values,
    settings: Float64Array.of(mu, lambda, steps),
  };
  await inScratchFolder(async (folder) => {
    const job = join(folder, 'job.safetensors');
    await writeSafetensors(
      job,
      Object.fromEntries(
        Object.entries(arrays).map(([name, own]) => [name, { shape: [own.length], values: own }]),
      ),
      {},
    );
    const numpy = startPeer('dfog.py', [job], 1);
    await numpy.call('tune');
    requireAgreement('NumPy', await numpy.call('weights'), model.beta);
    const contenders = {
      default: timed(frame),
      1: timed(frame, { workers: 1 }),
      2: timed(frame, { workers: 2 }),
    };
    const { time, speedUp } = await interleave({ numpy: () => numpy.call('seconds'), ...contenders }, 11);
    numpy.close();
    for (const name of Object.keys(contenders))
      row(
        name === 'default' ? `default (${result.workers})` : name,
        duration(time(name)),
        speedUp(name, 'numpy'),
      );
  });
}

async function onWideRows() {
  const row = startTable('100 agents on a ring, B = 10, 500 non-zeros a row, batches of 256', [
    'Columns',
    'Penalty',
    'A row',
    'Two workers v one',
    'Default v one',
  ]);
  const ROWS = 40_000;
  for (const columns of [10_000, 100_000, 1_000_000]) {
    const frame = sparseFrame(ROWS, columns, 500);
    for (const penalty of ['l2', 'l1']) {
      const on = (workers) => timed(frame, { nodes: 100, batch: 256, penalty, workers });
      const { time, speedUp } = await interleave({ one: on(1), two: on(2), usual: on() }, 3);
      row(
        grouped(columns),
        penalty,
        duration(time('one') / ROWS),
        speedUp('two', 'one'),
        speedUp('usual', 'one'),
      );
    }
  }
}

function sparseFrame(rows, columns, nonZeros) {
  const random = new Random(1, 'wide rows');
  const stretch = columns / nonZeros;
  const indices = new Int32Array(rows * nonZeros).map(
    (_, k) => (k % nonZeros) * stretch + random.integer(stretch),
  );
  const offsets = new Int32Array(rows + 1).map((_, row) => row * nonZeros);
  return {
    source: 'generated rows',
    fields: [{ name: 'label', kind: 'number' }],
    named: true,
    targets: ['label'],
    rows,
    columns: 1,
    values: new Float64Array(rows).map((_, row) => indices[row * nonZeros] % 2),
    features: { rows, columns, offsets, indices, values: new Float64Array(indices.length).fill(1) },
  };
}
