import { lossAt } from '../../objectives/margin-losses.js';
import type { Rule } from '../../solvers/dfog/agents.js';

/** Predictions whose squared error is this many times that of predicting 0 have diverged. */
const LOSS_GROWTH = 1000;

/** The losses and mistakes of predictions, each made before its row was learnt. */
export class Tally {
  rows = 0;
  loss = 0;
  mistakes = 0;
  /** Under squared error, the loss of always predicting 0. */
  lossAtZero = 0;

  /** Shrinking steps may halt a divergence before it overflows. The other losses' slopes are bounded. */
  get hasRunAway(): boolean {
    return this.lossAtZero > 0 && this.loss > LOSS_GROWTH * this.lossAtZero;
  }

  add({ loss }: Rule, margins: Float64Array, labels: Float64Array): void {
    for (let row = 0; row < margins.length; row++) {
      this.loss += lossAt(loss, margins[row], labels[row]);
      if (loss === 'squared') this.lossAtZero += lossAt(loss, 0, labels[row]);
      this.mistakes += Number(margins[row] > 0 !== labels[row] > 0);
    }
    this.rows += margins.length;
  }
}
