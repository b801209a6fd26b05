import type { z } from 'zod';
import { type Partition, partitionRows } from '../data/partition.js';
import { InputError } from '../errors.js';
import { EXPERIMENTS, type Experiment, type ExperimentName } from '../experiments/experiments.js';
import { unscaledInput, unscaledOutput } from '../model/architecture.js';
import { drawHiddenLayer } from '../model/hidden-layer.js';
import { quoted } from '../text.js';
import type { Hooks } from './hooks.js';
import { parseOptions } from './option-kinds.js';
import { experimentOptions, parsePartition } from './options.js';
import type { Material } from './pipeline.js';
import type { Run } from './run.js';
import { DEFAULT_SEED, resolveSettings } from './settings.js';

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

  const { settings, network } = await resolveSettings(given, experiment, logger);
  const loading = experiment.load({
    seed: given.seed ?? DEFAULT_SEED,
    dataDir: dataDir ?? process.env.COPPICE_DATA,
    onNotice: (notice) => logger?.info(notice),
    signal,
  });
  const material = async (): Promise<Material> => {
    const dataset = await loading;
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
  };

  // The thread pool loads, and its workers start, while the data unzips. `material` reports a failure.
  loading.catch(() => {});
  const { runOrder } = await import('./pipeline.js');
  const order = { settings: { experiment: name, ...settings }, network, material, startedAt };
  return runOrder(order, { logger, onProgress, signal });
}
