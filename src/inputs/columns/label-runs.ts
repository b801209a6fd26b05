import type { Logger } from '../../logger.js';

/** With fewer changes of label than this to expect, long runs could be chance. */
const LEAST_EXPECTED_CHANGES = 15;

/** Notices rows that are sorted by label. One pass over them ends with a model that favours the last class. */
export class LabelRuns {
  #rows = 0;
  #positives = 0;
  #changes = 0;
  #last = 0;

  constructor(readonly isRegression: boolean) {}

  /** Takes the next labels. A number counts by its sign. */
  add(labels: Float64Array): this {
    for (const label of labels) {
      this.#positives += Number(label > 0);
      this.#changes += Number(label * this.#last < 0);
      this.#last = label || -1;
    }
    this.#rows += labels.length;
    return this;
  }

  warnIfSorted(fix: string, logger?: Logger): void {
    const expected = (2 * this.#positives * (this.#rows - this.#positives)) / this.#rows;
    if (expected >= LEAST_EXPECTED_CHANGES && this.#changes < expected / 5)
      logger?.warn(
        `The rows are sorted or grouped by label, so one pass favours the last ${this.isRegression ? 'values' : 'class'}. ${fix}`,
      );
  }
}
