// The answer with which each study's page opens.
import { expect, test } from 'vitest';
import { experimentNamed, planExperiment } from '../../src/plan/experiment.js';
import { sweepVerdict } from '../../src/studies/bench/sweep-verdict.js';
import { comparisonOf, runComparison } from '../../src/studies/compare/comparison.js';
import { commonLines, comparisonTable } from '../../src/studies/compare/comparison-table.js';
import { comparisonVerdict } from '../../src/studies/compare/comparison-verdict.js';
import { checkedEntries } from '../../src/studies/compare/entries.js';
import * as checks from '../../src/studies/reproduce/checks.js';
import { claimsTable, reproductionVerdict } from '../../src/studies/reproduce/claims.js';

const CRITERION = { measure: 'distance', goal: 0.01 };

/** A run whose distance falls from 1 to `end` at its last round. */
const arriving = (solver, last, { bytes = 1, grid = {}, end = 0, status = 'max-rounds' } = {}) => ({
  result: { settings: { solver }, status, rounds: last },
  curve: [0, last].map((round) => ({ round, bytes: round * bytes, distance: round ? end : 1 })),
  grid,
});
const atC = (solver, last, c) => arriving(solver, last, { grid: { c } });

test.each([
  ['a won by rounds and bytes.', 'good', [arriving('a', 2), arriving('b', 3)]],
  ['a won by rounds; b won by bytes.', 'good', [arriving('a', 2, { bytes: 9 }), arriving('b', 3)]],
  ['a tied with b by rounds and bytes.', 'good', [arriving('a', 2), arriving('b', 2)]],
  [
    'a (gamma=2) won by rounds and bytes.',
    'good',
    [1, 2].map((gamma) => arriving('a', 5 - gamma, { grid: { gamma } })),
  ],
  ['a won by rounds and bytes, in 2 races.', 'good', [1, 5].flatMap((c) => [atC('a', 2, c), atC('b', 3, c)])],
  ['The winner depends on --c.', 'good', [1, 5].flatMap((c) => [atC('a', c, c), atC('b', 3, c)])],
  [
    'No solver reached the goal.',
    'doubtful',
    [arriving('a', 2, { end: 0.5 }), arriving('b', 2, { end: 0.2 })],
  ],
  ['No winner.', 'doubtful', ['a', 'b'].map((solver) => arriving(solver, 2, { status: 'diverged' }))],
  ['Unfinished.', 'doubtful', [arriving('a', 2), arriving('b', 3), undefined]],
  ['There was no race.', 'plain', [arriving('a', 2)]],
])('compare opens with "%s"', (word, tone, runs) => {
  const grid = [{ name: 'c', values: [1, 5] }];
  expect(comparisonVerdict(comparisonOf(runs, grid, CRITERION))).toMatchObject({ word, tone });
});

test('runs that would take different numbers of workers get the same, and a grid of them is flagged', async () => {
  const compared = async (solvers, grid) => {
    const planFor = (own) =>
      planExperiment('sinc', experimentNamed('sinc'), { workers: own.solver === 'admm' ? 2 : 1, ...own });
    const request = { solvers, seeds: [1], grid, given: { hidden: 4, rounds: 3 }, planFor };
    const places = [];
    await runComparison(request, await checkedEntries(request, {}), places, {}, 4);
    const comparison = comparisonOf(places, grid, CRITERION);
    return [
      new Map(commonLines(comparison)).get('Workers'),
      comparisonTable(comparison).header.includes('Workers'),
    ];
  };
  expect(await compared(['admm', 'dcelm'], [])).toEqual(['1 for each run', false]);
  expect(await compared(['admm'], [{ name: 'workers', values: [1, 2] }])).toEqual([
    expect.stringMatching(/^From 1 to 2\./),
    true,
  ]);
});

test('bench opens with the gain of the most workers that had a core each', () => {
  const measurements = [
    [1, 1],
    [2, 1.5],
    [2, 1.8],
    [4, 0.3],
  ].map(([workers, speedUp]) => ({
    ...{ workers, speedUp, efficiency: speedUp / workers, nodes: 8 },
    roundMicros: { median: 90 / speedUp },
  }));
  const wordOn = (cores) => sweepVerdict({ measurements, machine: { cores } }).word;
  expect([2, 1].map(wordOn)).toEqual([
    '2 workers ran at 1.50× to 1.80× the speed of 1.',
    'A round took 50 µs to 300 µs.',
  ]);
});

test.each([
  [checks.fits, ['good', 0.009, 1], ['good', 0.011, 1]],
  [checks.fits, ['poor', 0.011, 1], ['poor', 0.009, 1]],
  [checks.areAlike, [1, 1.9], [1, 2.1]],
  [checks.diverges, [[1, 2, 9]], [[1, 8, 9]]],
  [checks.falls, [[3, 2, 1]], [[3, 1, 2]]],
  [checks.closes, [1, 0.09], [0.001, 0.0009]],
  [checks.scoresAlike, [0.154, 0.15], [0.14, 0.15]],
  [checks.weightsAlike, [0.09], [0.11]],
  [checks.areTypical, [[0.85, 0.95], 0.9, 0.03], [[0.9, 0.97], 0.9, 0.03]],
  [checks.isSublinear, [1, 0.4], [1, 0.9]],
])("a claim's check can fail, and fails on no number: %o", (check, passing, failing) => {
  const blank = passing.map((own) =>
    typeof own === 'number' ? Number.NaN : Array.isArray(own) ? own.map(() => Number.NaN) : own,
  );
  expect([passing, failing, blank].map((given) => check(...given).held)).toEqual([true, false, false]);
});

test('reproduce counts only claims, and is not content while one failed or was not tried', () => {
  const finding = (subject, held) => ({ subject, paper: 'Says', measured: '1', check: 'Under 2', held });
  const sound = { source: 'One', findings: [finding('a', true), finding('a draw')] };
  const failed = { source: 'Two', findings: [finding('b', false)] };
  expect(reproductionVerdict([sound])).toMatchObject({ tone: 'good', word: '1 of 1 claim held.' });
  expect(reproductionVerdict([sound, { findings: [], missing: 'No data.' }]).tone).toBe('doubtful');
  expect(reproductionVerdict([sound, failed])).toEqual({
    tone: 'doubtful',
    word: '1 of 2 claims held.',
    text: expect.stringMatching(/^Not held: Says \(Two: b\)\. /),
  });
  expect(claimsTable([sound, failed]).rows).toEqual([
    ['One: a', 'Says', '1', 'Under 2', 'Held'],
    ['Two: b', 'Says', '1', 'Under 2', 'Not held'],
  ]);
});
