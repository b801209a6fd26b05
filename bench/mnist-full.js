import { byteSize, duration } from '../dist/src/text.js';
import { coppiceCommand, mnistFiles, outputOf, peakBytes, timed } from './command.js';
import { inScratchFolder, interleave, secondsOf, startTable } from './measure.js';
import { PYTHON, peerPath } from './numpy.js';

const command = (...args) => coppiceCommand('run', 'mnist-full', ...args);

/** Runs are long, so each of NumPy's two forms is timed once. The quicker is set against the mean of the runs around them. */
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
    const wide = command('--hidden', '4000', '--workers', '2');
    const { test, kernels } = outputOf([...wide, '--out', folder]);
    let [numpy, accuracy, memory] = [Infinity];
    const before = await timed(wide)();
    for (const form of ['shares', 'blas']) {
      const seconds = await secondsOf(() => {
        const peer = outputOf([PYTHON, peerPath('mnist_full.py'), form, folder, ...files], 2);
        if (!(peer.gap < 1e-6)) throw new Error(`NumPy disagrees with Coppice, by ${peer.gap}.`);
        accuracy = peer.accuracy;
      });
      numpy = Math.min(numpy, seconds);
    }
    const after = await secondsOf(() => {
      memory = peakBytes(wide);
    });
    const own = (before + after) / 2;
    row('NumPy, centralised', duration(numpy), '', '', accuracy);
    row(kernels, duration(own), `${(numpy / own).toFixed(2)}×`, byteSize(memory), test.accuracy);
  });
}

export async function mnistFullDefaults() {
  const row = startTable('coppice run mnist-full, with its defaults', [
    'One worker',
    'Two workers',
    'Two v one',
    'Two on WebAssembly',
  ]);
  const { time, speedUp } = await interleave(
    {
      one: timed(command('--workers', '1')),
      two: timed(command('--workers', '2')),
      wasm: timed(command('--workers', '2', '--kernels', 'wasm')),
    },
    1,
  );
  row(duration(time('one')), duration(time('two')), speedUp('two', 'one'), duration(time('wasm')));
}
