export interface Traffic {
  messages: number;
  bytes: number;
}

/** Counts the solver's own messages. `reduce` counts the sums that carry summaries, the stopping test and the temperature. */
export interface RunTraffic extends Traffic {
  readonly reduce: Traffic;
  /** The rows' gradients that the solver took, which add up over workers and jobs as its messages do. */
  readonly gradientEvaluations?: number;
  /** Those that the solver made up and down a tree. */
  readonly trips?: number;
}

export const NO_TRAFFIC: RunTraffic = { messages: 0, bytes: 0, reduce: { messages: 0, bytes: 0 } };

/** Returns a + scale · b. */
export function addTraffic(a: RunTraffic, b: RunTraffic, scale = 1): RunTraffic {
  const sum = (x: Traffic, y: Traffic): Traffic => ({
    messages: x.messages + scale * y.messages,
    bytes: x.bytes + scale * y.bytes,
  });
  const counts = (['gradientEvaluations', 'trips'] as const)
    .filter((name) => (a[name] ?? b[name]) !== undefined)
    .map((name) => [name, (a[name] ?? 0) + scale * (b[name] ?? 0)]);
  return { ...sum(a, b), reduce: sum(a.reduce, b.reduce), ...Object.fromEntries(counts) };
}

export function totalTraffic(shares: readonly RunTraffic[]): RunTraffic {
  return shares.reduce((sum, share) => addTraffic(sum, share), NO_TRAFFIC);
}
