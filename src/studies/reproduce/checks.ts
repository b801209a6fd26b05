// The papers make their claims in words. These are the tests that Coppice puts them to, each with its limit in its own text.

import { percent, rounded } from '../../text.js';

export interface Judgement {
  /** What must be so for the claim to hold. */
  readonly check: string;
  readonly held: boolean;
}

const GOOD_SHARE = 0.01;
const ALIKE_FACTOR = 2;
const LEFT_SHARE = 0.1;
const SAME_ERROR_RATE = 0.005;
const SAME_WEIGHTS = 0.1;

/** A good fit leaves little of the target's variance unexplained. */
export function fits(quality: 'good' | 'poor', mse: number, variance: number): Judgement {
  const limit = GOOD_SHARE * variance;
  return {
    check: `${quality === 'good' ? 'Under' : 'Over'} ${percent(GOOD_SHARE)} of the target's variance, or ${rounded(limit, 2)}`,
    held: quality === 'good' ? mse < limit : mse > limit,
  };
}

export function areAlike(a: number, b: number): Judgement {
  return { check: `Within a factor of ${ALIKE_FACTOR}`, held: Math.max(a / b, b / a) < ALIKE_FACTOR };
}

/** A value that rose and then settled has not diverged. */
export function diverges(values: readonly number[]): Judgement {
  const [start, middle, end] = [values[0], values[values.length >> 1], values[values.length - 1]];
  return {
    check: 'It rises, and by more in the second half of the rounds than in the first',
    held: end > start && end - middle > Math.max(0, middle - start),
  };
}

export function falls(values: readonly number[]): Judgement {
  return {
    check: values.length > 2 ? 'It falls at every step' : 'It ends lower than it began',
    held: values.every((value, i) => i === 0 || value < values[i - 1]),
  };
}

/** Nodes may start near the answer, so nearness alone would not show that the rounds did anything. */
export function closes(start: number, end: number): Judgement {
  return { check: `Under ${percent(LEFT_SHARE)} of the first gap is left`, held: end < LEFT_SHARE * start };
}

/** For error rates or accuracies. */
export function scoresAlike(own: number, central: number): Judgement {
  return {
    check: `Within ${SAME_ERROR_RATE} of the centralised score`,
    held: Math.abs(own - central) <= SAME_ERROR_RATE,
  };
}

export function weightsAlike(distance: number): Judgement {
  return { check: `At most ${SAME_WEIGHTS}`, held: distance <= SAME_WEIGHTS };
}

/** Whether the paper's figures could be draws from the same distribution as ours. */
export function areTypical(stated: readonly number[], mean: number, deviation: number): Judgement {
  return {
    check: "The paper's are within two standard deviations of our mean",
    held: stated.every((value) => Math.abs(value - mean) <= 2 * deviation),
  };
}

/** Takes the regret per row after a tenth of the rows, and after all. Under √T regret it would fall to a third. */
export function isSublinear(early: number, late: number): Judgement {
  return { check: 'It falls by half or more', held: early > 0 && late <= early / 2 };
}
