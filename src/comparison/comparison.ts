import { InputError } from '../errors.js';
import { type Machine, thisMachine } from '../machine.js';
import { splitsColumns, traitsOf } from '../solvers/catalogue.js';
import type { Hooks } from '../training/hooks.js';
import type { CommonOptions } from '../training/options.js';
import type { Order } from '../training/order.js';
import type { Result } from '../training/result.js';
import type { Run } from '../training/run.js';

const FORMAT_VERSION = 1;
/** It takes every graph and every fault, and has no defaults of its own. */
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
  orderFor(options: CommonOptions): Promise<Order>;
}

export function newComparison(): Comparison {
  return { formatVersion: FORMAT_VERSION, machine: thisMachine(), runs: [] };
}

/** Yields each run as it is finished. A signal ends the comparison early. */
export async function* runComparison(
  { solvers, seeds, given, orderFor }: ComparisonPlan,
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
  const first = await orderFor({ ...given, ...neutral });
  const { settings } = choosesC ? (await first.run(hooks)).result : first;
  const orderOf = (solver: string, seed: number): Promise<Order> =>
    orderFor({
      ...{ ...given, solver, seed, c: settings.c, rounds: settings.rounds, reference: true },
      gamma: traitsOf(solver).takesGamma ? given.gamma : undefined,
    });
  // A slip in the last solver should not cost the user all the runs before it.
  for (const solver of solvers.slice(1)) await orderOf(solver, settings.seed);

  for (let seed = settings.seed; seed < settings.seed + seeds; seed++) {
    for (const solver of solvers) {
      try {
        const run = await (await orderOf(solver, seed)).run(hooks);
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
