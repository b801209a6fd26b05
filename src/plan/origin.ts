import type { Source } from '../data/source.js';
import type { OwnDataOptions } from '../options/options.js';
import type { DataOrigin } from '../results/result.js';

const DEFAULT_TEST_FRACTION = 0.2;

export function testFractionOf({ test, testFraction }: OwnDataOptions): number {
  return testFraction ?? (test === undefined ? DEFAULT_TEST_FRACTION : 0);
}

/** The settings that say where a user's data came from, and how it was read. */
export function dataOrigin(
  sources: readonly Source[],
  options: OwnDataOptions,
  target: readonly string[],
  task: string,
): DataOrigin {
  const { test, testFraction, ignore, keep, text, missing, decimal, header, sheet } = options;
  return {
    files: sources.every((source) => typeof source === 'string') ? sources : undefined,
    ...{ target, task, test: typeof test === 'string' ? test : undefined, testFraction },
    ...{ ignore, keep, text, missing, decimal, header, sheet },
  };
}
