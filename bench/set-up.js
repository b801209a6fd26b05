import { loadAllImages } from '../dist/src/data/mnist.js';
import { duration } from '../dist/src/text.js';
import { inScratchFolder, interleave, requireAgreement, secondsOf, startTable } from './measure.js';
import { startPeer } from './numpy.js';
import { backends, generateJob, saveJob, startCluster } from './problem.js';

export async function setUp() {
  const row = startTable('Set-up of 100 nodes, 600 × 784 each, L = 500, one thread', [
    'Rows',
    'Kernels',
    'Time',
    'v NumPy',
  ]);
  const job = generateJob({ nodes: 100, hidden: 500, outputs: 10, rowsEach: 600, inputs: 784 });
  const { train } = await loadAllImages('mnist', { dataDir: process.env.COPPICE_DATA });
  const mnist = { ...job, train: { ...job.train, inputs: train.inputs } };
  await compare('MNIST pixels', mnist, row);
  await compare('dense, random', job, row);
}

function compare(name, job, row) {
  return inScratchFolder(async (folder) => {
    const numpy = startPeer('set_up.py', [await saveJob(job, folder)], 1);
    await numpy.call('tune');
    const expected = await numpy.call('betas');
    const contenders = { numpy: () => secondsOf(() => numpy.call('set_up')) };
    for (const kernels of backends) {
      contenders[kernels] = async () => {
        const cluster = await startCluster(job, 1, kernels);
        requireAgreement('NumPy', expected, await cluster.betas());
        await cluster.close();
        return cluster.setUpSeconds;
      };
    }
    const { time, speedUp } = await interleave(contenders, 3);
    numpy.close();
    for (const kernels of backends) row(name, kernels, duration(time(kernels)), speedUp(kernels, 'numpy'));
  });
}
