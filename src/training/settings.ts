import { existsSync } from 'node:fs';
import { DEFAULT_TIMEOUT_SECONDS } from '../cluster/watchdog.js';
import { InputError } from '../errors.js';
import type { Experiment } from '../experiments/experiments.js';
import type { Graph } from '../graph/graph.js';
import { spanningTree } from '../graph/spanning-tree.js';
import { DEFAULT_SEED } from '../random.js';
import {
  COLUMN_SOLVERS,
  isBuiltIn,
  SOLVERS,
  solversThat,
  splitsColumns,
  traitsOf,
} from '../solvers/catalogue.js';
import { counted, grouped, quoted } from '../text.js';
import { type Epoch, epochsOf } from './faults/epochs.js';
import { chooseGamma } from './gamma.js';
import type { Logger } from './hooks.js';
import { costOf } from './loss.js';
import { leastWorkers } from './memory-needs.js';
import { buildNetwork, type Network } from './network.js';
import { COLUMN_ONLY_OPTIONS, type CommonOptions, type Settings, warnOfUnused } from './options.js';
import { chooseWorkers, workersFor } from './workload.js';

const DEFAULT_ROUNDS = 10_000;
/** For solvers that cannot choose. It suits standardised data, and ADMM slows as C grows. */
export const FIXED_C = 1;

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
  const cost = costOf(given.loss);
  const chosen = {
    seed: DEFAULT_SEED,
    redraw: false,
    ...preset.settings,
    ...(cost && { solver: 'dcelm' }),
    ...given,
  };
  const { seed, hidden, solver, redraw, loss, fail, join, linkLoss } = chosen;
  if (cost && solver !== 'dcelm')
    throw new InputError(
      `${solver} minimises only the squared error. Use --loss ${loss} with --solver dcelm.`,
    );
  checkFaults(chosen);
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
  // Faults can deepen a tree until it is a path, and have its messages sent many times.
  const mostHops =
    tree && (fail || join || linkLoss) ? Math.ceil((8 * graph.nodes) / (1 - (linkLoss ?? 0))) : hops;
  const lastFault = lastFaultOf({ nodes: graph.nodes, seed, fail, join }, given.rounds);
  const rounds =
    given.rounds ??
    lastFault + ((solver === 'dcelm' ? preset.dcelmRounds : undefined) ?? Math.max(mostHops, DEFAULT_ROUNDS));
  if (rounds < hops) {
    throw new InputError(
      `tree needs ${counted(hops, 'round')} on this graph, and --rounds is ${grouped(rounds)}. Raise it.`,
    );
  }

  const shape = { ...preset.shape, hidden };
  const useful = Math.max(
    workersFor(graph, shape, stepsOf(solver, rounds)),
    leastWorkers(solver, graph, shape, { cost, linkLoss }),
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
    loss,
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
    fail,
    join,
    linkLoss,
  };
  return { settings, network: { ...network, tree } };
}

export function checkFaults({ solver = '', fail, join, linkLoss, redraw }: CommonOptions): void {
  const flag = fail ? '--fail' : join ? '--join' : linkLoss ? '--link-loss' : undefined;
  if (flag && !traitsOf(solver).survivesFaults)
    throw new InputError(
      `${solver} cannot take ${flag}. The solvers that can are ${solversThat('survivesFaults')}.`,
    );
  if (flag && redraw) throw new InputError(`${flag} needs fixed links. Leave out --redraw.`);
}

/** Refuses a limit of rounds that would come before it. */
export function lastFaultOf(settings: Parameters<typeof epochsOf>[0], rounds = Infinity): number {
  const { round } = epochsOf(settings).at(-1) as Epoch;
  if (round <= rounds) return round;
  throw new InputError(
    `The last fault comes after round ${grouped(round)}, and --rounds is ${grouped(rounds)}. Raise it.`,
  );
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
