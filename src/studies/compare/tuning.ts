// Which options tune a solver, and which solvers they mean something to. All others set the problem or the network.

import { COLUMN_ONLY_OPTIONS, type OwnDataOptions, ownDataOptions } from '../../options/options.js';
import { unusedByColumnSolver } from '../../plan/column-options.js';
import { PARAMETER_NAMES, splitsColumns, takesSteps, traitsOf } from '../../solvers/catalogue.js';

const STEPPING = ['step', 'batch', 'localSteps'];
const TUNING: readonly string[] = [
  ...PARAMETER_NAMES,
  ...STEPPING,
  'param',
  'steps',
  'mu',
  'chebyshev',
  'compress',
  'asynchronous',
];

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

export function declares(solver: string, name: string): boolean {
  return Object.hasOwn(traitsOf(solver).parameters ?? {}, name);
}

/** Whether the solver has any use for an option. */
export function takesOption(solver: string, name: string): boolean {
  const unused: readonly string[] = splitsColumns(solver)
    ? unusedByColumnSolver(solver)
    : COLUMN_ONLY_OPTIONS;
  const ignored: readonly string[] = traitsOf(solver).ignores ?? [];
  if (!isOption(name) || unused.includes(name) || ignored.includes(name)) return false;
  if (splitsColumns(solver)) return true;
  if (STEPPING.includes(name)) return takesSteps(solver);
  return declares(solver, name) || !(PARAMETER_NAMES as readonly string[]).includes(name);
}

/**
 * The options for one solver. A name in `point` is a parameter if the solver declares it and has no such option, so that
 * a user's method may have a `mu` of its own.
 */
export function optionsFor(solver: string, given: OwnDataOptions, point: object): Record<string, unknown> {
  const options = Object.entries({ ...given, ...point }).filter(([name]) => takesOption(solver, name));
  const named = Object.entries(point).filter(([name]) => !takesOption(solver, name));
  const param = [...Object.entries(given.param ?? {}), ...named].filter(([name]) => declares(solver, name));
  return { ...Object.fromEntries(options), param: param.length > 0 ? Object.fromEntries(param) : undefined };
}
