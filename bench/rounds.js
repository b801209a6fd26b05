import { duration } from '../dist/src/text.js';
import { inScratchFolder, interleave, requireAgreement, secondsOf, startTable } from './measure.js';
import { startPeer } from './numpy.js';
import { mlMatrixNetwork } from './peers/ml-matrix.js';
import { generateJob, saveJob, startCluster } from './problem.js';

const CASES = [
  { nodes: 100, hidden: 25 },
  { nodes: 100, hidden: 43 },
  { nodes: 2000, hidden: 25 },
  { nodes: 2000, hidden: 43 },
];
const CHECKED_ROUNDS = 3;
const TURN_SECONDS = 0.15;
const TURNS = 11;

export async function rounds() {
  const columns = [
    'V, L',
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
        one: await startCluster(job, 1, 'wasm'),
        two: await startCluster(job, 2, 'wasm'),
        numpy: {
          advance: (count) => numpy.call('advance', count),
          betas: () => numpy.call('betas'),
          close: numpy.close,
        },
        plain: mlMatrixNetwork(job, false),
        tuned: mlMatrixNetwork(job, true),
      };
      const { time, speedUp } = await race(networks);
      const ratios = ['numpy', 'plain', 'tuned'].map((peer) => speedUp('one', peer));
      row(`${size.nodes}, ${size.hidden}`, duration(time('one')), ...ratios, speedUp('two', 'one'), form);
    });
  }
}

/** Checks that all the networks hold the same weights, then times their rounds. */
async function race(networks) {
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
