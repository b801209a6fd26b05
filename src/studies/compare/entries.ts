// From what the user asked for to the runs of a comparison.

import { runPlan } from '../../api/train.js';
import { InputError } from '../../errors.js';
import type { Hooks } from '../../options/hooks.js';
import { flagOf, parseOptions } from '../../options/kinds.js';
import { ONLINE_OPTIONS, type OwnDataOptions, ownDataOptions } from '../../options/options.js';
import { checkOptions, checkOwnModules, featuresOf, whyRefused } from '../../plan/features.js';
import { DEFAULT_COMPUTE } from '../../plan/link-settings.js';
import { ownGraphOf } from '../../plan/network.js';
import { FIXED_C } from '../../plan/row-settings.js';
import type { RunPlan } from '../../plan/run-plan.js';
import type { ReportedSettings } from '../../results/result.js';
import { loadSolver, splitsColumns } from '../../solvers/catalogue.js';
import { grouped, quoted } from '../../text.js';
import { type Dimension, type GridPoint, pointsOf, sizeOf } from './grid.js';
import { declares, isOption, optionsFor, takesOption, withoutTuning } from './tuning.js';

export const DEFAULT_SOLVERS = ['dcelm', 'admm', 'tree', 'pushsum'];
/** This solver takes every graph and every fault, and has no defaults of its own. */
const NEUTRAL_SOLVER = 'pushsum';
/** Every run has a reference, and holds its rows. */
const NOT_IN_GRID = ['reference', ...Object.keys(ONLINE_OPTIONS)];
/** The curves of this many runs make a compare.json of about 200 MB. */
const MOST_RUNS = 5000;

export interface Request {
  readonly solvers?: readonly string[];
  readonly seeds: readonly number[];
  readonly grid: readonly Dimension[];
  readonly given: OwnDataOptions;
  planFor(options: OwnDataOptions): Promise<RunPlan>;
}

/** A solver at one point of the grid. It is run once for each seed. */
export interface Entry {
  /** It has only the names that make a difference to this solver. */
  readonly grid: GridPoint;
  readonly options: OwnDataOptions & { readonly solver: string };
}

export interface PlannedEntry extends Entry {
  /** As many as the run would take alone. */
  readonly workers: number;
}

/** Lists the entries, and refuses all that can be refused before any data is read. */
export async function checkedEntries(request: Request, { logger }: Hooks): Promise<Entry[]> {
  const { seeds, grid } = request;
  // A solver that has no use for ticks must still be timed as those that have.
  const hasTicks = request.given.asynchronous || grid.some(({ name }) => name === 'asynchronous');
  const given = { ...(hasTicks && { compute: DEFAULT_COMPUTE }), ...request.given };
  const solvers = request.solvers ?? usualSolvers(given);
  for (const solver of solvers) await loadSolver(solver);
  if (new Set(solvers.map(splitsColumns)).size > 1)
    throw new InputError(
      'Give solvers that split the rows, or solvers that split the columns. The two kinds minimise different costs.',
    );
  const matters = (solver: string, name: string): boolean =>
    !NOT_IN_GRID.includes(name) && (takesOption(solver, name) || declares(solver, name));
  const all = solvers.join(', ');
  for (const name of Object.keys(given.param ?? {}))
    if (!solvers.some((solver) => declares(solver, name)))
      throw new InputError(`--param ${quoted(name)} is not a parameter of ${all}.`);
  for (const name of [...Object.keys(given), ...grid.map((own) => own.name)]) {
    if (solvers.some((solver) => matters(solver, name))) continue;
    if (!isOption(name) || NOT_IN_GRID.includes(name))
      throw new InputError(
        `--grid ${quoted(name)} is neither an option of compare nor a parameter of ${all}. See coppice compare --help.`,
      );
    logger?.warn(`--${flagOf(name)} has no effect on ${all}.`);
  }
  const grids = solvers.map((solver) => grid.filter(({ name }) => matters(solver, name)));
  const runs = seeds.length * grids.reduce((sum, own) => sum + sizeOf(own), 0);
  if (runs > MOST_RUNS)
    throw new InputError(
      `That makes ${grouped(runs)} runs, and a comparison has at most ${grouped(MOST_RUNS)}. Give fewer values or seeds.`,
    );

  const entries = solvers.flatMap((solver, i) =>
    pointsOf(grids[i]).map((point) => {
      const options = parseOptions(ownDataOptions, optionsFor(solver, given, point));
      return { grid: point, options: { ...options, solver, reference: true } };
    }),
  );
  for (const { options } of entries) {
    await checkOptions(options, {});
    await checkOwnModules(options as ReportedSettings, false);
  }
  for (const topology of new Set(entries.map(({ options }) => options.topology))) await ownGraphOf(topology);
  return entries;
}

/** Those of the usual solvers that can take these options, or all of them if none can, so that the reason is told. */
function usualSolvers(given: OwnDataOptions): readonly string[] {
  const able = DEFAULT_SOLVERS.filter((solver) => !whyRefused(featuresOf(given, {}), solver));
  return able.length > 0 ? able : DEFAULT_SOLVERS;
}

/**
 * Plans each entry with the first seed, so that a slip in the last does not cost the user all the runs before it.
 * Entries that come to the same settings, as two degrees of a ring do, are made one.
 */
export async function plannedEntries(
  entries: readonly Entry[],
  { planFor, seeds: [seed] }: Request,
  hooks: Hooks,
): Promise<PlannedEntry[]> {
  // Rows that do not fit in memory can be planned only for a solver that reads them in passes.
  const neutral = entries.every(({ options }) => options.solver === 'tree') ? 'tree' : NEUTRAL_SOLVER;
  /** A refusal should name a solver that the user asked for, and the neutral one may not be among them. */
  async function refuseAsAsked(error: unknown): Promise<never> {
    if (error instanceof InputError) for (const { options } of entries) await planFor({ ...options, seed });
    throw error;
  }
  const terms = new Map<string, OwnDataOptions>();
  const distinct = new Map<string, PlannedEntry>();
  for (const { grid, options: own } of entries) {
    hooks.signal?.throwIfAborted();
    const problem = {
      ...withoutTuning(own),
      asynchronous: own.asynchronous,
      solver: undefined,
      loss: undefined,
      seed,
    };
    const key = JSON.stringify(problem);
    if (!splitsColumns(own.solver) && !terms.has(key))
      terms.set(key, await equalTerms(problem, neutral, planFor, hooks).catch(refuseAsAsked));
    const options = { ...own, ...terms.get(key) };

    const { settings } = await planFor({ ...options, seed });
    const twin = distinct.get(JSON.stringify(settings));
    const shared = Object.entries(twin?.grid ?? grid).filter(([name, value]) => grid[name] === value);
    distinct.set(JSON.stringify(settings), {
      grid: Object.fromEntries(shared),
      options: twin?.options ?? options,
      workers: settings.workers,
    });
  }
  return [...distinct.values()];
}

/** Left to themselves, solvers on split rows would differ in C and in their limit of rounds. */
async function equalTerms(
  problem: OwnDataOptions,
  neutral: string,
  planFor: Request['planFor'],
  hooks: Hooks,
): Promise<OwnDataOptions> {
  const choosesC = problem.c === 'auto';
  const plan = await planFor({ ...problem, solver: choosesC ? 'tree' : neutral, reference: false });
  const { c, rounds }: ReportedSettings = (choosesC ? (await runPlan(plan, hooks)).result : plan).settings;
  return { c: c === 'auto' ? FIXED_C : c, rounds };
}
