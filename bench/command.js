import { spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { usableCores } from '../dist/src/cores.js';
import { IMAGE_SETS } from '../dist/src/data/catalogue.js';
import { locateFiles } from '../dist/src/data/locate.js';
import { byteSize, duration } from '../dist/src/text.js';
import { inScratchFolder, interleave, requireAgreement, secondsOf, startTable } from './measure.js';
import { PYTHON, peerPath, plainEnvironment } from './numpy.js';
import { backends } from './problem.js';

const MAIN = fileURLToPath(new URL('../dist/bundles/coppice.cjs', import.meta.url));

export const coppiceCommand = (...args) => [
  process.execPath,
  MAIN,
  ...args,
  '--json',
  '--log-level',
  'silent',
];

/** Runs a command that prints JSON. */
export function outputOf([program, ...args], threads = usableCores()) {
  const { stdout, stderr, status } = spawnSync(program, args, {
    env: plainEnvironment(threads),
    encoding: 'utf8',
  });
  if (status !== 0) throw new Error(`${args.join(' ')} failed: ${stderr}`);
  return JSON.parse(stdout);
}

export const timed = (command, threads) => () => secondsOf(() => outputOf(command, threads));

/** Runs a command that prints JSON, and gives its `output`, its `seconds` and its peak of memory in `bytes`. */
export function measured(command) {
  const { output, ...costs } = outputOf([PYTHON, peerPath('peak_memory.py'), ...command]);
  return { output: JSON.parse(output), ...costs };
}

export const peakBytes = (command) => measured(command).bytes;

export const mnistFiles = () => locateFiles(IMAGE_SETS.mnist, { dataDir: process.env.COPPICE_DATA });

export async function wholeCommand() {
  const files = await mnistFiles();
  const row = startTable('coppice run mnist --nodes 100, process start to exit', [
    '',
    'Time',
    'v NumPy',
    'Peak memory',
  ]);
  await inScratchFolder(async (folder) => {
    const on = (kernels) => coppiceCommand('run', 'mnist', '--nodes', '100', '--kernels', kernels);
    // The peer is handed this run's hidden layer, graph and partition, so that the answers can be compared.
    const result = outputOf([...on('auto'), '--out', folder]);
    const numpy = [PYTHON, peerPath('mnist.py'), folder, ...files];
    const figures = ({ distance, test, reference }) => [
      distance,
      test.accuracy,
      test.mean.accuracy,
      reference.accuracy,
    ];
    requireAgreement('NumPy', figures(outputOf(numpy)), figures(result));

    const own = Object.fromEntries(backends.map((kernels) => [kernels, timed(on(kernels))]));
    const { time, speedUp } = await interleave({ ...own, all: timed(numpy), one: timed(numpy, 1) }, 15);
    const best = time('one') < time('all') ? 'one' : 'all';
    row('NumPy', duration(time(best)), '', byteSize(peakBytes(numpy)));
    for (const kernels of backends)
      row(
        `Coppice, ${kernels}`,
        duration(time(kernels)),
        speedUp(kernels, best),
        byteSize(peakBytes(on(kernels))),
      );
  });
}
