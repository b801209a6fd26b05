import { existsSync } from 'node:fs';
import { InputError } from '../errors.js';
import { quoted } from '../text.js';
import { admm } from './admm.js';
import { apapc } from './apapc.js';
import { average } from './average.js';
import type { ColumnSolver } from './columns/definition.js';
import { fdml } from './columns/fdml.js';
import { sharing } from './columns/sharing.js';
import { vrd2 } from './columns/vrd2.js';
import { dcelm } from './dcelm.js';
import { dfog, sgd } from './dfog/definition.js';
import { dgd } from './dgd.js';
import { diffusion } from './diffusion.js';
import { extra } from './extra.js';
import { gradientSolver } from './gradient/definition.js';
import type { GradientMethod } from './gradient/method.js';
import { incremental } from './incremental.js';
import { local } from './local.js';
import { loneNodes } from './lone-nodes.js';
import { nids } from './nids.js';
import { loadOwnSolver, perNodeSolver } from './own/definition.js';
import { pushdiging } from './pushdiging.js';
import { pushsum } from './pushsum.js';
import { GAMMA } from './shared/gamma.js';
import type { SolverDefinition, SolverTraits } from './solver.js';
import { subgradient } from './subgradient.js';
import { tracking } from './tracking.js';
import { tree } from './tree.js';

const GRADIENT_METHODS = { dgd, diffusion, extra, nids, tracking, pushdiging, apapc };
const ROW_SOLVERS = [
  ...[dcelm, admm, tree, pushsum, local, average, subgradient, incremental],
  ...Object.entries(GRADIENT_METHODS).map(([name, method]) => gradientSolver(name, method as GradientMethod)),
];
const COLUMN_SOLVERS: readonly ColumnSolver[] = [dfog, sgd, vrd2, sharing, fdml];

const BUILT_IN_SOLVERS: readonly SolverTraits[] = [...ROW_SOLVERS, ...COLUMN_SOLVERS];
export const SOLVER_NAMES = BUILT_IN_SOLVERS.map(({ name }) => name);

/** The parameters that have a flag and a setting of their own. */
export const PARAMETERS = { gamma: GAMMA };
export type ParameterName = keyof typeof PARAMETERS;
export const PARAMETER_NAMES = Object.keys(PARAMETERS) as ParameterName[];

/** The users' solvers that this thread has loaded, by their paths as given. */
const loaded = new Map<string, SolverDefinition>();

export function isBuiltIn(name: string): boolean {
  return SOLVER_NAMES.includes(name);
}

export function splitsColumns(name: string | undefined): boolean {
  return COLUMN_SOLVERS.some((solver) => solver.name === name);
}

/** A solver on split rows: a built-in one by its name, or a user's by its path, after `loadSolver`. */
export function rowSolver(name: string): SolverDefinition {
  return (
    [...ROW_SOLVERS, loneNodes].find((solver) => solver.name === name) ??
    loaded.get(name) ??
    perNodeSolver(name)
  );
}

/** One that `splitsColumns`, which is `dfog` unless it is named. */
export function columnSolver(name?: string): ColumnSolver {
  return COLUMN_SOLVERS.find((solver) => solver.name === name) ?? dfog;
}

export function traitsOf(name: string): SolverTraits {
  return COLUMN_SOLVERS.find((solver) => solver.name === name) ?? rowSolver(name);
}

/** Loads a user's module, if that is what the name is. Done before any data is read, so that a slip shows at once. */
export async function loadSolver(name: string | undefined): Promise<void> {
  if (name === undefined || isBuiltIn(name) || name === loneNodes.name) return;
  if (!existsSync(name))
    throw new InputError(`--solver ${quoted(name)} is neither a file nor one of ${SOLVER_NAMES.join(', ')}.`);
  loaded.set(name, await loadOwnSolver(name));
}

export function takesSteps(name: string | undefined): boolean {
  return name !== undefined && !splitsColumns(name) && rowSolver(name).safeStep !== undefined;
}
