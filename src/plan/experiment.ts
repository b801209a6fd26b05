import { setImmediate } from 'node:timers/promises';
import type { Frame } from '../data/frame.js';
import { type LocateOptions, locateFiles } from '../data/locate.js';
import { type Partition, partitionRows } from '../data/partition.js';
import type { ReadCache } from '../data/read-cache.js';
import type { Dataset, Examples } from '../data/table.js';
import { InputError } from '../errors.js';
import { EXPERIMENTS, type Experiment } from '../inputs/experiments/experiments.js';
import {
  DFOG_DEGREE,
  DFOG_PAPER,
  TABLE_EXPERIMENTS,
  type TableExperiment,
} from '../inputs/experiments/tables.js';
import type { TrainingData } from '../inputs/training-data.js';
import type { Logger } from '../logger.js';
import { type Architecture, unscaledInput, unscaledOutput } from '../model/architecture.js';
import { withDeskewing } from '../model/deskew.js';
import { type FeatureSettings, featureMapOf } from '../model/hidden-layer.js';
import { type Hooks, withoutHooks } from '../options/hooks.js';
import { parseOptions } from '../options/kinds.js';
import {
  type CommonOptions,
  experimentOptions,
  isMasked,
  type OwnDataOptions,
  parsePartition,
  type Settings,
} from '../options/options.js';
import { classWeightsOf, countClasses } from '../preprocessing/class-weights.js';
import { DEFAULT_SEED } from '../random.js';
import { splitsColumns } from '../solvers/catalogue.js';
import { quoted } from '../text.js';
import { planColumns } from './columns.js';
import { checkOptions } from './features.js';
import { ownGraphOf } from './network.js';
import { resolveSettings } from './row-settings.js';
import { planRows } from './rows.js';
import type { RowPlan, RunPlan } from './run-plan.js';

export type ExperimentName = keyof typeof ALL_EXPERIMENTS;
export const ALL_EXPERIMENTS = { ...EXPERIMENTS, ...TABLE_EXPERIMENTS };

export function experimentNamed(name: string): Experiment | TableExperiment {
  if (Object.hasOwn(ALL_EXPERIMENTS, name)) return ALL_EXPERIMENTS[name as ExperimentName];
  throw new InputError(
    `There is no experiment ${quoted(String(name))}. Choose one of ${Object.keys(ALL_EXPERIMENTS).join(', ')}.`,
  );
}

export async function planExperiment(
  name: string,
  named: Experiment | TableExperiment,
  options: Hooks & { readonly dataDir?: string },
): Promise<RunPlan> {
  const { dataDir = process.env.COPPICE_DATA, ...given } = parseOptions(
    experimentOptions,
    withoutHooks(options),
  );
  const { logger, signal, cache } = options;
  const experiment = 'set' in named || !cache ? named : loadedOnce(named, cache);
  signal?.throwIfAborted();
  // Masks need tree, and the paper's reference would pool the rows.
  const paper = isMasked(given) ? { topology: DFOG_PAPER.topology } : DFOG_PAPER;
  await checkOptions('set' in experiment ? { ...paper, ...given } : given, options);
  const where: LocateOptions = { dataDir, signal, onNotice: (notice) => logger?.info(notice) };
  const origin = { experiment: name };

  if ('set' in experiment) {
    const locate = (): Promise<string[]> => locateFiles(experiment.set, where);
    const [file, test] = await (cache?.keep(name, locate) ?? locate());
    const own: OwnDataOptions = { ...paper, ...experiment.data, test, ...given };
    if (splitsColumns(own.solver)) return planColumns([file], own, options, { origin, degree: DFOG_DEGREE });
    return planRows([file], own, options, { origin });
  }
  if (given.schema) logger?.warn(`--schema has no effect on ${name}, whose columns are public already.`);
  if (!splitsColumns(given.solver)) return planDataset(name, experiment, given, where, logger);
  const { train, test, classes } = await experiment.load({ ...where, seed: given.seed ?? DEFAULT_SEED });
  if (classes?.length !== 2)
    throw new InputError(
      `${given.solver} runs the experiments that have two classes, which ${name} does not have. Try a9a, bank or mnist.`,
    );
  const frameOf = ({ inputs, targets }: Examples): Frame => ({
    ...targets,
    source: name,
    fields: [{ name: experiment.target, kind: 'text', texts: classes }],
    named: true,
    targets: [experiment.target],
    pixels: inputs,
  });
  const own = { ...DFOG_PAPER, test: test && frameOf(test), ...given };
  return planColumns([frameOf(train)], own, options, { origin, degree: DFOG_DEGREE });
}

function loadedOnce(experiment: Experiment, cache: ReadCache): Experiment {
  return {
    ...experiment,
    load(options) {
      const load = (): Promise<Dataset> => experiment.load(options);
      return experiment.isDrawn ? cache.keepLatest(options.seed, load) : cache.keep(experiment.title, load);
    },
  };
}

export async function planDataset(
  name: string,
  experiment: Experiment,
  given: CommonOptions,
  { signal, ...where }: LocateOptions,
  logger?: Logger,
): Promise<RowPlan> {
  const startedAt = performance.now();
  if (given.partition?.startsWith('column:'))
    throw new InputError('--partition column:name is for coppice train.');
  const ownGraph = await ownGraphOf(given.topology, given.nodes, logger);

  // The data unzips on another thread while the graph is drawn and the workers start.
  const unwanted = new AbortController();
  const loading = experiment.load({
    seed: given.seed ?? DEFAULT_SEED,
    ...where,
    signal: AbortSignal.any(signal ? [signal, unwanted.signal] : [unwanted.signal]),
  });
  // A failure is reported where the data is awaited.
  loading.catch(() => {});
  await setImmediate();
  try {
    const { settings, network } = resolveSettings(given, experiment, { ownGraph, logger });
    const data = async (): Promise<TrainingData> => trainingDataOf(experiment, await loading, settings);
    return { splits: 'rows', settings: { experiment: name, ...settings }, network, data, startedAt };
  } catch (error) {
    unwanted.abort();
    throw error;
  }
}

function trainingDataOf(experiment: Experiment, dataset: Dataset, settings: Settings): TrainingData {
  const partition = parsePartition(settings.partition ?? 'iid') as Partition;
  return {
    dataset,
    shards: partitionRows(partition, {
      ...settings,
      targets: dataset.train.targets,
      classes: dataset.classes?.length,
    }),
    architecture: architectureOf(experiment, dataset, settings),
  };
}

export function architectureOf(
  experiment: Experiment,
  { train, classes }: Dataset,
  layer: FeatureSettings & Pick<Settings, 'deskew' | 'classWeight'>,
): Architecture {
  const { columns } = train.inputs;
  const input = unscaledInput(Array.from({ length: columns }, (_, i) => experiment.columnName(i)));
  input.scale.fill(experiment.inputScale ?? 1);
  const output = unscaledOutput([experiment.target], classes);
  const counts = new Float64Array(classes?.length ?? 0);
  return {
    input: withDeskewing(input, layer.deskew),
    ...featureMapOf(columns, layer),
    output,
    classWeights: layer.classWeight
      ? classWeightsOf(layer.classWeight, output, countClasses(counts, train.targets))
      : undefined,
  };
}
