import { usableCores } from '../../cores.js';
import { type Machine, thisMachine } from '../../machine.js';
import type { Hooks, Progress } from '../../options/hooks.js';
import { counted } from '../../text.js';
import { type ComparedRun, curveOf } from './compared-run.js';
import { type Entry, plannedEntries, type Request } from './entries.js';
import type { Dimension } from './grid.js';
import type { Journal } from './journal.js';
import type { Criterion } from './measures.js';
import { runSideBySide, type Task } from './side-by-side.js';
import { type Winner, winnersOf } from './standings.js';

const FORMAT_VERSION = 1;

/** What compare.json holds: a run for each seed, solver and point of the grid, in that order. */
export interface Comparison extends Criterion {
  readonly formatVersion: number;
  readonly machine: Machine;
  readonly grid: readonly Dimension[];
  /** The number of runs that it has when it is whole. Until then, it has no winners. */
  readonly plannedRuns: number;
  readonly winners: readonly Winner[];
  readonly runs: readonly ComparedRun[];
}

export interface ComparisonHooks extends Omit<Hooks, 'onProgress'> {
  readonly journal?: Journal;
  onProgress?(ended: number, planned: number, solver: string, progress: Progress): void;
}

/** Has a place for each run, which is filled when it ends. So those that ended can be kept, whatever stops the rest. */
export type Places = (ComparedRun | undefined)[];

/** A signal ends the comparison early, with some places empty. */
export async function runComparison(
  request: Request,
  checked: readonly Entry[],
  places: Places,
  { journal, onProgress, ...hooks }: ComparisonHooks,
  cores = usableCores(),
): Promise<void> {
  let [ended, recalled] = [0, 0];
  async function* tasks(): AsyncIterable<Task> {
    const entries = await plannedEntries(checked, request, hooks);
    const all = request.seeds.flatMap((seed) => entries.map((entry) => ({ seed, ...entry })));
    places.length = all.length;
    // Whole runs share the cores better than the workers of one run do, since they never wait for each other.
    const share = Math.max(1, Math.floor(cores / all.length));
    // Times can be compared only if every run has as many workers.
    const workers = Math.min(share, ...entries.map((entry) => entry.workers));
    for (const [place, { seed, grid, options }] of all.entries()) {
      const plan = await request.planFor({ ...options, seed });
      const key = (await journal?.keyOf(plan)) ?? '';
      const earlier = journal?.find(key);
      if (earlier) {
        places[place] = { ...earlier, grid };
        [ended, recalled] = [ended + 1, recalled + 1];
        continue;
      }
      yield {
        plan: plan.splits === 'columns' ? { ...plan, isRaced: true } : plan,
        workers: options.workers ?? workers,
        mayStartWarm: request.grid.length > 0,
        onProgress: (progress) => onProgress?.(ended, all.length, options.solver, progress),
        async onEnd(record) {
          const outcome = { result: record.result, curve: curveOf(record) };
          places[place] = { ...outcome, grid };
          await journal?.add(key, outcome);
          ended++;
          hooks.logger?.debug(`${ended} of ${counted(all.length, 'run')} have ended.`);
        },
      };
    }
  }
  await runSideBySide(tasks(), hooks, cores);
  if (recalled > 0)
    hooks.logger?.info(`Took ${counted(recalled, 'run')} from the comparison that was interrupted.`);
  if (journal && journal.size > recalled && !hooks.signal?.aborted)
    hooks.logger?.info(
      `Left out ${counted(journal.size - recalled, 'earlier run')}, whose data, settings or solver differed.`,
    );
}

export function comparisonOf(places: Places, grid: readonly Dimension[], criterion: Criterion): Comparison {
  const runs = places.filter((run) => run !== undefined);
  const winners = runs.length === places.length ? winnersOf({ ...criterion, grid, runs }) : [];
  const head = { formatVersion: FORMAT_VERSION, machine: thisMachine() };
  return { ...head, grid, ...criterion, plannedRuns: places.length, winners, runs };
}
