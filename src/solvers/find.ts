import type { SolverName } from './catalogue.js';
import { dcelm } from './dcelm.js';
import type { Solver } from './solver.js';

const BUILT_IN: Record<SolverName, Solver> = { dcelm };

/** A built-in solver by its name, or the default export of the module at a URL. */
export async function findSolver(name: string): Promise<Solver> {
  return Object.hasOwn(BUILT_IN, name) ? BUILT_IN[name as SolverName] : (await import(name)).default;
}
