import { expect, test } from 'vitest';
import { judge, verdictCases } from '../support/verdicts.js';

const cases = [...verdictCases(1)];

test.each([...new Set(cases.map(({ options }) => options.solver))])(
  '%s is never converged beyond 20 × tol, nor diverged',
  async (solver) => {
    const outcomes = [];
    for (const own of cases.filter(({ options }) => options.solver === solver))
      outcomes.push({ ...own, ...(await judge(own)) });
    const converged = outcomes.filter(({ status }) => status === 'converged');
    expect(converged.filter(({ miss }) => !(miss <= 20))).toEqual([]);
    // With their default steps, all these solvers tend to β* in theory.
    expect(outcomes.filter(({ status }) => status === 'diverged')).toEqual([]);
    // A rule that never said `converged` would pass the rest.
    const arrived = outcomes.filter(
      ({ miss, options }) => miss < 0.1 && options.c <= 1e4 && solver !== 'tree',
    );
    expect(arrived.filter(({ status }) => status !== 'converged')).toEqual([]);
    if (['admm', 'tree', 'pushsum'].includes(solver))
      expect(converged.length).toBeGreaterThan(outcomes.length / 3);
  },
);
