import type { Source } from '../data/source.js';
import { isSource } from '../data/source.js';
import { InputError } from '../errors.js';
import type { Hooks } from '../options/hooks.js';
import { withoutHooks } from '../options/hooks.js';
import { parseOptions } from '../options/kinds.js';
import type { OwnDataOptions } from '../options/options.js';
import { ownDataOptions } from '../options/options.js';
import { splitsColumns } from '../solvers/catalogue.js';
import { planColumns } from './columns.js';
import { checkOptions } from './features.js';
import { planOnline } from './online.js';
import { planRows } from './rows.js';
import type { RunPlan } from './run-plan.js';

/** All that can be refused before a row is read. */
export async function checkTraining(
  data: Source | readonly Source[],
  options: Hooks,
  isLive = false,
): Promise<{ sources: Source[]; given: OwnDataOptions }> {
  const given = parseOptions(ownDataOptions, withoutHooks(options));
  const sources = [data].flat();
  if (sources.length === 0 || !sources.every(isSource))
    throw new InputError(
      'The data must be a path, { x, y } or a frame, or an array with one of those for each node.',
    );
  if (given.test !== undefined && given.testFraction)
    throw new InputError('Give --test or --test-fraction, not both.');
  options.signal?.throwIfAborted();
  await checkOptions(given, { ...options, sources, isLive });
  return { sources, given };
}

/** Plans a run on a user's own data. */
export async function planTraining(data: Source | readonly Source[], options: Hooks): Promise<RunPlan> {
  const { sources, given } = await checkTraining(data, options);
  if (splitsColumns(given.solver)) return planColumns(sources, given, options);
  if (given.online) return planOnline(sources[0], given, options);
  if (given.chunk || given.window)
    throw new InputError('--chunk and --window are for --online. Add it, or leave them out.');
  return planRows(sources, given, options);
}
