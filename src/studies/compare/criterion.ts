// What a comparison judges its runs by, where the user has not said.

import { InputError } from '../../errors.js';
import { DEFAULT_TOLERANCE } from '../../plan/row-settings.js';
import { TOLERANCE_FACTOR } from '../../run/rows/stopping.js';
import { splitsColumns } from '../../solvers/catalogue.js';
import type { Entry } from './entries.js';
import type { Criterion } from './measures.js';

/** The `--tol` at which a run that converges is sure to have reached the goal. */
export function toleranceFor({ measure = 'distance', goal }: Partial<Criterion>): number | undefined {
  return measure === 'distance' && goal ? goal / TOLERANCE_FACTOR : undefined;
}

export function criterionFor({ measure, goal }: Partial<Criterion>, entries: readonly Entry[]): Criterion {
  if (splitsColumns(entries[0].options.solver)) return { measure: measure ?? 'running-loss', goal };
  if (measure === 'running-loss')
    throw new InputError('--measure running-loss is for solvers that split the columns. Choose another.');
  if (measure && measure !== 'distance') return { measure, goal };
  const tol = Math.max(...entries.map(({ options }) => options.tol || DEFAULT_TOLERANCE));
  return { measure: 'distance', goal: goal ?? Number((TOLERANCE_FACTOR * tol).toPrecision(12)) };
}
