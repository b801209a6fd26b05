// Who wins a comparison. Solvers race only under the same conditions, and each is judged at its best tuning.

import { parse } from 'node:path';
import { spreadOf } from '../../statistics.js';
import { rounded } from '../../text.js';
import type { ComparedRun } from './compared-run.js';
import { hasDiverged, measureAlong, spentBy, stepAtGoal } from './curves.js';
import { type Dimension, type GridPoint, pointsOf, pointText } from './grid.js';
import type { Criterion } from './measures.js';
import { MEASURES, RESOURCES, type Resource } from './measures.js';
import { isTuning, takesOption } from './tuning.js';

/** It holds every column, and so is no rival to the solvers that do not. */
const CENTRALISED = 'sgd';

interface Runs {
  readonly grid: readonly Dimension[];
  readonly runs: readonly ComparedRun[];
}

/** A solver at one point of the grid, with its run for each seed. */
export interface Contestant {
  readonly solver: string;
  /** The solver's name, or that of its file without the ending. */
  readonly name: string;
  readonly grid: GridPoint;
  readonly runs: readonly ComparedRun[];
}

export interface Race {
  /** The values of the grid's names that set the problem or the network. */
  readonly conditions: GridPoint;
  readonly contestants: readonly Contestant[];
}

export interface Standing {
  readonly contestant: Contestant;
  /** The median of what it spent to reach the goal. A run that did not reach it counts as infinite. */
  readonly toGoal: number;
  /** Its median measure when all had spent `budget`. */
  readonly value: number;
  readonly budget: number;
}

export interface Winner {
  readonly conditions: GridPoint;
  readonly by: Resource['key'];
  readonly solver: string;
  readonly grid: GridPoint;
  /** If not, none did, and this one came nearest for what it `spent`. */
  readonly reachedGoal: boolean;
  readonly spent: number;
  /** The runner-up, if it did just as well. */
  readonly tiesWith?: Pick<Winner, 'solver' | 'grid'>;
  readonly message: string;
}

/** Only runs on a simulated network have a simulated time. */
export function resourcesOf(runs: readonly ComparedRun[]): Resource[] {
  return RESOURCES.filter(({ key }) => key !== 'simulated' || runs.some(({ result }) => result.simulated));
}

export function groupedBy<T>(items: readonly T[], keyOf: (item: T) => string): T[][] {
  const groups = new Map<string, T[]>();
  for (const item of items) groups.set(keyOf(item), [...(groups.get(keyOf(item)) ?? []), item]);
  return [...groups.values()];
}

export function contestantsOf(all: readonly ComparedRun[]): Contestant[] {
  const solvers = [...new Set(all.map(({ result }) => result.settings.solver))];
  const areApart = new Set(solvers.map((solver) => parse(solver).name)).size === solvers.length;
  return groupedBy(all, ({ result, grid }) => JSON.stringify([result.settings.solver, grid])).map((runs) => {
    const { solver } = runs[0].result.settings;
    return { solver, name: areApart ? parse(solver).name : solver, grid: runs[0].grid, runs };
  });
}

/** The part of the grid that changes the problem or the network. A solver's own `lambda` is no such thing. */
export function conditionsOf({ grid, runs }: Runs): Dimension[] {
  return grid.filter(
    ({ name }) =>
      !isTuning(name) &&
      runs.some((run) => name in run.grid && takesOption(run.result.settings.solver, name)),
  );
}

/** A contestant to which a condition means nothing runs in the race for each of its values. */
export function racesOf({ grid, runs }: Runs): Race[] {
  const all = contestantsOf(runs);
  const varied = conditionsOf({ grid, runs });
  return pointsOf(varied)
    .map((conditions) => ({
      conditions,
      contestants: all.filter((own) =>
        varied.every(({ name }) => (own.grid[name] ?? conditions[name]) === conditions[name]),
      ),
    }))
    .filter(({ contestants }) => contestants.length > 0);
}

/** Writes `dcelm (gamma=0.1)`, without the values that are `known`. */
export function labelOf({ name, grid }: Contestant, known: GridPoint = {}): string {
  const own = Object.entries(grid).filter(([key]) => !(key in known));
  return own.length > 0 ? `${name} (${pointText(Object.fromEntries(own))})` : name;
}

