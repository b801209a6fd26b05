import { fileURLToPath } from 'node:url';
import { columnSolver, SOLVER_NAMES, splitsColumns } from '../../src/solvers/catalogue.js';
import { isBatch } from '../../src/solvers/columns/definition.js';
import { found } from './found.js';

const cases = (solvers, what) => found(solvers, what).map((solver) => ({ name: solver, solver }));
const own = (path) => ({ name: "a user's solver", solver: fileURLToPath(new URL(path, import.meta.url)) });

/** Every solver in the catalogue that splits rows, and one of a user's. `solver` is the value of the option. */
export const ROW_SOLVERS = [
  ...cases(
    SOLVER_NAMES.filter((name) => !splitsColumns(name)),
    'solvers on split rows',
  ),
  own('../fixtures/own-dcelm.js'),
];

/** The names of those on split columns that go over the table many times. */
export const BATCH_SOLVERS = SOLVER_NAMES.filter(
  (name) => splitsColumns(name) && isBatch(columnSolver(name)),
);

export const COLUMN_SOLVERS = cases(SOLVER_NAMES.filter(splitsColumns), 'solvers on split columns');
