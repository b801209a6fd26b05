import { setImmediate } from 'node:timers/promises';
import type * as z from 'zod/mini';
import { type Partition, partitionRows } from '../data/partition.js';
import type { Dataset } from '../data/table.js';
import { InputError } from '../errors.js';
import { EXPERIMENTS, type Experiment, type ExperimentName } from '../experiments/experiments.js';
import { unscaledInput, unscaledOutput } from '../model/architecture.js';
import { drawHiddenLayer } from '../model/hidden-layer.js';
import { quoted } from '../text.js';
import type { Hooks } from './hooks.js';
import { ownGraphOf } from './network.js';
import { parseOptions } from './option-kinds.js';
import { experimentOptions, parsePartition, type Settings } from './options.js';
import { runOrder } from './pipeline.js';
import type { Material } from './plan.js';
import type { Run } from './run.js';
import { checkSolver, DEFAULT_SEED, resolveSettings } from './settings.js';

export type ExperimentOptions = z.input<typeof experimentOptions> & Hooks;

/** Runs a named experiment. Any option overrides its settings. */
export async function runExperiment(name: ExperimentName, options: ExperimentOptions = {}): Promise<Run> {
  const startedAt = performance.now();
  if (!Object.hasOwn(EXPERIMENTS, name)) {
    const known = Object.keys(EXPERIMENTS).join(', ');
    throw new InputError(`There is no experiment ${quoted(String(name))}. Choose one of ${known}.`);
  }
  const experiment: Experiment = EXPERIMENTS[name];
  const { logger, onProgress, signal, ...rest } = options;
  const { dataDir, ...given } = parseOptions(experimentOptions, rest);
  signal?.throwIfAborted();
  checkSolver(given.solver);
  if (given.partition?.startsWith('column:'))
    throw new InputError('--partition column:name is for coppice train.');
  const ownGraph = await ownGraphOf(given.topology, given.nodes);

  // The data unzips on another thread while the graph is drawn and the workers start.
  const ended = new AbortController();
  const loading = experiment.load({
    seed: given.seed ?? DEFAULT_SEED,
    dataDir: dataDir ?? process.env.COPPICE_DATA,
    onNotice: (notice) => logger?.info(notice),
    signal: AbortSignal.any(signal ? [signal, ended.signal] : [ended.signal]),
  });
  // A failure is reported where the data is awaited.
  loading.catch(() => {});
  try {
    await setImmediate();
    const { settings, network } = resolveSettings(given, experiment, ownGraph, logger);
    const material = async (): Promise<Material> => materialOf(experiment, await loading, settings);
    const order = { settings: { experiment: name, ...settings }, network, material, startedAt };
    return await runOrder(order, { logger, onProgress, signal });
  } finally {
    ended.abort();
  }
}

function materialOf(experiment: Experiment, dataset: Dataset, settings: Settings): Material {
  const { inputs, targets } = dataset.train;
  const partition = parsePartition(settings.partition) as Partition;
  return {
    dataset,
    shards: partitionRows(partition, { ...settings, targets, classes: dataset.classes?.length }),
    architecture: {
      input: unscaledInput(Array.from({ length: inputs.columns }, (_, i) => experiment.columnName(i))),
      hidden: drawHiddenLayer(inputs.columns, settings),
      output: unscaledOutput([experiment.target], dataset.classes),
    },
  };
}
