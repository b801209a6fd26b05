import fc from 'fast-check';
import { expect, test } from 'vitest';
import { medianCurve, stepAtGoal } from '../../src/studies/compare/curves.js';
import { winnersOf } from '../../src/studies/compare/standings.js';

/** A run with a check at every round, which sends `bytes` in each. */
const runOf = (solver, distances, { status = 'max-rounds', bytes = 1, grid = {} } = {}) => ({
  result: { settings: { solver }, status, rounds: distances.length - 1 },
  curve: distances.map((distance, round) => ({ round, bytes: round * bytes, distance })),
  grid,
});
const CRITERION = { measure: 'distance', goal: 0.01 };
const verdicts = (runs, grid = []) => winnersOf({ ...CRITERION, grid, runs }).map(({ message }) => message);

test('each resource has its own winner, and a tie is called one', () => {
  const runs = [
    runOf('heavy', [1, 0.01], { bytes: 9 }),
    runOf('light', [1, 0.1, 0.1, 0.001]),
    runOf('twin', [1, 0.1, 0.1, 0.01]),
  ];
  expect(verdicts(runs)).toEqual([
    'heavy reached the goal in 1 round. Next is light, in 3 rounds.',
    'light reached the goal in 3 B. It ties with twin, in 3 B.',
  ]);
});

test('a run that passes the goal and leaves it again, or then diverges, has not reached it', () => {
  expect(stepAtGoal(runOf('a', [1, 0.001, 0.1, 0.01, 0.001]), CRITERION).round).toBe(3);
  expect(stepAtGoal(runOf('a', [1, 0.001, Number.NaN]), CRITERION)).toBeUndefined();
  expect(stepAtGoal(runOf('a', [1, 0.001], { status: 'diverged' }), CRITERION)).toBeUndefined();
});

test('tree reaches the goal only with the exchange that follows the last fault', () => {
  const roundOf = (solver) => {
    const result = { settings: { solver }, events: [{ round: 500, failed: [1], joined: [] }] };
    return stepAtGoal({ result, curve: [4, 502].map((round) => ({ round, distance: 0 })) }, CRITERION).round;
  };
  expect(['tree', 'admm'].map(roundOf)).toEqual([502, 4]);
});

test('if none reaches the goal, that is said, and they are judged at the same spending', () => {
  const runs = [
    runOf('heavy', [1, 0.25, 0.02], { bytes: 4 }),
    runOf('light', [1, 0.6, 0.4]),
    runOf('wild', [1, 0.02], { status: 'diverged' }),
  ];
  expect(verdicts(runs)).toEqual([
    'None reached the goal. After 2 rounds, heavy is lowest, at 0.02. Next is light, at 0.4.',
    'None reached the goal. After 2 B, light is lowest, at 0.4. Next is heavy, at 0.5.',
  ]);
  expect(verdicts([runs[2], runOf('wilder', [1, 9], { status: 'diverged' })])).toEqual([]);
});

test('one that starts at the goal wins, and one that spends nothing and stays away is left out', () => {
  expect(verdicts([runOf('slow', [1, 0]), runOf('there', [0]), runOf('idle', [1])])[0]).toBe(
    'there reached the goal in 0 rounds. Next is slow, in 1 round. Left out, with none to count: idle.',
  );
});

test('a lucky seed does not win, and a winner that missed with some seeds says so', () => {
  const [quick, slow, never] = [
    [1, 0],
    [1, 1, 0],
    [1, 1, 1],
  ];
  const runs = [
    ...[quick, never, never].map((distances) => runOf('lucky', distances)),
    ...[slow, slow, never].map((distances) => runOf('steady', distances)),
  ];
  expect(verdicts(runs)[0]).toBe(
    'steady reached the goal in 2 rounds, with 2 of 3 seeds. No other solver did.',
  );
});

test('solvers race at their best tuning, and only on the same problem', () => {
  const at = (solver, rounds, grid) => runOf(solver, [...Array(rounds).fill(1), 0], { grid });
  const runs = [
    ...[at('a', 9, { c: 1, gamma: 1 }), at('a', 2, { c: 1, gamma: 2 }), at('b', 3, { c: 1 })],
    ...[at('a', 7, { c: 5, gamma: 1 }), at('a', 8, { c: 5, gamma: 2 }), at('b', 6, { c: 5 })],
  ];
  const grid = [
    { name: 'c', values: [1, 5] },
    { name: 'gamma', values: [1, 2] },
  ];
  expect(verdicts(runs, grid).filter((_, i) => i % 2 === 0)).toEqual([
    'a (gamma=2) reached the goal in 2 rounds. Next is b, in 3 rounds.',
    'b reached the goal in 6 rounds. Next is a (gamma=1), in 7 rounds.',
  ]);
});

test('a median curve has the median, least and most of the runs, and a run that has ended stays where it was', () => {
  const distances = fc.array(fc.double({ min: 1e-9, max: 1, noNaN: true }), { minLength: 2, maxLength: 12 });
  fc.assert(
    fc.property(fc.array(distances, { minLength: 3, maxLength: 3 }), (all) => {
      const length = all.map((own) => own.length).sort((a, b) => a - b)[1];
      const expected = Array.from({ length }, (_, x) => {
        const [low, y, high] = all.map((own) => own[x] ?? own.at(-1)).sort((a, b) => a - b);
        return { x, y, low, high };
      });
      expect(
        medianCurve(
          all.map((own) => runOf('a', own)),
          'round',
          'distance',
        ),
      ).toEqual(expected);
    }),
  );
});
