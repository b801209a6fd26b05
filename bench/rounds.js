import { duration } from '../dist/src/text.js';
import { inScratchFolder, interleave, requireAgreement, secondsOf, startTable } from './measure.js';
import { startPeer } from './numpy.js';
import { mlMatrixNetwork } from './peers/ml-matrix.js';
import { backends, generateJob, saveJob, startCluster } from './problem.js';

const CASES = [
  { nodes: 100, hidden: 25 },
  { nodes: 100, hidden: 43 },
  { nodes: 2000, hidden: 25 },
  { nodes: 2000, hidden: 43 },
  { nodes: 100, hidden: 500, outputs: 10, rowsEach: 600 },
];
const CHECKED_ROUNDS = 3;
const TURN_SECONDS = 0.08;
const TURNS = 21;

export async function rounds() {
  const columns = [
    'V, L, M',
    'Kernels',
    'One worker',
    'v NumPy',
    'v plain ml-matrix',
    'v tuned ml-matrix',
    'Two workers v one',
  ];
  const row = startTable('One round of DC-ELM', [...columns, "NumPy's best form"]);
  for (const size of CASES) {
    const job = generateJob(size);
    await inScratchFolder(async (folder) => {
      const numpy = startPeer('rounds.py', [await saveJob(job, folder)], 1);
      const form = await numpy.call('tune');
      const networks = {
        numpy: {
          advance: (count) => numpy.call('advance', count),
          betas: () => numpy.call('betas'),
          close: numpy.close,
        },
      };
      for (const kernels of backends) {
        networks[kernels] = await startCluster(job, 1, kernels);
        networks[`two ${kernels}`] = await startCluster(job, 2, kernels);
      }
      // At L = 500, ml-matrix takes minutes to set up.
      if (size.hidden < 500)
        Object.assign(networks, { plain: mlMatrixNetwork(job, false), tuned: mlMatrixNetwork(job, true) });

      const { time, speedUp } = await race(networks);
      for (const kernels of backends) {
        const ratios = ['numpy', 'plain', 'tuned'].map((peer) =>
          peer in networks ? speedUp(kernels, peer) : '',
        );
        const name = `${size.nodes}, ${size.hidden}, ${job.shape.outputs}`;
        row(name, kernels, duration(time(kernels)), ...ratios, speedUp(`two ${kernels}`, kernels), form);
      }
    });
  }
}

/** Checks that all the networks hold the same weights, then times their rounds. */
export async function race(networks) {
  const contenders = {};
  let expected;
  for (const [name, network] of Object.entries(networks)) {
    await network.advance(CHECKED_ROUNDS);
    const betas = await network.betas();
    expected ??= betas;
    requireAgreement(name, betas, expected);

    // Doubling up to a turn's length also warms the code up.
    let count = 1;
    while ((await secondsOf(() => network.advance(count))) < TURN_SECONDS) count *= 2;
    contenders[name] = async () => (await secondsOf(() => network.advance(count))) / count;
  }
  const times = await interleave(contenders, TURNS);
  for (const network of Object.values(networks)) await network.close?.();
  return times;
}
