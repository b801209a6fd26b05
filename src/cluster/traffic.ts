export interface Traffic {
  messages: number;
  bytes: number;
}

/** With the seconds that it took on the simulated network, if there is one. */
export interface TimedTraffic extends Traffic {
  simulated?: number;
}

/** Counts the solver's own messages. `reduce` counts the sums that carry summaries, the stopping test and the temperature. */
export interface RunTraffic extends TimedTraffic {
  readonly reduce: TimedTraffic;
  /** The rows' gradients that the solver took, which add up over workers and jobs as its messages do. */
  readonly gradientEvaluations?: number;
  /** Those that the solver made up and down a tree. */
  readonly trips?: number;
}

export const NO_TRAFFIC: RunTraffic = { messages: 0, bytes: 0, reduce: { messages: 0, bytes: 0 } };

/** Returns a + scale · b. */
export function addTraffic(a: RunTraffic, b: RunTraffic, scale = 1): RunTraffic {
  const sum = (x: TimedTraffic, y: TimedTraffic): TimedTraffic => ({
    messages: x.messages + scale * y.messages,
    bytes: x.bytes + scale * y.bytes,
    ...((x.simulated ?? y.simulated) !== undefined && {
      simulated: (x.simulated ?? 0) + scale * (y.simulated ?? 0),
    }),
  });
  const counts = (['gradientEvaluations', 'trips'] as const)
    .filter((name) => (a[name] ?? b[name]) !== undefined)
    .map((name) => [name, (a[name] ?? 0) + scale * (b[name] ?? 0)]);
  return { ...sum(a, b), reduce: sum(a.reduce, b.reduce), ...Object.fromEntries(counts) };
}

export function totalTraffic(shares: readonly RunTraffic[]): RunTraffic {
  return shares.reduce((sum, share) => addTraffic(sum, share), NO_TRAFFIC);
}

/** Jobs and resumes add their seconds in different orders, which this hides. */
export function tidySeconds(seconds: number): number {
  return Number(seconds.toPrecision(10));
}
