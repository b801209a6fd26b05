import { joined, shared } from '../../arrays.js';
import type { Dataset, Examples } from '../../data/table.js';
import { EXPERIMENTS } from '../../inputs/experiments/experiments.js';
import type { CommonOptions, Settings } from '../../options/options.js';
import { planDataset } from '../../plan/experiment.js';
import { prepareRows } from '../../plan/row-job.js';
import { RowEngine, type RowEvent } from '../../run/rows/engine.js';
import { Session } from '../../run/session.js';
import type { ReproduceOptions } from './finding.js';

/** The outputs for the test rows after one round: the centralised model's, and each node's. */
export interface TestOutputs {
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
  { seed, dataDir, signal, logger }: ReproduceOptions,
  onRound: (outputs: TestOutputs) => void,
): Promise<{ settings: Settings; dataset: Dataset }> {
  const plan = await planDataset(
    name,
    EXPERIMENTS[name],
    { ...options, seed, tol: 0, rounds: rounds.at(-1) },
    { dataDir, signal, onNotice: logger?.info },
  );
  return Session.hold(plan, { signal }, async (session) => {
    const engine = await session.start(
      () => prepareRows(plan),
      (workers, prepared) => new RowEngine(workers, prepared, {}),
    );
    const { dataset } = engine.prepared.data;
    const test = dataset.test as Examples;
    const reference = (await engine.reference()) as Float64Array;
    const outputs = Array.from({ length: 1 + plan.settings.nodes }, () =>
      shared(Float64Array, test.inputs.rows),
    );
    async function* events(): AsyncIterable<RowEvent> {
      for (const round of rounds) {
        yield* engine.roundsUntil(round);
        await engine.main.coordinator.score(joined([reference, (await engine.jobs.betas()).values]), outputs);
        onRound({ round, test, centralised: outputs[0], nodes: outputs.slice(1) });
      }
    }
    await session.drive(engine, events());
    signal?.throwIfAborted();
    return { settings: plan.settings, dataset };
  });
}
