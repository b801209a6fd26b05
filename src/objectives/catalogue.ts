import { existsSync } from 'node:fs';
import { InputError } from '../errors.js';
import type { OutputLayer } from '../model/architecture.js';
import { parseNumber, quoted } from '../text.js';
import { huber } from './huber.js';
import { logistic, softmax } from './logistic.js';
import type { Loss } from './loss.js';
import { loadOwnLoss } from './own-loss.js';

/** In standard deviations of the target. It keeps 95% of least squares' efficiency on Gaussian noise. */
const HUBER_DELTA = 1.345;

/** A loss other than squared error, in a form that can be sent to a worker. */
export type LossChoice =
  | { readonly kind: 'logistic' }
  | { readonly kind: 'huber'; readonly delta: number }
  | { readonly kind: 'custom'; readonly path: string };

export function isBuiltInLoss(loss: string): boolean {
  return /^(squared|logistic|huber(:.*)?)$/.test(loss);
}

/** Reads `--loss` where the rows are split. Squared error gives nothing. */
export function parseLoss(loss = 'squared'): LossChoice | undefined {
  if (loss === 'squared') return undefined;
  if (loss === 'logistic') return { kind: loss };
  const delta = loss === 'huber' ? HUBER_DELTA : parseNumber(/^huber:(.*)/.exec(loss)?.[1] ?? '');
  if (delta > 0 && delta < Infinity) return { kind: 'huber', delta };
  if (existsSync(loss)) return { kind: 'custom', path: loss };
  throw new InputError(
    `--loss ${quoted(loss)} is neither a file nor one of squared, logistic, huber, or huber:δ with δ above 0.`,
  );
}

export async function findLoss(choice: LossChoice, outputs: number, isForClasses = false): Promise<Loss> {
  if (choice.kind === 'custom') return loadOwnLoss(choice.path, outputs, isForClasses);
  return choice.kind === 'huber' ? huber(choice.delta) : outputs === 1 ? logistic : softmax;
}

/** The output layer of a model that is trained under this loss. */
export function outputUnder(loss: LossChoice | undefined, output: OutputLayer): OutputLayer {
  if (loss?.kind === 'logistic' && !output.classes)
    throw new InputError('--loss logistic is for classes, and this target is a quantity. Try --loss huber.');
  return loss ? { ...output, loss: loss.kind } : output;
}
