import { admm } from './admm.js';
import { average } from './average.js';
import { isBuiltIn, type SolverName } from './catalogue.js';
import { dcelm } from './dcelm.js';
import { incremental } from './incremental.js';
import { local } from './local.js';
import { pushsum } from './pushsum.js';
import type { SiteSolver } from './solver.js';
import { subgradient } from './subgradient.js';
import { tree } from './tree.js';

const BUILT_IN: Record<SolverName, SiteSolver> = {
  dcelm,
  admm,
  tree,
  pushsum,
  local,
  average,
  subgradient,
  incremental,
};

/** A built-in solver by its name, or a user's by the path of its module. */
export async function findSolver(name: string): Promise<SiteSolver> {
  return isBuiltIn(name) ? BUILT_IN[name] : (await import('./own-solver.js')).loadOwnSolver(name);
}
