// Whether rows are held in memory or read in passes, and what a run in passes keeps of them.

import { everyNth, filtered, joined, sequence } from '../arrays.js';
import type { Job } from '../cluster/job.js';
import type { ReadOptions } from '../data/frame.js';
import { rowsOfNode } from '../data/partition.js';
import type { Source } from '../data/source.js';
import { InputError } from '../errors.js';
import { sourceName } from '../files/byte-stream.js';
import { keepsSparse, trainingReadOptions } from '../inputs/prepare.js';
import { type Extent, extentOf, isPipe, mostCellsIn } from '../inputs/room.js';
import { needsTemperature } from '../model/probabilities.js';
import { parseLoss } from '../objectives/catalogue.js';
import type { Hooks } from '../options/hooks.js';
import type { OwnDataOptions } from '../options/options.js';
import { columnSolver, splitsColumns } from '../solvers/catalogue.js';
import { samplingOf } from '../solvers/shared/calibration.js';
import { sampleStride } from '../solvers/shared/leave-one-out.js';
import { type Circumstances, featuresOf, whyRefused } from './features.js';
import { MemoryLimit, requireRoomForPasses } from './memory.js';
import { partThatChoosesC, shardsOfPart } from './parts.js';
import type { RowPlan } from './run-plan.js';

export interface Holding {
  /** Under `--memory`, a pipe has been read by now, and its rows stand in its place. */
  readonly sources: readonly Source[];
  readonly inPasses: boolean;
}

/** Decides how the rows are read, and refuses those that do not fit in a run that cannot go in passes. */
export async function holdingOf(
  sources: readonly Source[],
  given: OwnDataOptions,
  hooks: Hooks & Circumstances,
): Promise<Holding> {
  const limit = new MemoryLimit(given.memory);
  const all = [...sources, ...(given.test === undefined ? [] : [given.test])];
  const paths = all.filter((source) => typeof source === 'string');
  const most = hooks.passRows ? 0 : limit.mostCells;
  let room = most;
  const surelyFit =
    given.memory === undefined && paths.reduce((sum, path) => sum + mostCellsIn(path), 0) <= room;
  if (surelyFit) return { sources, inPasses: false };

  let tooLarge: string | undefined;
  let array: string | undefined;
  for (const [place, source] of [...all.entries()]) {
    if (typeof source !== 'string') continue;
    // Test rows are read as the model's columns, so their pipe must be left for that.
    if (isPipe(source) && (tooLarge || place === sources.length)) continue;
    const options =
      place < sources.length ? trainingReadOptions(given, hooks.signal) : namesOnly(given, hooks);
    const areDense = !splitsColumns(given.solver) && !keepsSparse(given);
    const measure = (): Promise<Extent> => extentOf(source, options, room, areDense);
    const key = [source, options, room, areDense];
    const { cells, isArray, frame } = await (hooks.cache?.keep(key, measure) ?? measure());
    all[place] = frame ?? source;
    room -= cells;
    if (room < 0) tooLarge ??= source;
    if (isArray) array ??= source;
  }
  const held = { sources: all.slice(0, sources.length) };
  if (!tooLarge) return { ...held, inPasses: false };

  const pipe = all.find((source) => typeof source === 'string' && isPipe(source)) as string | undefined;
  const refusal = pipe
    ? `Passes need files, and ${sourceName(pipe)} can be read only once. Save it to a file${splitsColumns(given.solver) ? '' : ', or use --online with --window'}.`
    : array
      ? `Passes need a table or LIBSVM, and ${array} is an array, which is read whole. Save it as CSV.`
      : whyNoPasses(sources, given, hooks);
  if (refusal)
    throw new InputError(`The rows of ${sourceName(tooLarge)} do not fit in ${limit.name}. ${refusal}`);
  requireRoomForPasses({ cells: most - room, rows: 0 }, given);
  hooks.logger?.debug(`The rows do not fit in ${limit.name}, so they are read in passes.`);
  return { ...held, inPasses: true };
}

/** Counts a test file's cells without judging them, which only the model's columns can do. */
function namesOnly(
  { missing, decimal, header, sheet, memory }: OwnDataOptions,
  { signal }: Hooks,
): ReadOptions {
  return { missing, decimal, header, sheet, memory, signal, onlyNamed: true };
}

function whyNoPasses(
  sources: readonly Source[],
  given: OwnDataOptions,
  known: Circumstances,
): string | undefined {
  if (splitsColumns(given.solver)) {
    const how = columnSolver(given.solver).refuses.online
      ? 'Use --solver dfog with --online, which'
      : `Add --online, with which ${given.solver}`;
    return `${how} learns ${sources.length > 1 ? 'one joined file' : 'the file'} as it is read.`;
  }
  if (parseLoss(given.loss) && given.epsilon === undefined)
    return whyRefused(new Set(['passes', 'otherLoss']));
  return whyRefused(featuresOf(given, { ...known, sources }).add('passes'), given.solver ?? 'tree');
}

/** The rows that `--c auto` and the temperature will need, in order. They are the only training rows that passes keep. */
export function sampledRows(plan: RowPlan, job: Job): Int32Array {
  const rows = joined([new Int32Array(), ...rowsForC(plan, job), ...rowsForTemperature(job)]).sort();
  return filtered(rows, (row, i) => row !== rows[i - 1]);
}

function rowsForTemperature({ architecture, shards, problem }: Job): Int32Array[] {
  if (!needsTemperature(architecture.output)) return [];
  const { stride, firsts } = samplingOf(problem.rows, sequence(problem.graph.nodes));
  return Array.from(firsts, (first, node) => everyNth(rowsOfNode(shards, node), stride, first));
}

function rowsForC({ settings, network }: RowPlan, { shards, problem }: Job): Int32Array[] {
  if (settings.c !== 'auto') return [];
  const { nodes } = partThatChoosesC(settings, network);
  const stride = sampleStride(
    nodes.length === settings.nodes ? problem.rows : shardsOfPart(shards, nodes).rows.length,
  );
  return Array.from(nodes, (node) => everyNth(rowsOfNode(shards, node), stride));
}
