/** Relative disagreement counts as diverging above this many times its start. */
const DISAGREEMENT_GROWTH = 10;
/** So does the absolute spread above this many, as when β̄ runs away together with the nodes. */
const SPREAD_GROWTH = 1e6;
/** Checks in a row at which it must have grown. */
const RISING_CHECKS = 3;
/** Below this, disagreement is mostly rounding, and its growth means nothing. */
const NOISE = 1e-8;

/**
 * The next round at which the nodes test for agreement: each of the first 16, then eight times a doubling.
 * Being fixed, these give the same stop on any number of workers, at most an eighth later than need be.
 */
export function nextCheck(round: number): number {
  const step = 2 ** Math.max(0, Math.floor(Math.log2(round)) - 3);
  return (Math.floor(round / step) + 1) * step;
}

/** A ratio that is 0, not NaN, when there is nothing to divide. */
export function relative(length: number, scale: number): number {
  return length === 0 ? 0 : length / scale;
}

/** Follows one measure from check to check. */
class Growth {
  #start = 0;
  #last = Infinity;
  #rising = 0;

  constructor(readonly limit: number) {}

  exceeded(value: number, floor: number): boolean {
    // Solvers that set out from zero have no disagreement at first.
    if (this.#start === 0 && value > 0) this.#start = Math.max(value, floor);
    this.#rising = value > this.#last ? this.#rising + 1 : 0;
    this.#last = value;
    return this.#rising >= RISING_CHECKS && value > this.limit * this.#start;
  }
}

export class DivergenceWatch {
  readonly #disagreement = new Growth(DISAGREEMENT_GROWTH);
  readonly #spread = new Growth(SPREAD_GROWTH);
  readonly #floor: number;

  /** Nodes that go on from agreement must first move apart, so their start is no yardstick. */
  constructor(isWarm = false) {
    this.#floor = isWarm ? 1 : NOISE;
  }

  /** Takes each check's max ‖βᵢ − β̄‖ and ‖β̄‖. */
  hasDiverged(spread: number, meanLength: number): boolean {
    if (!Number.isFinite(spread + meanLength)) return true;
    const disagrees = this.#disagreement.exceeded(relative(spread, meanLength), this.#floor);
    return this.#spread.exceeded(spread, this.#floor * meanLength) || disagrees;
  }
}
