import type { Run } from '../../api/run.js';
import { runPlan } from '../../api/train.js';
import { InputError } from '../../errors.js';
import { type Machine, thisMachine } from '../../machine.js';
import type { Hooks } from '../../options/hooks.js';
import type { CommonOptions } from '../../options/options.js';
import type { RunPlan } from '../../plan/run-plan.js';
import type { ReportedSettings, Result } from '../../results/result.js';
import { PARAMETER_NAMES, rowSolver, splitsColumns } from '../../solvers/catalogue.js';

const FORMAT_VERSION = 1;
/** This solver takes every graph and every fault, and has no defaults of its own. */
const NEUTRAL_SOLVER = 'pushsum';

/** A check, with what the run had taken by then. `seconds` includes the set-up. */
export interface Step {
  readonly round: number;
  readonly bytes: number;
  readonly seconds: number;
  readonly distance?: number;
}

export interface ComparedRun {
  readonly result: Result;
  readonly curve: readonly Step[];
}

/** What compare.json holds: a run for each seed and solver. */
export interface Comparison {
  readonly formatVersion: number;
  readonly machine: Machine;
  readonly runs: ComparedRun[];
}

export interface ComparisonPlan {
  readonly solvers: readonly string[];
  readonly seeds: number;
  readonly given: CommonOptions;
  planFor(options: CommonOptions): Promise<RunPlan>;
}

export function newComparison(): Comparison {
  return { formatVersion: FORMAT_VERSION, machine: thisMachine(), runs: [] };
}

/** Yields each run as it is finished. A signal ends the comparison early. */
export async function* runComparison(
  { solvers, seeds, given, planFor }: ComparisonPlan,
  hooks: Hooks,
): AsyncIterable<ComparedRun> {
  if (solvers.some(splitsColumns)) {
    throw new InputError(
      'compare is for solvers that split the rows. To set dfog beside sgd, run it with --reference and --out.',
    );
  }
  // Left to themselves, solvers would differ in C and in their limit of rounds.
  const choosesC = given.c === 'auto';
  const neutral = { solver: choosesC ? 'tree' : NEUTRAL_SOLVER, gamma: undefined, loss: undefined };
  const first = await planFor({ ...given, ...neutral });
  const settings: ReportedSettings = (choosesC ? (await runPlan(first, hooks)).result : first).settings;
  const planOf = (solver: string, seed: number): Promise<RunPlan> =>
    planFor({
      ...{ ...given, solver, seed, c: settings.c, rounds: settings.rounds, reference: true },
      ...Object.fromEntries(
        PARAMETER_NAMES.map((name) => [name, rowSolver(solver).parameters?.[name] && given[name]]),
      ),
    });
  // A slip in the last solver should not cost the user all the runs before it.
  for (const solver of solvers.slice(1)) await planOf(solver, settings.seed);

  for (let seed = settings.seed; seed < settings.seed + seeds; seed++) {
    for (const solver of solvers) {
      try {
        const run = await runPlan(await planOf(solver, seed), hooks);
        hooks.signal?.throwIfAborted();
        yield comparedRunOf(run);
      } catch (error) {
        if (hooks.signal?.aborted) return;
        throw error;
      }
    }
  }
}

function comparedRunOf({ result, history, record: { costs = [] } }: Run): ComparedRun {
  const curve = costs.map(({ bytes, seconds }, i) => ({
    round: history[i].round,
    bytes,
    seconds: result.seconds.setup + seconds,
    distance: history[i].distance,
  }));
  return { result, curve };
}
