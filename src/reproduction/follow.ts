import { joined, shared } from '../arrays.js';
import { Coordinator } from '../cluster/coordinator.js';
import { Threads } from '../cluster/threads.js';
import type { Dataset, Examples } from '../data/table.js';
import { EXPERIMENTS } from '../experiments/experiments.js';
import { orderDataset } from '../training/experiment.js';
import type { CommonOptions, Settings } from '../training/options.js';
import { setStage } from '../training/stage.js';
import type { Context } from './finding.js';

/** Outputs for the test rows. */
export interface Sighting {
  readonly round: number;
  readonly test: Examples;
  readonly centralised: Float64Array;
  readonly nodes: readonly Float64Array[];
}

/**
 * Runs an experiment, and shows every node's answers after each of `rounds`. A run's own history has only
 * one node's, and would stop where the nodes diverge.
 */
export async function followNodes(
  name: keyof typeof EXPERIMENTS,
  options: CommonOptions,
  rounds: readonly number[],
  { seed, dataDir, signal, logger }: Context,
  see: (sighting: Sighting) => void,
): Promise<{ settings: Settings; dataset: Dataset }> {
  const order = await orderDataset(
    name,
    EXPERIMENTS[name],
    { ...options, seed },
    { dataDir, signal, onNotice: logger?.info },
  );
  const threads = new Threads(order.settings.workers);
  try {
    const { plan, backend, material } = await setStage(threads, order);
    const test = plan.job.test as Examples;
    const coordinator = await Coordinator.start(threads, plan.job, backend);
    const reference = await coordinator.findReference(plan.job.problem.c);
    const outputs = Array.from({ length: 1 + order.settings.nodes }, () =>
      shared(Float64Array, test.inputs.rows),
    );
    for (const round of rounds) {
      signal?.throwIfAborted();
      await coordinator.advance(round);
      await coordinator.score(joined([reference, (await coordinator.report()).betas]), outputs);
      see({ round, test, centralised: outputs[0], nodes: outputs.slice(1) });
    }
    return { settings: order.settings, dataset: material.dataset };
  } finally {
    await threads.close();
  }
}
