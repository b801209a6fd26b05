import { shardsFromOwners } from '../data/partition.js';
import type { Source } from '../data/source.js';
import { openRows } from '../inputs/chunks.js';
import { trainingReadOptions } from '../inputs/prepare.js';
import type { TrainingData } from '../inputs/training-data.js';
import type { Hooks } from '../options/hooks.js';
import type { OwnDataOptions } from '../options/options.js';
import { rowSolver } from '../solvers/catalogue.js';
import { FIXED_C } from './row-settings.js';
import { planRows } from './rows.js';
import type { RowPlan } from './run-plan.js';

const DEFAULT_CHUNK = 100;
const DEFAULT_ROUNDS_PER_CHUNK = 200;
/** The preprocessing is agreed on the first chunk, and on at least this many rows. */
const LEAST_HEAD_ROWS = 200;

/** `train --online`: the nodes start with no rows, and are dealt each chunk once it has been scored. */
export async function planOnline(source: Source, given: OwnDataOptions, hooks: Hooks): Promise<RowPlan> {
  const startedAt = performance.now();
  const { chunk = DEFAULT_CHUNK, window, c = FIXED_C } = given;
  const stream = await openRows(
    source,
    trainingReadOptions(given, hooks.signal),
    Math.max(chunk, LEAST_HEAD_ROWS),
  );
  try {
    const first = await planRows([stream.head], { ...given, c, testFraction: 0 }, hooks);
    const { solver, nodes, rounds } = first.settings;
    const settings = {
      ...first.settings,
      rounds: given.rounds ?? (rowSolver(solver).endsAt === 'exact' ? rounds : DEFAULT_ROUNDS_PER_CHUNK),
      files: typeof source === 'string' ? [source] : undefined,
      testFraction: undefined,
      partition: undefined,
      online: true,
      chunk,
      window,
    };
    const data = async (): Promise<TrainingData> => ({
      ...(await first.data()),
      shards: shardsFromOwners(new Int32Array(), nodes),
    });
    return { ...first, settings, data, stream, startedAt };
  } catch (error) {
    await stream.close();
    throw error;
  }
}
