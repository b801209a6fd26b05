import type { Hooks } from '../options/hooks.js';
import { OPTION_GROUPS, type OwnDataOptions } from '../options/options.js';

/** These have no say in how rows are held out, scaled or dealt. Any other option is taken to have one. */
const UNRELATED = new Set([
  ...Object.keys({ ...OPTION_GROUPS.Solver, ...OPTION_GROUPS.Faults, ...OPTION_GROUPS.Links }),
  ...['workers', 'topology', 'degree', 'redraw', 'c', 'steps', 'mu', 'lambda', 'batch', 'chebyshev'],
]);

/** Calls `deal`, unless the run before this one dealt the same rows in the same way. */
export function dealtOnce<T>(options: OwnDataOptions, { cache }: Hooks, deal: () => Promise<T>): Promise<T> {
  // Test rows that are not a file are an experiment's, and the same for every run.
  const key = Object.entries(options)
    .filter(([name, value]) => !UNRELATED.has(name) && (name !== 'test' || typeof value === 'string'))
    .filter(([, value]) => value !== undefined)
    .sort();
  return cache?.keepLatest([options.solver === 'sgd', options.memory, key], deal) ?? deal();
}
