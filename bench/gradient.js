import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { writeSafetensors } from '../dist/src/files/safetensors.js';
import { experimentNamed, planExperiment } from '../dist/src/plan/experiment.js';
import { prepareRows } from '../dist/src/plan/row-job.js';
import { shapeOf } from '../dist/src/plan/workload.js';
import { duration } from '../dist/src/text.js';
import { inScratchFolder, startTable } from './measure.js';
import { startPeer } from './numpy.js';
import { backends, generateJob, saveJob, startCluster } from './problem.js';
import { race } from './rounds.js';

const OWN_EXTRA = fileURLToPath(new URL('../docs/examples/extra.js', import.meta.url));
const CASES = {
  'Squared error, V = 100, L = 25': () => generated({ nodes: 100, hidden: 25 }),
  'Squared error, V = 2,000, L = 43': () => generated({ nodes: 2000, hidden: 43 }),
  'a9a, logistic, V = 20': a9a,
};

export async function gradient() {
  const columns = ['Problem', 'Kernels', 'One worker', 'v NumPy and SciPy', "A user's v built-in"];
  const row = startTable('One round of EXTRA', [...columns, "The peer's best form"]);
  for (const [name, prepare] of Object.entries(CASES)) {
    const { job, save } = await prepare();
    await inScratchFolder(async (folder) => {
      const networks = {};
      for (const kernels of backends) {
        networks[kernels] = await startCluster(job, 1, kernels);
        const problem = { ...job.problem, parameters: { weight: 0.5 } };
        networks[`own ${kernels}`] = await startCluster({ ...job, solver: OWN_EXTRA, problem }, 1, kernels);
      }
      const step = Number.parseFloat(job.problem.stepping.step) / networks.wasm.smoothness;
      const peer = startPeer('extra.py', [await save(folder), String(step)], 1);
      const form = await peer.call('tune');
      networks.peer = {
        advance: (count) => peer.call('advance', count),
        betas: () => peer.call('betas'),
        close: peer.close,
      };

      const { time, speedUp } = await race(networks);
      for (const kernels of backends)
        row(
          name,
          kernels,
          duration(time(kernels)),
          speedUp(kernels, 'peer'),
          speedUp(`own ${kernels}`, kernels),
          form,
        );
    });
  }
}

function generated(size) {
  const job = generateJob(size);
  const problem = { ...job.problem, startRound: 0, stepping: { step: '0.5/S', localSteps: 1, uptime: 1 } };
  return { job: { ...job, solver: 'extra', problem }, save: (folder) => saveJob(job, folder) };
}

async function a9a() {
  const options = { solver: 'extra', hidden: 0, intercept: false, loss: 'logistic', c: 1 };
  const network = { nodes: 20, topology: 'geometric', degree: 6, workers: 1 };
  const { job } = await prepareRows(
    await planExperiment('a9a', experimentNamed('a9a'), { ...options, ...network }),
  );
  const { train, shards, problem } = job;
  const arrays = {
    settings: Float64Array.of(problem.c, train.inputs.columns),
    offsets: problem.graph.offsets,
    neighbours: problem.graph.neighbours,
    row_offsets: train.inputs.offsets,
    columns: train.inputs.indices,
    values: train.inputs.values,
    labels: Float64Array.from(train.targets.values),
    shard_offsets: shards.offsets,
    shard_rows: shards.rows,
  };
  const tensors = Object.entries(arrays).map(([name, values]) => [name, { shape: [values.length], values }]);
  async function save(folder) {
    const path = join(folder, 'job.safetensors');
    await writeSafetensors(path, Object.fromEntries(tensors), {});
    return path;
  }
  return { job: { ...job, shape: shapeOf(job) }, save };
}
