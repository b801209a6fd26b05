import { expect, test } from 'vitest';
import { keptRound, keptRounds, RoundLog } from '../../src/cluster/timings.js';
import { nextCheck } from '../../src/run/schedule.js';

function logOf(rounds, compute) {
  const log = new RoundLog();
  for (let round = 1; round <= rounds; round++) log.add(round, 0, compute(round), 1, 2);
  const timings = log.report();
  return {
    ...timings,
    rounds: Array.from({ length: keptRounds(timings) }, (_, i) => keptRound(timings, i).round),
  };
}

test('percentiles are within 1%, and totals exact', () => {
  const { wall, totals, rounds } = logOf(1000, (round) => round - 3);
  expect(totals).toEqual({ compute: 500_500 - 3000, mail: 1000, wait: 2000 });
  expect(wall.max).toBe(1000);
  for (const [key, expected] of Object.entries({ p50: 500, p95: 950, p99: 990 })) {
    expect(Math.abs(wall[key] / expected - 1)).toBeLessThan(0.01);
  }
  expect(rounds).toEqual(Array.from({ length: 1000 }, (_, i) => i + 1));
});

test('a long run is thinned, but keeps every check and its last round', () => {
  const last = 3_000_001;
  const { rounds } = logOf(last, () => 1);
  expect(rounds.length).toBeLessThan(19_000);
  expect(rounds.at(-1)).toBe(last);
  const kept = new Set(rounds);
  for (let check = nextCheck(0); check < last; check = nextCheck(check)) expect(kept).toContain(check);
});

test('a run with no rounds has no times', () => {
  expect(logOf(0, () => 1)).toMatchObject({ wall: { p50: 0, max: 0 }, rounds: [] });
});
