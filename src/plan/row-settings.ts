import { DEFAULT_TIMEOUT_SECONDS } from '../cluster/watchdog.js';
import { spanningTree } from '../graph/spanning-tree.js';
import type { Graph } from '../graph/types.js';
import type { Experiment } from '../inputs/experiments/experiments.js';
import type { Logger } from '../logger.js';
import { parseLoss } from '../objectives/catalogue.js';
import { isWide } from '../objectives/curvature.js';
import type { Epoch } from '../options/epochs.js';
import { epochsOf } from '../options/epochs.js';
import type { Hooks } from '../options/hooks.js';
import { flagOf } from '../options/kinds.js';
import type { OwnDataOptions, Settings } from '../options/options.js';
import { COLUMN_ONLY_OPTIONS, warnOfUnused } from '../options/options.js';
import { DEFAULT_SEED } from '../random.js';
import { rowSolver } from '../solvers/catalogue.js';
import { checkFeatures } from './features.js';
import { chooseLinkOptions, downtimeOf, ticksPerExchange } from './link-settings.js';
import { leastWorkers, mostWorkers } from './memory.js';
import type { Network } from './network.js';
import { buildNetwork } from './network.js';
import { chooseParameters } from './parameters.js';
import { checkRoundLimit, requireOnePart } from './parts.js';
import { privacyDefaults, privacySettings } from './privacy.js';
import { safeStep } from './stepping.js';
import { chooseWorkers, gradientSteps, type Shape, stepsOf, workersFor } from './workload.js';

const DEFAULT_ROUNDS = 10_000;
/** Where a round is a tick, the default limit leaves time for this many exchanges. */
const USUAL_EXCHANGES = 2000;
/** Newton's method needs about ten, and L-BFGS up to some hundreds. */
const DEFAULT_TRIPS = 5000;
export const DEFAULT_TOLERANCE = 1e-6;
/** For solvers that cannot choose. It suits standardised data, and ADMM slows as C grows. */
export const FIXED_C = 1;

/** The defaults that come with a kind of data. */
export type Preset = Pick<Experiment, 'settings' | 'dcelmRounds' | 'networks' | 'hasClasses'> & {
  readonly shape: Omit<Shape, 'hidden'>;
};

/** What is known of a run besides its options and its data. */
interface Surroundings extends Pick<Hooks, 'logger'> {
  readonly ownGraph?: Graph;
  /** Then `--rounds` limits each of its runs, and not the whole. */
  readonly isLive?: boolean;
}

/**
 * Decides every option that the user left open. Several depend on the graph, so that is built here too,
 * unless the user's own is given.
 */
