import { existsSync } from 'node:fs';
import { InputError } from '../errors.js';
import { quoted } from '../text.js';
import { admm } from './admm.js';
import { average } from './average.js';
import { dcelm } from './dcelm.js';
import { dfog, sgd } from './dfog/definition.js';
import { incremental } from './incremental.js';
import { local } from './local.js';
import { loneNodes } from './lone-nodes.js';
import { ownSolver } from './own/definition.js';
import { pushsum } from './pushsum.js';
import type { Parameter, SolverDefinition, SolverTraits } from './solver.js';
import { subgradient } from './subgradient.js';
import { tree } from './tree.js';

const ROW_SOLVERS = [dcelm, admm, tree, pushsum, local, average, subgradient, incremental] as const;
const COLUMN_SOLVERS = [dfog, sgd] as const;

export const BUILT_IN_SOLVERS: readonly SolverTraits[] = [...ROW_SOLVERS, ...COLUMN_SOLVERS];
export const SOLVER_NAMES = BUILT_IN_SOLVERS.map(({ name }) => name);

type ParametersOf<Solver> = Solver extends { parameters: infer Declared } ? keyof Declared : never;
export type ParameterName = ParametersOf<(typeof ROW_SOLVERS)[number]>;

/** Those that any built-in solver declares. */
export const PARAMETERS: Readonly<Record<ParameterName, Parameter>> = Object.assign(
  {},
  ...ROW_SOLVERS.map((solver: SolverDefinition) => solver.parameters),
);

export const PARAMETER_NAMES = Object.keys(PARAMETERS) as ParameterName[];

export function isBuiltIn(name: string): boolean {
  return SOLVER_NAMES.includes(name);
}

export function splitsColumns(name: string | undefined): boolean {
  return COLUMN_SOLVERS.some((solver) => solver.name === name);
}

/** A solver on split rows: a built-in one by its name, or a user's by the path of its module. */
export function rowSolver(name: string): SolverDefinition {
  return [...ROW_SOLVERS, loneNodes].find((solver) => solver.name === name) ?? ownSolver(name);
}

export function traitsOf(name: string): SolverTraits {
  return COLUMN_SOLVERS.find((solver) => solver.name === name) ?? rowSolver(name);
}

/** Done before any data is read, so that a slip is reported at once. */
export function checkSolver(name: string | undefined): void {
  if (name === undefined || isBuiltIn(name) || existsSync(name)) return;
  throw new InputError(`--solver ${quoted(name)} is neither a file nor one of ${SOLVER_NAMES.join(', ')}.`);
}
