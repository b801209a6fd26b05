// What the options mean to each solver on split columns, as far as that is known before any data is read.

import { InputError } from '../errors.js';
import { MARGIN_LOSSES, type MarginLoss } from '../objectives/margin-losses.js';
import { type OwnDataOptions, ROW_ONLY_OPTIONS } from '../options/options.js';
import { columnSolver } from '../solvers/catalogue.js';
import { quoted } from '../text.js';

export function checkColumnOptions(given: OwnDataOptions): void {
  const { solver, loss, penalty, lambda, task, step, mu } = given;
  if (loss !== undefined && !MARGIN_LOSSES.includes(loss as MarginLoss))
    throw new InputError(`--loss ${quoted(loss)} is not for ${solver}. Use logistic, hinge or squared.`);
  if (task === 'regression' && loss !== undefined && loss !== 'squared')
    throw new InputError(`--loss ${loss} is for two classes. Leave it out, or --task regression.`);
  const reason = columnSolver(solver).whyNot?.({ loss: loss as MarginLoss, penalty, lambda });
  if (reason) throw new InputError(`${solver} cannot take ${reason}. Leave that out, or use --solver dfog.`);
  if (step !== undefined && mu !== undefined)
    throw new InputError('On split columns, --step is another name for --mu. Give one of them.');
  if (typeof step === 'string' && step !== 'auto')
    throw new InputError(
      `--step ${step} is for solvers that split the rows. Give ${solver} a number, or auto.`,
    );
}

/** The options that mean nothing to the solver. */
export function unusedByColumnSolver(solver: string): (keyof OwnDataOptions)[] {
  const { endsAt, exchange, steps } = columnSolver(solver);
  return [
    ...ROW_ONLY_OPTIONS.filter(
      (key) => !(key === 'tol' && endsAt === 'optimum') && !(key === 'step' && steps),
    ),
    ...(exchange === 'sum' ? (['steps', 'chebyshev'] as const) : []),
    ...(steps ? [] : (['mu', 'batch'] as const)),
  ];
}
