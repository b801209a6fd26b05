import type * as z from 'zod/mini';
import type { Source } from '../data/source.js';
import type { Hooks } from '../options/hooks.js';
import { requireObject } from '../options/kinds.js';
import type { experimentOptions, ownDataOptions } from '../options/options.js';
import type { ExperimentName } from '../plan/experiment.js';
import { experimentNamed, planExperiment } from '../plan/experiment.js';
import type { RunPlan } from '../plan/run-plan.js';
import { planTraining } from '../plan/train.js';
import { execute } from '../run/execute.js';
import { withEarlyThreads } from '../run/session.js';
import { Run } from './run.js';

export type TrainOptions = z.input<typeof ownDataOptions> & Hooks;
export type ExperimentOptions = z.input<typeof experimentOptions> & Hooks;

/** Trains on one source, split across the nodes, or on several, which are one node each. */
export async function train(data: Source | readonly Source[], options: TrainOptions = {}): Promise<Run> {
  requireObject(options);
  return planAndRun((hooks) => planTraining(data, hooks), options);
}

/** Runs a named experiment. Any option overrides its settings. */
export async function runExperiment(name: ExperimentName, options: ExperimentOptions = {}): Promise<Run> {
  return runPlan(await planExperiment(name, experimentNamed(name), options), options);
}

/** The threads that read the data go on to learn it. */
export function planAndRun(planFor: (hooks: Hooks) => Promise<RunPlan>, hooks: Hooks): Promise<Run> {
  return withEarlyThreads(hooks, async (own) => runPlan(await planFor(own), own));
}

export async function runPlan(plan: RunPlan, hooks: Hooks): Promise<Run> {
  return new Run(await execute(plan, hooks));
}
