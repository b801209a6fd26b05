import { existsSync } from 'node:fs';
import { DEFAULT_TIMEOUT_SECONDS } from '../cluster/watchdog.js';
import { InputError } from '../errors.js';
import type { Experiment } from '../experiments/experiments.js';
import type { Graph } from '../graph/graph.js';
import { spanningTree } from '../graph/spanning-tree.js';
import { DEFAULT_SEED } from '../random.js';
import { COLUMN_SOLVERS, isBuiltIn, SOLVERS, splitsColumns, traitsOf } from '../solvers/catalogue.js';
import { counted, grouped, quoted } from '../text.js';
import { chooseGamma } from './gamma.js';
import type { Logger } from './hooks.js';
import { leastWorkers } from './memory-needs.js';
import { buildNetwork, type Network } from './network.js';
import { COLUMN_ONLY_OPTIONS, type CommonOptions, type Settings, warnOfUnused } from './options.js';
import { chooseWorkers, workersFor } from './workload.js';

const DEFAULT_ROUNDS = 10_000;
/** For solvers that cannot choose. It suits standardised data, and ADMM slows as C grows. */
const FIXED_C = 1;

/** The defaults that come with a kind of data. */
export type Preset = Pick<Experiment, 'settings' | 'dcelmRounds' | 'networks' | 'shape'>;

/**
 * Decides every option that the user left open. Several depend on the graph, so that is built here too,
 * unless the user's own is given.
 */
export function resolveSettings(
  given: CommonOptions,
  preset: Preset,
  ownGraph?: Graph,
  logger?: Logger,
): { settings: Settings; network: Network } {
  warnOfUnused(given, COLUMN_ONLY_OPTIONS, logger);
  if (given.loss !== undefined)
    throw new InputError('--loss is for dfog and sgd. The other solvers minimise the squared error.');
  const chosen = { seed: DEFAULT_SEED, redraw: false, ...preset.settings, ...given };
  const { seed, hidden, solver, redraw } = chosen;
  const topology = typeof chosen.topology === 'string' ? chosen.topology : 'custom';
  const defaultDegree = preset.networks[chosen.nodes]?.degree;
  const network = buildNetwork({ ...chosen, topology, ownGraph, defaultDegree }, logger);
  const { graph, maxDegree, degree } = network;

  const traits = traitsOf(solver);
  if (graph.directed && !traits.takesOneWayLinks) {
    throw new InputError(
      `--topology ${topology} has one-way links, which ${solver} cannot use. Use --solver pushsum.`,
    );
  }
  if (redraw && solver !== 'pushsum')
    throw new InputError(`${solver} needs fixed links. Use --redraw with --solver pushsum or dfog.`);
  if (given.gamma !== undefined && !traits.takesGamma)
    logger?.warn(`--gamma has no effect on --solver ${solver}.`);
  if (chosen.c === 'auto' && solver !== 'tree' && given.c)
    logger?.info(`Only tree can choose C, so ${solver} uses C = ${FIXED_C}.`);
  const c = chosen.c === 'auto' && solver !== 'tree' ? FIXED_C : chosen.c;

  const tree = traits.endsAt === 'tree' ? spanningTree(graph) : undefined;
  const hops = tree ? tree.depth * (c === 'auto' ? 4 : 2) : 0;
  const rounds =
    given.rounds ?? (solver === 'dcelm' ? preset.dcelmRounds : undefined) ?? Math.max(hops, DEFAULT_ROUNDS);
  if (rounds < hops) {
    throw new InputError(
      `tree needs ${counted(hops, 'round')} on this graph, and --rounds is ${grouped(rounds)}. Raise it.`,
    );
  }

  const shape = { ...preset.shape, hidden };
  const useful = Math.max(
    workersFor(graph, shape, stepsOf(solver, rounds)),
    leastWorkers(solver, graph.nodes, shape),
  );
  const settings: Settings = {
    nodes: graph.nodes,
    workers: chooseWorkers(graph.nodes, given.workers, logger) ?? Math.min(graph.nodes, useful),
    topology,
    degree,
    redraw,
    partition: given.partition ?? 'iid',
    hidden,
    activation: chosen.activation,
    weightScale: chosen.weightScale,
    c,
    seed,
    solver,
    gamma: traits.takesGamma
      ? chooseGamma(maxDegree, given.gamma, preset.networks[graph.nodes]?.gamma, logger)
      : undefined,
    rounds,
    tol: given.tol ?? 1e-6,
    reference: chosen.reference,
    kernels: given.kernels ?? 'auto',
    timeout: given.timeout ?? DEFAULT_TIMEOUT_SECONDS,
  };
  return { settings, network: { ...network, tree } };
}

/** About how many times each node will be stepped. */
export function stepsOf(solver: string, rounds: number): number {
  return Math.min(rounds, traitsOf(solver).usualRounds ?? rounds);
}

/** Done before any data is read, so that a slip is reported at once. */
export function checkSolver(solver: string | undefined): void {
  if (solver === undefined || isBuiltIn(solver) || splitsColumns(solver) || existsSync(solver)) return;
  throw new InputError(
    `--solver ${quoted(solver)} is neither a file nor one of ${[...SOLVERS, ...COLUMN_SOLVERS].join(', ')}.`,
  );
}
