// V8 does not count shared memory when it decides to collect, so the rows of one run after another would pile up.

import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';

/** A collection takes longer than a small run, so it waits until arrays have grown by this many bytes. */
const MOST_GROWTH = 48e6;

let leastBytes = Infinity;
let collect: (() => void) | undefined;

/** Frees what earlier runs have left, if it may be much. The first run of a process pays nothing. */
export function freeEarlierRuns(): void {
  const bytes = process.memoryUsage().arrayBuffers;
  leastBytes = Math.min(leastBytes, bytes);
  if (bytes < leastBytes + MOST_GROWTH) return;
  if (!collect) setFlagsFromString('--expose-gc');
  collect ??= runInNewContext('gc') as () => void;
  // Arrays are freed in the background, and the second call waits for that.
  collect();
  collect();
  leastBytes = process.memoryUsage().arrayBuffers;
}
