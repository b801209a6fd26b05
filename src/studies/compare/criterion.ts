// What a comparison judges its runs by, where the user has not said.

import { InputError } from '../../errors.js';
import { DEFAULT_TOLERANCE } from '../../plan/row-settings.js';
import { TOLERANCE_FACTOR } from '../../run/rows/stopping.js';
import { columnSolver, splitsColumns } from '../../solvers/catalogue.js';
import { isBatch } from '../../solvers/columns/definition.js';
import type { Entry } from './entries.js';
import type { Criterion } from './measures.js';

/** The solvers on split columns that converge pass this within their usual limits. */
const COLUMNS_COST_GAP = 1e-3;

/** The `--tol` at which a run that converges is sure to have reached the goal. */
export function toleranceFor({ measure = 'distance', goal }: Partial<Criterion>): number | undefined {
  return measure === 'distance' && goal ? goal / TOLERANCE_FACTOR : undefined;
}

export function criterionFor({ measure, goal }: Partial<Criterion>, entries: readonly Entry[]): Criterion {
  const solvers = entries.map(({ options }) => options.solver);
  if (
    measure === 'running-loss' &&
    !solvers.every((name) => splitsColumns(name) && !isBatch(columnSolver(name)))
  )
    throw new InputError(
      '--measure running-loss is for dfog and sgd, which predict each row before they learn it. Choose another.',
    );
  if (splitsColumns(solvers[0])) {
    const own = measure ?? 'cost-gap';
    return { measure: own, goal: goal ?? (own === 'cost-gap' ? COLUMNS_COST_GAP : undefined) };
  }
  if (measure && measure !== 'distance') return { measure, goal };
  const tol = Math.max(...entries.map(({ options }) => options.tol || DEFAULT_TOLERANCE));
  return { measure: 'distance', goal: goal ?? Number((TOLERANCE_FACTOR * tol).toPrecision(12)) };
}
