import { setImmediate } from 'node:timers/promises';
import type * as z from 'zod/mini';
import { type Partition, partitionRows } from '../data/partition.js';
import type { Dataset } from '../data/table.js';
import { InputError } from '../errors.js';
import { EXPERIMENTS, type Experiment, type ExperimentName } from '../experiments/experiments.js';
import { unscaledInput, unscaledOutput } from '../model/architecture.js';
import { drawHiddenLayer } from '../model/hidden-layer.js';
import { DEFAULT_SEED } from '../random.js';
import { quoted } from '../text.js';
import type { Hooks } from './hooks.js';
import { ownGraphOf } from './network.js';
import { parseOptions } from './option-kinds.js';
import { experimentOptions, parsePartition, type Settings } from './options.js';
import { type Order, runOrder } from './pipeline.js';
import type { Material } from './plan.js';
import type { Run } from './run.js';
import { checkSolver, resolveSettings } from './settings.js';

export type ExperimentOptions = z.input<typeof experimentOptions> & Hooks;

/** Runs a named experiment. Any option overrides its settings. */
export async function runExperiment(name: ExperimentName, options: ExperimentOptions = {}): Promise<Run> {
  return runOrder(await orderExperiment(name, experimentNamed(name), options), options);
}

export function experimentNamed(name: string): Experiment {
  if (Object.hasOwn(EXPERIMENTS, name)) return EXPERIMENTS[name as ExperimentName];
  throw new InputError(
    `There is no experiment ${quoted(String(name))}. Choose one of ${Object.keys(EXPERIMENTS).join(', ')}.`,
  );
}

export async function orderExperiment(
  name: string,
  experiment: Experiment,
  options: ExperimentOptions,
): Promise<Order> {
  const startedAt = performance.now();
  const { logger, onProgress: _, signal, ...rest } = options;
  const { dataDir, ...given } = parseOptions(experimentOptions, rest);
  signal?.throwIfAborted();
  checkSolver(given.solver);
  if (given.partition?.startsWith('column:'))
    throw new InputError('--partition column:name is for coppice train.');
  const ownGraph = await ownGraphOf(given.topology, given.nodes);

  // The data unzips on another thread while the graph is drawn and the workers start.
  const unwanted = new AbortController();
  const loading = experiment.load({
    seed: given.seed ?? DEFAULT_SEED,
    dataDir: dataDir ?? process.env.COPPICE_DATA,
    onNotice: (notice) => logger?.info(notice),
    signal: AbortSignal.any(signal ? [signal, unwanted.signal] : [unwanted.signal]),
  });
  // A failure is reported where the data is awaited.
  loading.catch(() => {});
  await setImmediate();
  try {
    const { settings, network } = resolveSettings(given, experiment, ownGraph, logger);
    const material = async (): Promise<Material> => materialOf(experiment, await loading, settings);
    return { settings: { experiment: name, ...settings }, network, material, startedAt };
  } catch (error) {
    unwanted.abort();
    throw error;
  }
}

function materialOf(experiment: Experiment, dataset: Dataset, settings: Settings): Material {
  const { inputs, targets } = dataset.train;
  const partition = parsePartition(settings.partition ?? 'iid') as Partition;
  const input = unscaledInput(Array.from({ length: inputs.columns }, (_, i) => experiment.columnName(i)));
  input.scale.fill(experiment.inputScale ?? 1);
  return {
    dataset,
    shards: partitionRows(partition, { ...settings, targets, classes: dataset.classes?.length }),
    architecture: {
      input,
      hidden: drawHiddenLayer(inputs.columns, settings),
      output: unscaledOutput([experiment.target], dataset.classes),
    },
  };
}