/** The best comes first. Those that neither spend this resource nor reach the goal for nothing are left out. */
export function standingsOf(all: readonly Contestant[], { key }: Resource, criterion: Criterion): Standing[] {
  const contestants = all.filter(({ runs }) =>
    runs.some((run) => spentBy(run, key) > 0 || stepAtGoal(run, criterion)?.[key] === 0),
  );
  const medianOf = ({ runs }: Contestant, value: (run: ComparedRun) => number): number =>
    spreadOf(runs.map(value)).median;
  // Nothing is known of a run beyond where the limit cut it short. One that ended by itself stays where it is.
  const ends = (some: readonly Contestant[]): number[] =>
    some.map((own) => medianOf(own, (run) => spentBy(run, key)));
  const cutShort = contestants.filter(({ runs }) => runs.some(isCutShort));
  const budget = Math.min(Math.max(...ends(contestants)), ...ends(cutShort));
  const atEnd = ({ contestant }: Standing): number =>
    medianOf(contestant, (run) => measureAlong(run, key, MEASURES[criterion.measure].key)(Infinity));
  const order = (a: number, b: number): number => (a === b ? 0 : a - b);
  return contestants
    .map((contestant) => ({
      contestant,
      toGoal: medianOf(contestant, (run) => stepAtGoal(run, criterion)?.[key] ?? Infinity),
      value: medianOf(contestant, (run) =>
        hasDiverged(run) ? Infinity : measureAlong(run, key, MEASURES[criterion.measure].key)(budget),
      ),
      budget,
    }))
    .sort((a, b) => order(a.toGoal, b.toGoal) || order(a.value, b.value) || order(atEnd(a), atEnd(b)));
}

function isCutShort({ result: { status, rounds, settings } }: ComparedRun): boolean {
  return status === 'max-rounds' || (status === 'finished' && rounds === settings.rounds);
}

/** For each race that has a rival in it, the winner by each resource. */
export function winnersOf(comparison: Runs & Criterion): Winner[] {
  return racesOf(comparison).flatMap(({ conditions, contestants }) => {
    const rivals = contestants.filter(({ solver }) => solver !== CENTRALISED);
    return resourcesOf(comparison.runs)
      .filter(({ isRepeatable }) => isRepeatable && rivals.length > 1)
      .flatMap((resource) => {
        const standings = standingsOf(rivals, resource, comparison);
        if (!standings.some(({ toGoal, value }) => toGoal < Infinity || value < Infinity)) return [];
        const [{ contestant, toGoal, budget }] = standings;
        const reachedGoal = toGoal < Infinity;
        const absent = rivals.filter((own) => !standings.some(({ contestant }) => contestant === own));
        const names = [...new Set(absent.map(({ name }) => name))].join(', ');
        const message =
          verdictOf(standings, resource, comparison, conditions) +
          (resource.key === 'simulated' ? withOtherSums(standings, resource, conditions) : '') +
          (names && ` Left out, with none to count: ${names}.`);
        const { solver, grid } = contestant;
        const next = runnerUp(standings);
        const isTie = next && next.toGoal === toGoal && (reachedGoal || next.value === standings[0].value);
        return {
          conditions,
          by: resource.key,
          solver,
          grid,
          reachedGoal,
          spent: reachedGoal ? toGoal : budget,
          tiesWith: isTie ? { solver: next.contestant.solver, grid: next.contestant.grid } : undefined,
          message,
        };
      });
  });
}

/** The rounds are not all that takes time, and the rest may change who is first. */
function withOtherSums(standings: readonly Standing[], { format }: Resource, conditions: GridPoint): string {
  const totals = standings.map(
    ({ contestant, toGoal }) =>
      toGoal + spreadOf(contestant.runs.map(({ result }) => result.simulated?.reduce ?? 0)).median,
  );
  const least = Math.min(...totals);
  if (least === Infinity) return '';
  const first = labelOf(standings[totals.indexOf(least)].contestant, conditions);
  return ` With summaries and stopping tests, ${first} is first, in ${format(least)}.`;
}

/** It is another solver, where there is one. */
function runnerUp([first, ...others]: readonly Standing[]): Standing | undefined {
  return others.find(({ contestant }) => contestant.solver !== first.contestant.solver) ?? others[0];
}

function verdictOf(
  standings: readonly Standing[],
  { format }: Resource,
  criterion: Criterion,
  conditions: GridPoint,
): string {
  const [first] = standings;
  const reached = first.toGoal < Infinity;
  const scoreOf = ({ toGoal, value }: Standing): number => (reached ? toGoal : value);
  const nameOf = ({ contestant }: Standing): string => labelOf(contestant, conditions);
  const scoreText = ({ contestant: { runs }, toGoal, value }: Standing): string => {
    if (!reached) return `at ${rounded(value)}`;
    const arrived = runs.filter((run) => stepAtGoal(run, criterion)).length;
    return `in ${format(toGoal)}${arrived < runs.length ? `, with ${arrived} of ${runs.length} seeds` : ''}`;
  };
  const lead = reached
    ? `${nameOf(first)} reached the goal ${scoreText(first)}.`
    : `${criterion.goal === undefined ? '' : 'None reached the goal. '}After ${format(first.budget)}, ${nameOf(first)} is lowest, ${scoreText(first)}.`;

  const next = runnerUp(standings);
  if (next && scoreOf(next) < Infinity)
    return `${lead} ${scoreOf(next) === scoreOf(first) ? 'It ties with' : 'Next is'} ${nameOf(next)}, ${scoreText(next)}.`;
  if (!reached || !next) return lead;
  return `${lead} No other ${next.contestant.solver === first.contestant.solver ? 'setting' : 'solver'} did.`;
}
