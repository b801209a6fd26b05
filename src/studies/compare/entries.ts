// From what the user asked for to the runs of a comparison.

import * as z from 'zod/mini';
import { runPlan } from '../../api/train.js';
import { InputError } from '../../errors.js';
import type { Hooks } from '../../options/hooks.js';
import { flagOf, parseOptions } from '../../options/kinds.js';
import { type OwnDataOptions, ownDataOptions } from '../../options/options.js';
import { checkFeatures, checkOwnModules, featuresOf, whyRefused } from '../../plan/features.js';
import { ownGraphOf } from '../../plan/network.js';
import type { RunPlan } from '../../plan/run-plan.js';
import type { ReportedSettings } from '../../results/result.js';
import { loadSolver, splitsColumns } from '../../solvers/catalogue.js';
import { grouped, quoted } from '../../text.js';
import { type Dimension, type GridPoint, pointsOf, sizeOf } from './grid.js';
import { isOption, isTuning, optionsTakenBy, withoutTuning } from './tuning.js';

export const DEFAULT_SOLVERS = ['dcelm', 'admm', 'tree', 'pushsum'];
/** This solver takes every graph and every fault, and has no defaults of its own. */
const NEUTRAL_SOLVER = 'pushsum';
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

/** Lists the entries, and refuses all that can be refused before any data is read. */
export async function checkedEntries(request: Request, { logger }: Hooks): Promise<Entry[]> {
  const { seeds, grid, given } = request;
  const solvers = request.solvers ?? usualSolvers(given);
  for (const solver of solvers) await loadSolver(solver);
  if (new Set(solvers.map(splitsColumns)).size > 1)
    throw new InputError(
      'Give solvers that split the rows, or solvers that split the columns. The two kinds minimise different costs.',
    );
  const takers = await Promise.all(solvers.map(optionsTakenBy));
  for (const { name } of grid) {
    if (takers.some((takes) => takes(name))) continue;
    if (isOption(name)) logger?.warn(`--grid ${flagOf(name)} has no effect on ${solvers.join(', ')}.`);
    else
      throw new InputError(
        `--grid ${quoted(name)} is neither an option of a run nor a parameter of ${solvers.join(', ')}. See coppice compare --help.`,
      );
  }
  const grids = takers.map((takes) => grid.filter(({ name }) => takes(name)));
  const runs = seeds.length * grids.reduce((sum, own) => sum + sizeOf(own), 0);
  if (runs > MOST_RUNS)
    throw new InputError(
      `That makes ${grouped(runs)} runs, and a comparison has at most ${grouped(MOST_RUNS)}. Give fewer values or seeds.`,
    );

  const entries = solvers.flatMap((solver, i) =>
    pointsOf(grids[i]).map((point) => {
      const taken = Object.entries({ ...given, ...point }).filter(([name]) => takers[i](name));
      const options = parseOptions(z.looseObject(ownDataOptions.shape), Object.fromEntries(taken));
      return { grid: point, options: { ...options, solver, reference: true } };
    }),
  );
  for (const { options } of entries) {
    checkFeatures(options, {});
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
): Promise<Entry[]> {
  const terms = new Map<string, OwnDataOptions>();
  const distinct = new Map<string, Entry>();
  for (const { grid, options: own } of entries) {
    hooks.signal?.throwIfAborted();
    const problem = { ...withoutTuning(own), solver: undefined, loss: undefined, seed };
    const key = JSON.stringify(problem);
    if (!splitsColumns(own.solver) && !terms.has(key))
      terms.set(key, await equalTerms(problem, planFor, hooks));
    const options = { ...own, ...terms.get(key) };

    const settings = JSON.stringify((await planFor({ ...options, seed })).settings);
    const twin = distinct.get(settings);
    // Tuning is kept in the name, as when `auto` or a share of the limit comes to a value that was also given.
    const shared = Object.entries(twin?.grid ?? grid).filter(
      ([name, value]) => isTuning(name) || grid[name] === value,
    );
    distinct.set(settings, { grid: Object.fromEntries(shared), options: twin?.options ?? options });
  }
  return [...distinct.values()];
}

/** Left to themselves, solvers on split rows would differ in C and in their limit of rounds. */
async function equalTerms(
  problem: OwnDataOptions,
  planFor: Request['planFor'],
  hooks: Hooks,
): Promise<OwnDataOptions> {
  const choosesC = problem.c === 'auto';
  const plan = await planFor({ ...problem, solver: choosesC ? 'tree' : NEUTRAL_SOLVER, reference: false });
  const { c, rounds }: ReportedSettings = (choosesC ? (await runPlan(plan, hooks)).result : plan).settings;
  return { c, rounds };
}
