import { probabilitiesOf } from '../../model/scores.js';
import { loadOwnCost } from './own-cost.js';

/** The loss of one row, given by its derivatives in the row's M outputs. It must be convex in them. */
export interface Cost {
  /** M numbers. `target` has ±1 for each class's output, or the scaled targets. */
  gradient(output: Float64Array, target: Float64Array): ArrayLike<number>;
  /** M rows of M numbers. */
  hessian(output: Float64Array, target: Float64Array): ArrayLike<ArrayLike<number>>;
}

/** log(1 + exp(−t y)), for two classes. */
const twoClasses: Cost = {
  gradient: (y, t) => [-t[0] / (1 + Math.exp(t[0] * y[0]))],
  hessian: (y) => [[1 / (2 + 2 * Math.cosh(y[0]))]],
};

/** −log of the softmax probability of the row's class. */
const softmax: Cost = {
  gradient: (y, t) => chances(y).map((chance, m) => chance - Number(t[m] > 0)),
  hessian: (y) => chances(y).map((own, m, all) => all.map((other, n) => own * (Number(m === n) - other))),
};

function chances(outputs: Float64Array): number[] {
  return probabilitiesOf(Array.from(outputs));
}

/** Squared error up to δ, and linear beyond. */
function huber(delta: number): Cost {
  return {
    gradient: (y, t) => y.map((value, m) => Math.max(-delta, Math.min(delta, value - t[m]))),
    hessian: (y, t) =>
      Array.from(y, (value, m) => y.map((_, n) => Number(m === n && Math.abs(value - t[m]) <= delta))),
  };
}

/** A built-in cost, or the path of a user's module. */
export type CostChoice =
  | { readonly kind: 'logistic' }
  | { readonly kind: 'huber'; readonly delta: number }
  | { readonly kind: 'custom'; readonly path: string };

export async function findCost(choice: CostChoice, outputs: number): Promise<Cost> {
  if (choice.kind === 'custom') return loadOwnCost(choice.path, outputs);
  return choice.kind === 'huber' ? huber(choice.delta) : outputs === 1 ? twoClasses : softmax;
}
