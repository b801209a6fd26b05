import type { Source } from '../data/source.js';
import type { Graph } from '../graph/types.js';
import { type Prepared, prepare } from '../inputs/prepare.js';
import type { Activation } from '../kernels/backend.js';
import { withDeskewing } from '../model/deskew.js';
import { featureMapOf } from '../model/hidden-layer.js';
import type { Hooks } from '../options/hooks.js';
import { isMasked, type OwnDataOptions } from '../options/options.js';
import { ALONE } from '../preprocessing/collective.js';
import { DEFAULT_COLLUDERS } from '../privacy/mask-plan.js';
import type { PlanningSums } from '../privacy/planning-sums.js';
import { DEFAULT_SEED } from '../random.js';
import type { DataOrigin } from '../results/result.js';
import { dealtOnce } from './dealt-once.js';
import { mostWorkers, requireRoomForPasses } from './memory.js';
import { buildNetwork, givenNetwork, requireNodes } from './network.js';
import { dataOrigin, testFractionOf } from './origin.js';
import { holdingOf } from './passes.js';
import { type Preset, resolveSettings } from './row-settings.js';
import type { RowPlan } from './run-plan.js';
import { entriesPerRow } from './workload.js';

const DEFAULT_TOPOLOGY = 'ring';
/** Leave-one-out costs several times the solve itself, which tells beyond this many units. */
const MOST_UNITS_FOR_AUTO_C = 2000;
/** The hidden weights' scale, times the typical length of a row. Each was tuned on held-out rows of real tables. */
const GAINS: Record<Exclude<Activation, 'conv'>, number> = {
  sigmoid: 2.5,
  tanh: 1.25,
  gaussian: 1,
  relu: 2,
  fourier: 0.8,
};

/** Plans a run on a user's own rows, split across the nodes. An experiment gives its own origin. */
export async function planRows(
  sources: readonly Source[],
  asked: OwnDataOptions,
  hooks: Hooks,
  { origin, isLive }: { origin?: DataOrigin; isLive?: boolean } = {},
): Promise<RowPlan> {
  const startedAt = performance.now();
  // One row's decimal comma must not change how a private run reads the others.
  const given = asked.epsilon === undefined ? asked : { decimal: 'point' as const, ...asked };
  const { ownGraph, nodes } = await givenNetwork(given, hooks);
  const options = {
    ...given,
    nodes,
    seed: given.seed ?? DEFAULT_SEED,
    testFraction: testFractionOf(given),
  };
  // Each chunk of a stream is held in its turn.
  const held = given.online
    ? { sources, inPasses: false }
    : await holdingOf(sources, given, { ...hooks, isLive });
  const passes = held.inPasses
    ? { requireRoom: (rows: number) => requireRoomForPasses({ cells: rows, rows }, given) }
    : undefined;
  const sums = isMasked(given) ? await planningSums(options, ownGraph, hooks) : undefined;
  const prepared = await dealtOnce(options, hooks, () =>
    prepare(held.sources, { ...options, passes, sums, mostThreads: mostWorkers(given.memory) }, hooks),
  );
  const { dataset, shards, input, output, summaryBytes, rows, hosting } = prepared;
  const all = shards.offsets.length - 1;
  requireNodes(ownGraph, all);
  const { settings, network } = resolveSettings({ ...given, nodes: all }, presetFor(prepared, given), {
    ownGraph,
    logger: hooks.logger,
    isLive,
  });
  return {
    splits: 'rows',
    settings: {
      ...(origin ??
        dataOrigin(sources, options, output.targets, output.classes ? 'classification' : 'regression')),
      ...settings,
      schema: typeof given.schema === 'string' ? given.schema : undefined,
      partition: sources.length > 1 ? undefined : settings.partition,
      // Runs that share a cache are compared as wholes, and would only be slowed.
      perNode: settings.perNode ?? (hooks.cache && prepared.sites ? false : undefined),
    },
    network,
    startedAt,
    data: async () => ({
      dataset,
      passes: prepared.passes,
      shards,
      sites: prepared.sites,
      architecture: {
        input: withDeskewing(input, settings.deskew),
        ...featureMapOf(input.scale.length, settings),
        output,
        classWeights: prepared.classWeights,
      },
      summaryBytes,
      share: hooks.hosts && { hosting, rows },
    }),
  };
}

async function planningSums(
  {
    topology = DEFAULT_TOPOLOGY,
    degree,
    seed,
    colluders = DEFAULT_COLLUDERS,
  }: OwnDataOptions & { seed: number },
  ownGraph: Graph | undefined,
  { hosts }: Hooks,
): Promise<PlanningSums> {
  // Most runs have no masks, and so need not load node:crypto.
  const { PlanningSums } = await import('../privacy/planning-sums.js');
  const name = typeof topology === 'string' ? topology : 'custom';
  return new PlanningSums(
    hosts ?? ALONE,
    colluders,
    (nodes) => buildNetwork({ topology: name, ownGraph, nodes, seed, degree }).graph,
  );
}

function presetFor(
  { dataset, shards, input, output, energy, rows }: Prepared,
  given: OwnDataOptions,
): Preset {
  // A private fit of a quantity does not centre h, and most of a sigmoid row's length is the same in every row.
  const usual = given.epsilon !== undefined && !output.classes ? 'fourier' : 'sigmoid';
  const { activation = usual, hidden = rows < 2000 ? 200 : rows < 10_000 ? 400 : 800 } = given;
  return {
    settings: {
      nodes: shards.offsets.length - 1,
      topology: DEFAULT_TOPOLOGY,
      hidden,
      activation,
      weightScale:
        activation === 'conv' ? 1 : Number((GAINS[activation] / Math.sqrt(energy || 1)).toPrecision(2)),
      c: (hidden || input.scale.length) <= MOST_UNITS_FOR_AUTO_C ? 'auto' : 1,
      solver: 'tree',
      reference: false,
    },
    networks: {},
    hasClasses: output.classes !== undefined,
    shape: {
      rows,
      inputs: input.scale.length,
      outputs: output.scale.length,
      entries: entriesPerRow(dataset.train.inputs),
    },
  };
}