export function resolveSettings(
  given: OwnDataOptions,
  preset: Preset,
  { ownGraph, logger, isLive }: Surroundings = {},
): { settings: Settings; network: Network } {
  warnOfUnused(given, COLUMN_ONLY_OPTIONS, logger);
  const chosen = {
    seed: DEFAULT_SEED,
    redraw: false,
    ...preset.settings,
    // Each of these two options means that tree will not do.
    ...(parseLoss(given.loss) && { solver: given.redraw || given.gamma ? 'dcelm' : 'tree' }),
    ...privacyDefaults(given, { ...preset.settings, hasClasses: preset.hasClasses }),
    ...given,
  };
  const { seed, hidden, redraw, loss, fail, join, linkLoss } = chosen;
  const solver = rowSolver(chosen.solver);
  if (!solver.safeStep) warnOfUnused(given, ['step', 'batch', 'localSteps'], logger);
  const topology = typeof chosen.topology === 'string' ? chosen.topology : 'custom';
  const defaultDegree = preset.networks[chosen.nodes]?.degree;
  const built = buildNetwork({ ...chosen, topology, ownGraph, defaultDegree }, logger);
  const { graph, maxDegree, degree } = built;
  checkFeatures(chosen, { graph });
  const links = chooseLinkOptions(solver.name, given, logger);
  const downtime = downtimeOf({ linkLoss, ...links });
  const network = { ...built, tree: solver.usesTree ? spanningTree(graph) : undefined };

  const layer = chooseLayer(chosen, given, logger);
  const shape = {
    ...preset.shape,
    hidden: hidden || preset.shape.inputs + Number(layer.intercept),
    isLinear: hidden === 0,
    steps: solver.safeStep && gradientSteps(given, parseLoss(loss) !== undefined),
  };
  const takesTrips =
    network.tree !== undefined &&
    (parseLoss(loss) !== undefined || isWide(shape) || given.epsilon !== undefined);
  const fixesC = chosen.c === 'auto' && (solver.endsAt !== 'exact' || takesTrips);
  if (fixesC && given.c)
    logger?.info(
      takesTrips
        ? `C can be chosen only from a whole P under squared error, so this run uses C = ${FIXED_C}.`
        : `Only tree can choose C, so ${solver.name} uses C = ${FIXED_C}.`,
    );
  const c = fixesC ? FIXED_C : chosen.c;

  // Faults can deepen a tree until it is a path, and have its messages sent many times.
  const depth = fail || join || downtime ? (2 * graph.nodes) / (1 - downtime) : (network.tree?.depth ?? 0);
  const mostHops = network.tree ? Math.ceil(2 * depth * (takesTrips ? DEFAULT_TRIPS : 2)) : 0;
  const lastFault = (epochsOf({ nodes: graph.nodes, seed, fail, join }).at(-1) as Epoch).round;
  const papers = solver.name === 'dcelm' ? preset.dcelmRounds : undefined;
  const ticks = Math.ceil(
    USUAL_EXCHANGES * ticksPerExchange({ seed, ...links }, network, 8 * shape.hidden * shape.outputs),
  );
  const rounds = given.rounds ?? lastFault + (papers ?? Math.max(mostHops, ticks, DEFAULT_ROUNDS));

  const useful = Math.max(
    Math.min(
      workersFor(graph, { ...shape, takesTrips }, stepsOf(solver.name, rounds)),
      mostWorkers(given.memory, shape),
    ),
    leastWorkers(solver, graph, shape, {
      isLossy: downtime > 0 || Boolean(links.asynchronous),
      isQuadratic: !parseLoss(loss),
      takesTrips,
      isPrivate: given.epsilon !== undefined,
      editable: false,
    }),
  );
  const settings: Settings = {
    nodes: graph.nodes,
    workers: chooseWorkers(graph.nodes, given.workers, logger) ?? Math.min(graph.nodes, useful),
    topology,
    degree,
    redraw,
    partition: given.partition ?? 'iid',
    hidden,
    ...layer,
    deskew: chosen.deskew ?? false,
    c,
    loss,
    classWeight: given.classWeight,
    perNode: given.perNode,
    seed,
    solver: solver.name,
    ...chooseParameters(solver.name, given, { ...preset.networks[graph.nodes], maxDegree }, logger),
    ...(solver.safeStep && { step: given.step, batch: given.batch, localSteps: given.localSteps }),
    rounds,
    tol: given.tol ?? DEFAULT_TOLERANCE,
    reference: chosen.reference,
    kernels: given.kernels ?? 'auto',
    memory: given.memory,
    timeout: given.timeout ?? DEFAULT_TIMEOUT_SECONDS,
    fail,
    join,
    linkLoss,
    ...links,
    ...privacySettings(given),
  };
  if (settings.mask && (fail || join))
    requireOnePart(settings, network, (epochsOf(settings).at(-1) as Epoch).present);
  if (given.rounds !== undefined && !given.online && !isLive) checkRoundLimit(settings, network, rounds);
  if (solver.safeStep) settings.step ??= safeStep(settings, network);
  return { settings, network };
}

type LayerSettings = Pick<Settings, 'activation' | 'weightScale' | 'intercept'>;

/** A hidden layer has an activation and a scale, and a linear model may have an intercept. */
function chooseLayer(
  { hidden, activation, weightScale, intercept = true }: LayerSettings & Pick<Settings, 'hidden'>,
  given: LayerSettings,
  logger?: Logger,
): LayerSettings {
  const unused = hidden === 0 ? (['activation', 'weightScale'] as const) : (['intercept'] as const);
  for (const key of unused)
    if (given[key] !== undefined)
      logger?.warn(`--${flagOf(key)} has no effect ${hidden === 0 ? 'with' : 'without'} --hidden 0.`);
  return hidden === 0 ? { intercept } : { activation, weightScale };
}
