// The two tidy tables of a comparison. A cell is empty where it does not apply, or where its number overflowed.

import { csvTable } from '../../files/csv.js';
import { errorOf } from '../../model/scores.js';
import { stepSize } from '../../solvers/gradient/step.js';
import type { ComparedRun } from './compared-run.js';
import type { Comparison } from './comparison.js';
import { stepAtGoal } from './curves.js';
import { RESOURCES, type Step } from './measures.js';

type Row = Record<string, string | number | boolean | undefined>;

/** A row for each check of each run. */
export function curvesCsv(comparison: Comparison): string[] {
  const isTimed = hasSimulatedTime(comparison);
  return tableOf(comparison, (run) =>
    run.curve.map((step) => ({
      ...cellsOf(step),
      status: run.result.status,
      ...(isTimed && { simulated: step.simulated }),
    })),
  );
}

/** A row for each run: where it ended, and what it spent to reach the goal. */
export function runsCsv(comparison: Comparison): string[] {
  const isTimed = hasSimulatedTime(comparison);
  return tableOf(comparison, (run) => {
    const { status, test, search, settings, smoothness, simulated } = run.result;
    const { step } = settings;
    const alpha = step && step !== 'auto' && smoothness ? stepSize(step, smoothness) : undefined;
    const reached = stepAtGoal(run, comparison);
    const spent = RESOURCES.filter(({ key }) => key !== 'simulated');
    const toGoal = Object.fromEntries(spent.map(({ key }) => [`${key}AtGoal`, reached?.[key]]));
    return [
      {
        ...cellsOf(run.curve.at(-1)),
        testError: errorOf(test),
        status,
        ...toGoal,
        alpha,
        smoothness,
        searchRounds: search?.rounds,
        ...(isTimed && {
          simulated: simulated?.rounds,
          simulatedAtGoal: reached?.simulated,
          simulatedReduce: simulated?.reduce,
        }),
      },
    ];
  });
}

function hasSimulatedTime({ runs }: Comparison): boolean {
  return runs.some(({ result }) => result.simulated);
}

function cellsOf(step: Partial<Step> = {}): Row {
  const { round, bytes, seconds, distance, gradientEvaluations, disagreement } = step;
  const { cost, costGap, gradientNorm, testError, runningLoss } = step;
  return {
    ...{ round, bytes, seconds, distance, gradientEvaluations, disagreement },
    ...{ cost, costGap, gradientNorm, testError, runningLoss },
  };
}

/** Puts the solver and the seed before each run's rows, and its place in the grid after them. */
function tableOf({ runs, grid }: Comparison, rowsOf: (run: ComparedRun) => Row[]): string[] {
  const rows = runs.flatMap((run) => {
    const { solver, seed } = run.result.settings;
    return rowsOf(run).map((own) => {
      const row: Row = { solver, seed, ...own };
      for (const { name } of grid) row[name in row ? `grid.${name}` : name] = run.grid[name];
      return Object.fromEntries(Object.entries(row).map(([name, cell]) => [name, written(cell)]));
    });
  });
  return csvTable(rows);
}

function written(cell: Row[string]): string | number | undefined {
  if (typeof cell === 'boolean') return String(cell);
  return typeof cell === 'number' && !Number.isFinite(cell) ? undefined : cell;
}
