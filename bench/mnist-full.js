import { byteSize, duration } from '../dist/src/text.js';
import { coppiceCommand, mnistFiles, outputOf, peakBytes, timed } from './command.js';
import { inScratchFolder, interleave, startTable } from './measure.js';
import { PYTHON, peerPath } from './numpy.js';
import { backends } from './problem.js';

const command = (...args) => coppiceCommand('run', 'mnist-full', ...args);

export async function mnistFull() {
  const files = await mnistFiles();
  const row = startTable('coppice run mnist-full --hidden 4000, process start to exit, two threads', [
    '',
    'Time',
    'v NumPy',
    'Peak memory',
    'Accuracy',
  ]);
  await inScratchFolder(async (folder) => {
    const wide = (kernels) => command('--hidden', '4000', '--workers', '2', '--kernels', kernels);
    const { test } = outputOf([...wide('auto'), '--out', folder]);
    const peer = (form) => [PYTHON, peerPath('mnist_full.py'), form, folder, ...files];
    const numpy = peer(
      (await timed(peer('shares'), 2)()) < (await timed(peer('blas'), 2)()) ? 'shares' : 'blas',
    );
    const { accuracy, gap } = outputOf(numpy, 2);
    if (!(gap < 1e-6)) throw new Error(`NumPy disagrees with Coppice, by ${gap}.`);

    const contenders = Object.fromEntries(backends.map((kernels) => [kernels, timed(wide(kernels))]));
    const { time, speedUp } = await interleave({ numpy: timed(numpy, 2), ...contenders }, 3);
    row('NumPy, centralised', duration(time('numpy')), '', '', accuracy);
    for (const kernels of backends) {
      const memory = kernels === backends.at(-1) ? byteSize(peakBytes(wide(kernels))) : '';
      row(kernels, duration(time(kernels)), speedUp(kernels, 'numpy'), memory, test.accuracy);
    }
  });

  const scaled = startTable('coppice run mnist-full, with its defaults', [
    'One worker',
    'Two workers',
    'Two v one',
    'Accuracy',
  ]);
  const { time, speedUp } = await interleave(
    { one: timed(command('--workers', '1')), two: timed(command('--workers', '2')) },
    3,
  );
  scaled(
    duration(time('one')),
    duration(time('two')),
    speedUp('two', 'one'),
    outputOf(command()).test.accuracy,
  );
}
