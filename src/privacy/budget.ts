// How much noise a privacy budget needs, and how it is shared among the sums that a run releases.

export const DEFAULT_DELTA = 1e-5;

/** `count` sums, each of which one row can move by at most `sensitivity`, with Gaussian noise of `sigma` in every number. */
export interface Release {
  readonly name: string;
  readonly count: number;
  readonly sensitivity: number;
  readonly sigma: number;
}

/** A release before its noise is known. `share` is of the budget, for all its `count` sums together. */
export interface PlannedRelease extends Pick<Release, 'name' | 'count'> {
  readonly share: number;
}

/** Rounding may leave a row longer than 1, or σ short, by far less than this. */
const MARGIN = 1 + 1e-9;

/** Gaussian releases compose exactly by adding 1/σ². Each sum here has sensitivity 1. */
export function releasesOf(plan: readonly PlannedRelease[], epsilon: number, delta: number): Release[] {
  const sigma = MARGIN * leastSigma(epsilon, delta);
  return plan.map(({ name, count, share }) => ({
    name,
    count,
    sensitivity: 1,
    sigma: sigma * Math.sqrt(count / share),
  }));
}

/** The least σ that gives (ε, δ) to a sum of sensitivity 1 (Balle and Wang, 2018). */
export function leastSigma(epsilon: number, delta: number): number {
  const deltaAt = (sigma: number): number =>
    upperTail(epsilon * sigma - 0.5 / sigma) - Math.exp(epsilon) * upperTail(epsilon * sigma + 0.5 / sigma);
  let [low, high] = [1e-3, 1e9];
  for (let step = 0; step < 60; step++) {
    const middle = Math.sqrt(low * high);
    if (deltaAt(middle) > delta) low = middle;
    else high = middle;
  }
  return high;
}

/** 1 − Φ(x): by a series near 0, and by Laplace's continued fraction in the tail, where it keeps all its digits. */
function upperTail(x: number): number {
  if (x < 0) return 1 - upperTail(-x);
  const density = Math.exp((-x * x) / 2) / Math.sqrt(2 * Math.PI);
  let [sum, term] = [x, x];
  if (x > 2) {
    for (let n = 300; n > 0; n--) sum = x + n / sum;
    return density / sum;
  }
  for (let n = 3; n < 100; n += 2) {
    term *= (x * x) / n;
    sum += term;
  }
  return 0.5 - density * sum;
}

/** Counts the releases as they are made. No sum of a private run can be taken without an entry here. */
export class Budget {
  readonly #left: Map<string, Release>;

  constructor(releases: readonly Release[]) {
    this.#left = new Map(releases.map((release) => [release.name, release]));
  }

  /** Returns the standard deviation of the noise that this sum must have. */
  spend(name = 'a sum without noise'): number {
    const release = this.#left.get(name);
    if (!release?.count) throw new RangeError(`The privacy budget has no room for ${name}.`);
    this.#left.set(name, { ...release, count: release.count - 1 });
    return release.sigma * release.sensitivity;
  }
}
