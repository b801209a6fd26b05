import { existsSync } from 'node:fs';
import { InputError } from '../errors.js';
import type { OutputLayer } from '../model/architecture.js';
import type { CostChoice } from '../solvers/costs/cost.js';
import { quoted } from '../text.js';
import { parseNumber } from './option-kinds.js';

/** In standard deviations of the target. It keeps 95% of least squares' efficiency on Gaussian noise. */
const HUBER_DELTA = 1.345;

/** What `--loss` names where the rows are split; nothing for squared error. */
export function costOf(loss = 'squared'): CostChoice | undefined {
  if (loss === 'squared') return undefined;
  if (loss === 'logistic') return { kind: loss };
  const delta = loss === 'huber' ? HUBER_DELTA : parseNumber(/^huber:(.*)/.exec(loss)?.[1] ?? '');
  if (delta > 0 && delta < Infinity) return { kind: 'huber', delta };
  if (existsSync(loss)) return { kind: 'custom', path: loss };
  throw new InputError(
    `--loss ${quoted(loss)} is neither a file nor one of squared, logistic, huber, or huber:δ with δ above 0.`,
  );
}

export function outputUnder(cost: CostChoice | undefined, output: OutputLayer): OutputLayer {
  if (cost?.kind === 'logistic' && !output.classes)
    throw new InputError('--loss logistic is for classes, and this target is a quantity. Try --loss huber.');
  return cost ? { ...output, loss: cost.kind } : output;
}
