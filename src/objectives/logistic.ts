import { probabilitiesOf } from '../model/probabilities.js';
import type { Loss } from './loss.js';
import { lossAt } from './margin-losses.js';

/** log(1 + exp(−t y)), for two classes. */
export const logistic: Loss = {
  curvature: 1 / 4,
  kernel: { name: 'logistic' },
  value: (y, t) => lossAt('logistic', t[0] * y[0]),
  gradient: (y, t) => [-t[0] / (1 + Math.exp(t[0] * y[0]))],
  hessian: (y) => [[1 / (2 + 2 * Math.cosh(y[0]))]],
};

/** −log of the softmax probability of the row's class. */
export const softmax: Loss = {
  curvature: 1 / 2,
  kernel: { name: 'softmax' },
  value(y, t) {
    const largest = Math.max(...y);
    return Math.log(y.reduce((sum, value) => sum + Math.exp(value - largest), 0)) + largest - y[t.indexOf(1)];
  },
  gradient: (y, t) => chances(y).map((chance, m) => chance - Number(t[m] > 0)),
  hessian: (y) => chances(y).map((own, m, all) => all.map((other, n) => own * (Number(m === n) - other))),
};

function chances(outputs: Float64Array): number[] {
  return probabilitiesOf(Array.from(outputs));
}
