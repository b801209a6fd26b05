import { InputError } from '../errors.js';
import type { Experiment } from '../experiments/experiments.js';
import { chooseGamma } from './gamma.js';
import type { Logger } from './hooks.js';
import { buildNetwork, type Network } from './network.js';
import type { CommonOptions, Settings } from './options.js';
import { chooseWorkers } from './workload.js';

export const DEFAULT_SEED = 1;

/** The defaults that come with a kind of data. */
export type Preset = Pick<Experiment, 'settings' | 'dcelmRounds' | 'networks' | 'shape'>;

/** Decides every option that the user left open. Several depend on the graph, so that is built here too. */
export async function resolveSettings(
  given: CommonOptions,
  preset: Preset,
  logger?: Logger,
): Promise<{ settings: Settings; network: Network }> {
  const chosen = { seed: DEFAULT_SEED, solver: 'dcelm' as const, ...preset.settings, ...given };
  const { topology, seed, hidden, solver } = chosen;
  const network = await buildNetwork(
    {
      topology,
      seed,
      nodes: given.nodes,
      degree: given.degree,
      defaultNodes: preset.settings.nodes,
      defaultDegree: preset.networks[chosen.nodes]?.degree,
    },
    logger,
  );
  const { graph, maxDegree, degree } = network;
  if (graph.directed) {
    throw new InputError(
      `--topology ${topology} has one-way links, which ${solver} cannot use. Choose another.`,
    );
  }

  const rounds = given.rounds ?? preset.dcelmRounds ?? 10_000;
  const settings: Settings = {
    nodes: graph.nodes,
    workers: chooseWorkers(graph, { ...preset.shape, hidden }, rounds, given.workers, logger),
    topology,
    degree,
    partition: given.partition ?? 'iid',
    hidden,
    activation: chosen.activation,
    c: chosen.c,
    seed,
    solver,
    gamma: chooseGamma(maxDegree, given.gamma, preset.networks[graph.nodes]?.gamma, logger),
    rounds,
    tol: given.tol ?? 1e-6,
    reference: chosen.reference,
    kernels: given.kernels ?? 'auto',
  };
  return { settings, network };
}
