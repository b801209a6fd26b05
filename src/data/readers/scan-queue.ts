import { type Scan, type ScanRules, type ScanSpace, scanLines, scanSpace } from './csv-scan.js';

/** Enough that no thread waits while the results of another are taken in. */
const RUNS_PER_THREAD = 3;
/** Runs differ in length by a line or so. */
const SPARE_ROOM = 1.1;

/** Other threads, which can call `scanLines`. */
export interface Scanners {
  readonly count: number;
  scan(thread: number, space: ScanSpace, length: number, rules: ScanRules): Promise<Scan | undefined>;
}

export interface ScannedRun {
  readonly space: ScanSpace;
  readonly length: number;
  /** It is absent if the scan declined the run. */
  readonly scan?: Scan;
}

/** Threads are slow to free shared memory, so a reading leaves its spaces to the next. */
const spareSpaces = new WeakMap<Scanners, ScanSpace[]>();

/** Scans runs of lines, and yields them in order. A run's space is used again as soon as the next is asked for. */
export async function* scannedRuns(
  runs: AsyncIterable<Buffer>,
  rulesNow: () => ScanRules,
  scanners?: Scanners,
): AsyncGenerator<ScannedRun> {
  // With no other threads nothing is read ahead, so that a live stream's rows are not held back.
  const depth = scanners ? RUNS_PER_THREAD * scanners.count : 1;
  const spaces = (scanners && spareSpaces.get(scanners)?.splice(0)) ?? [];
  const queue: Promise<ScannedRun>[] = [];
  const start = async (run: Buffer, slot: number): Promise<ScannedRun> => {
    const { length } = run;
    const rules = rulesNow();
    if (!(spaces[slot]?.bytes.length >= length))
      spaces[slot] = scanSpace(Math.ceil(SPARE_ROOM * length), rules.actions.length || 1);
    const space = spaces[slot];
    space.bytes.set(run);
    const scan = scanners
      ? await scanners.scan(slot % scanners.count, space, length, rules)
      : scanLines(space, length, rules);
    return { space, length, scan };
  };

  let started = 0;
  let fault: { error: unknown } | undefined;
  try {
    try {
      for await (const run of runs) {
        const scanning = start(run, started++ % depth);
        // A failure is raised in its turn, or not at all if the reading ends first.
        scanning.catch(() => {});
        if (queue.push(scanning) === depth) yield queue.shift() as Promise<ScannedRun>;
      }
    } catch (error) {
      fault = { error };
    }
    // A fault in an earlier line comes first.
    yield* queue;
    if (fault) throw fault.error;
  } finally {
    // A reading that ends early leaves scans under way.
    await Promise.allSettled(queue);
    if (scanners) spareSpaces.set(scanners, spaces);
  }
}
