// Times and rates as people write them, in flags and in edge lists. Anything else is NaN.

const NUMBER = String.raw`^\s*((?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?)\s*`;
const DURATION = new RegExp(String.raw`${NUMBER}(ns|[uµμ]s|ms|s|min)\s*$`, 'i');
const BANDWIDTH = new RegExp(String.raw`${NUMBER}([kmgt]?)(bit(?:s?/s)?|bps|b/s)\s*$`, 'i');
const PER_SECOND: Record<string, number> = { ns: 1e9, us: 1e6, µs: 1e6, μs: 1e6, ms: 1e3, s: 1, min: 1 / 60 };

/** Beyond these, a number is a slip. They also keep every simulated time finite. */
const LONGEST_SECONDS = 86_400;
const LEAST_BITS_PER_SECOND = 1;

/** Seconds, from `20ms` or `1.5 s`. Only 0 needs no unit. */
export function parseDuration(text: string): number {
  if (text.trim() === '0') return 0;
  const [, count, unit = ''] = DURATION.exec(text) ?? [];
  const seconds = Number(count) / PER_SECOND[unit.toLowerCase()];
  return seconds <= LONGEST_SECONDS ? seconds : Number.NaN;
}

/** Bits a second, from `10Mbit`, `10 Mbps` or `1.25MB/s`. As is usual, a capital B alone means bytes. */
export function parseBandwidth(text: string): number {
  const [, count, prefix = '', unit = ''] = BANDWIDTH.exec(text) ?? [];
  const bits = /^B(ps|\/s)$/.test(unit) ? 8 : 1;
  const rate = bits * Number(count) * 1000 ** ' kmgt'.indexOf(prefix.toLowerCase() || ' ');
  return rate >= LEAST_BITS_PER_SECOND && rate < Infinity ? rate : Number.NaN;
}
