import { join } from 'node:path';
import { shared } from '../dist/src/arrays.js';
import { Coordinator } from '../dist/src/cluster/coordinator.js';
import { placeNodes } from '../dist/src/cluster/placement.js';
import { Threads } from '../dist/src/cluster/threads.js';
import { partitionRows } from '../dist/src/data/partition.js';
import { writeSafetensors } from '../dist/src/files/safetensors.js';
import { findBackend } from '../dist/src/kernels/load.js';
import { unscaledInput, unscaledOutput } from '../dist/src/model/architecture.js';
import { drawHiddenLayer } from '../dist/src/model/hidden-layer.js';
import { buildNetwork } from '../dist/src/plan/network.js';
import { nodeCosts } from '../dist/src/plan/workload.js';
import { Random } from '../dist/src/random.js';
import { GAMMA } from '../dist/src/solvers/shared/gamma.js';

export const backends = [...new Set(['wasm', findBackend().name])];

/** A DC-ELM job on random rows, in blocks of `rowsEach`, over a geometric graph of mean degree 11. */
export function generateJob({ nodes, hidden, outputs = 1, rowsEach = 100, inputs = 8 }) {
  const random = new Random(1, 'bench');
  const rows = nodes * rowsEach;
  const table = (columns) => {
    const values = shared(Float64Array, rows * columns);
    for (let i = 0; i < values.length; i++) values[i] = random.uniform(-1, 1);
    return { rows, columns, values };
  };
  const names = (count) => Array.from({ length: count }, String);
  const train = { inputs: table(inputs), targets: table(outputs) };
  const { graph, maxDegree } = buildNetwork({ topology: 'geometric', seed: 1, nodes, degree: 11 });
  return {
    solver: 'dcelm',
    problem: { graph, rows, c: 0.25, parameters: { gamma: GAMMA.choose({ maxDegree }) }, seed: 1 },
    links: { seed: 1 },
    firstRound: 0,
    architecture: {
      input: unscaledInput(names(inputs)),
      hidden: drawHiddenLayer(inputs, { activation: 'sigmoid', hidden, weightScale: 1, seed: 1 }),
      output: unscaledOutput(names(outputs)),
    },
    train,
    shards: partitionRows({ kind: 'blocks' }, { targets: train.targets, nodes, seed: 1 }),
    shape: { rows, inputs, outputs, hidden },
  };
}

/** The job as the NumPy peers read it. */
export async function saveJob({ problem, architecture, train, shape }, folder) {
  const { graph } = problem;
  const vector = (values) => ({ shape: [values.length], values });
  const byNode = ({ columns, values }) => ({
    shape: [graph.nodes, shape.rows / graph.nodes, columns],
    values: Float64Array.from(values),
  });
  const path = join(folder, 'job.safetensors');
  const tensors = {
    x: byNode(train.inputs),
    t: byNode(train.targets),
    weight: { shape: [shape.hidden, shape.inputs], values: architecture.hidden.weight },
    bias: vector(architecture.hidden.bias),
    settings: vector(Float64Array.of(problem.c, problem.parameters.gamma)),
    offsets: vector(graph.offsets),
    neighbours: vector(graph.neighbours),
  };
  await writeSafetensors(path, tensors, {});
  return path;
}

/** The job on the real cluster, through the same calls as a run, with round timing on. */
export async function startCluster(job, workers, kernels) {
  const threads = new Threads(workers);
  const { graph } = job.problem;
  const placement = placeNodes(graph, nodeCosts(graph, job.shards, job.shape, 3000), workers);
  const start = performance.now();
  const coordinator = await Coordinator.start(threads, { ...job, placement }, findBackend(kernels));
  let round = 0;
  return {
    setUpSeconds: (performance.now() - start) / 1e3,
    smoothness: coordinator.smoothness,
    advance(rounds) {
      round += rounds;
      return coordinator.advance(round);
    },
    betas: () => coordinator.betas(),
    close: () => threads.close(),
  };
}
