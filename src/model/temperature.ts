// A classifier's outputs y become probabilities as softmax(y/T). This finds the temperature T.

/** A temperature is one number, and this many rows settle it. */
export const TEMPERATURE_ROWS = 1000;
/** Outputs that say nothing of the classes get this, which leaves the probabilities all but even. */
const HIGHEST_TEMPERATURE = 1e6;
/** 1/T for targets of ±1 is seldom less, and Newton's method is safest from below. */
const FIRST_SCALE = 3;
/** The last step is at most this share of 1/T, and leaves an error of about its square. */
const TOLERANCE = 0.03;
const MOST_STEPS = 40;
/** A larger L/N says too little. T is then kept from falling below ½, which matches p = (1 + y)/2 at y = 0. */
const MOST_ASSUMED_LEVERAGE = 0.5;
const CAUTIOUS_TEMPERATURE = 0.5;

/**
 * Adds up the two numbers that `partOf` makes of each holder's rows. For each row, `gaps` has every class's output
 * less that of the row's own class. Two classes share one output, and the first then counts as 0.
 */
export type SumOverGaps = (partOf: (gaps: Float64Array) => number[]) => number[];

/**
 * The T with the least log-loss. As in Platt's scaling, each of n rows is taken to be of another class with chance
 * 1/(n + 2), so that a sample with no mistakes does not drive T to 0.
 */
export function fitTemperature(classes: number, sum: SumOverGaps): number {
  const [rows] = sum((gaps) => [gaps.length / classes, 0]);
  const scale = rootOf((at) => sum((gaps) => derivatives(gaps, classes, at, 1 / (rows + 2))));
  return Math.min(HIGHEST_TEMPERATURE, 1 / scale);
}

/** What the output for a training row would be had that row been left out. It is exact under squared error. */
export function leftOut(output: number, target: number, leverage: number): number {
  return target - (target - output) / Math.max(1 - leverage, Number.EPSILON);
}

/** The temperature that `fit` finds where the rows' mean leverage is known only to be at most `bound`, L/N. */
export function fitCautiously(bound: number, fit: (leverage: number) => number): number {
  if (bound <= MOST_ASSUMED_LEVERAGE) return fit(bound);
  return Math.max(fit(MOST_ASSUMED_LEVERAGE), CAUTIOUS_TEMPERATURE);
}

/** For two classes, from rows that are all at hand. Each of `margins` is a row's output times its label, ±1. */
export function temperatureOfMargins(margins: Float64Array, leverage = 0): number {
  const gaps = new Float64Array(2 * margins.length);
  for (let row = 0; row < margins.length; row++) gaps[2 * row] = -leftOut(margins[row], 1, leverage);
  return fitTemperature(2, (partOf) => partOf(gaps));
}

/** The first two derivatives of the log-loss in `scale`, which is 1/T. A row is of another class with chance `doubt`. */
function derivatives(gaps: Float64Array, classes: number, scale: number, doubt: number): number[] {
  let slope = 0;
  let curvature = 0;
  for (let start = 0; start < gaps.length; start += classes) {
    let largest = 0;
    let sum = 0;
    for (let k = start; k < start + classes; k++) {
      largest = Math.max(largest, gaps[k]);
      sum += gaps[k];
    }
    let total = 0;
    let first = 0;
    let second = 0;
    for (let k = start; k < start + classes; k++) {
      const odds = Math.exp(scale * (gaps[k] - largest));
      total += odds;
      first += odds * gaps[k];
      second += odds * gaps[k] * gaps[k];
    }
    slope += first / total - (doubt * sum) / (classes - 1);
    curvature += second / total - (first / total) ** 2;
  }
  return [slope, curvature];
}

/** Where a rising function crosses 0, or 0 if it begins above. Newton's method, with bisection if a step leaves the bracket. */
function rootOf(valueAndSlope: (x: number) => number[]): number {
  let [low, x, high] = [-Infinity, FIRST_SCALE, Infinity];
  for (let step = 0; step < MOST_STEPS; step++) {
    const [value, slope] = valueAndSlope(x);
    if (value < 0) low = x;
    else high = x;
    if (high === 0) return 0;
    const newton = x - value / slope;
    const isInside = newton >= low && newton < high;
    const next = Math.max(0, isInside ? newton : Math.min((low + high) / 2, 2 * low || Infinity));
    if (Math.abs(next - x) <= TOLERANCE * x) return next;
    x = next;
  }
  return x;
}
