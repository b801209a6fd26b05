// Which options tune a solver, and which solvers they mean something to. All others set the problem or the network.

import {
  COLUMN_ONLY_OPTIONS,
  type OwnDataOptions,
  ownDataOptions,
  ROW_ONLY_OPTIONS,
} from '../../options/options.js';
import { PARAMETER_NAMES, rowSolver, splitsColumns } from '../../solvers/catalogue.js';

const TUNING: readonly string[] = [...PARAMETER_NAMES, 'steps', 'mu', 'batch', 'chebyshev'];

export function isOption(name: string): boolean {
  return Object.hasOwn(ownDataOptions.shape, name);
}

/** A name that is no option is that of a solver's own parameter. */
export function isTuning(name: string): boolean {
  return TUNING.includes(name) || !isOption(name);
}

export function withoutTuning(options: OwnDataOptions): OwnDataOptions {
  return Object.fromEntries(Object.entries(options).filter(([name]) => !isTuning(name)));
}

/** Returns a test of whether an option or a parameter means something to the solver. */
export async function optionsTakenBy(solver: string): Promise<(name: string) => boolean> {
  const unused: readonly string[] = splitsColumns(solver) ? ROW_ONLY_OPTIONS : COLUMN_ONLY_OPTIONS;
  if (splitsColumns(solver)) return (name) => isOption(name) && !unused.includes(name);
  const { parameters = {} } = rowSolver(solver);
  return (name) => Object.hasOwn(parameters, name) || !(isTuning(name) || unused.includes(name));
}
