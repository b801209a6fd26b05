// Runs' curves: where each reaches the goal, and their median over the seeds.

import { thinned } from '../../arrays.js';
import { pointOf } from '../../report/charts/lines.js';
import type { Point } from '../../results/report-data.js';
import { rowSolver, splitsColumns } from '../../solvers/catalogue.js';
import { spreadOf } from '../../statistics.js';
import type { ComparedRun } from './compared-run.js';
import type { Criterion } from './measures.js';
import { MEASURES, type Step } from './measures.js';

const MOST_POINTS = 200;

type Key = keyof Step;

export const hasDiverged = ({ result }: ComparedRun): boolean => result.status === 'diverged';

/** The first check from which the run stays within the goal. */
export function stepAtGoal(run: ComparedRun, { measure, goal }: Criterion): Step | undefined {
  if (goal === undefined || hasDiverged(run)) return undefined;
  const { key } = MEASURES[measure];
  const steps = sinceRestart(run).filter((step) => step[key] !== undefined);
  return steps[steps.findLastIndex((step) => !((step[key] as number) <= goal)) + 1];
}

/** An exact solver starts again after a fault, and has no check until it ends that could show it to have left the goal. */
function sinceRestart({ result: { settings, events }, curve }: ComparedRun): readonly Step[] {
  const fault = events?.at(-1);
  if (!fault || splitsColumns(settings.solver) || rowSolver(settings.solver).endsAt !== 'exact') return curve;
  return curve.filter(({ round }, i) => round > fault.round || i === curve.length - 1);
}

/** A measure that overflowed is infinite. */
function pointsOf({ curve }: ComparedRun, x: Key, y: Key): { x: number; y: number }[] {
  return curve.flatMap(({ [x]: spent, [y]: value }) =>
    spent === undefined || value === undefined ? [] : { x: spent, y: Number.isNaN(value) ? Infinity : value },
  );
}

/** What the run had spent at its last check. */
export function spentBy({ curve }: ComparedRun, x: Key): number {
  return curve.at(-1)?.[x] ?? 0;
}

/**
 * Returns the run's measure as a function of what it has spent. Between checks it changes at a steady rate, and after
 * the last it stays. It is infinite before the first, and after a run has diverged.
 */
export function measureAlong(run: ComparedRun, x: Key, y: Key): (spent: number) => number {
  const points = pointsOf(run, x, y);
  return (spent) => {
    const last = points.findLastIndex((point) => point.x <= spent);
    const [before, after] = [points[last], points[last + 1]];
    if (!before) return Infinity;
    if (before.x === spent) return before.y;
    if (!after) return hasDiverged(run) ? Infinity : before.y;
    const share = (spent - before.x) / (after.x - before.x);
    return Math.max(0, before.y) ** (1 - share) * Math.max(0, after.y) ** share;
  };
}

/** The median of the runs' measures, between their least and their most, up to where the median run ended. */
export function medianCurve(runs: readonly ComparedRun[], x: Key, y: Key): Point[] {
  const curves = runs.map((run) => pointsOf(run, x, y));
  if (curves.some(({ length }) => length === 0)) return [];
  if (runs.length === 1) return thinned(curves[0], MOST_POINTS);
  const end = spreadOf(curves.map((points) => points[points.length - 1].x)).median;
  // An exact solver has one check, at a place that depends on the seed's graph.
  if (curves.every(({ length }) => length === 1))
    return [pointOf(end, spreadOf(curves.map(([only]) => only.y)))];
  const places = new Set(
    curves.flatMap((points) => points.map((point) => point.x)).filter((own) => own < end),
  );
  const measures = runs.map((run) => measureAlong(run, x, y));
  // A run that is still setting up counts as being at its start.
  return thinned(Float64Array.from([...places, end]).sort(), MOST_POINTS).map((spent) =>
    pointOf(spent, spreadOf(measures.map((measure, i) => measure(Math.max(spent, curves[i][0].x))))),
  );
}
