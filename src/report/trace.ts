import { keptRound, keptRounds, type PhaseSpan, type WorkerTimings } from '../cluster/timings.js';

/**
 * This many rounds, over all workers, make about 15 MB. A longer run is traced at every second kept round, or every
 * third, and so on.
 */
const MOST_ROUNDS = 60_000;

/** Each worker's timeline as Trace Event JSON, which Perfetto opens. */
export function* traceJson(timings: readonly WorkerTimings[]): Iterable<string> {
  const stride = Math.ceil((timings.length * keptRounds(timings[0])) / MOST_ROUNDS);
  yield `[${JSON.stringify({ ph: 'M', name: 'process_name', pid: 0, args: { name: 'coppice' } })}`;
  for (const [tid, worker] of timings.entries()) {
    yield `,\n${JSON.stringify({ ph: 'M', name: 'thread_name', pid: 0, tid, args: { name: `worker ${tid}` } })}`;
    for (const { phase, start, length, round } of spansOf(worker, stride)) {
      // Rounding the ends, not the lengths, keeps neighbouring slices from overlapping.
      const [from, to] = [start, start + length].map((micros) => Math.round(1e3 * micros));
      const args = round === undefined ? undefined : { round };
      yield `,\n${JSON.stringify({ ph: 'X', name: phase, pid: 0, tid, ts: from / 1e3, dur: (to - from) / 1e3, args })}`;
    }
  }
  yield ']\n';
}

function* spansOf(worker: WorkerTimings, stride: number): Iterable<PhaseSpan & { round?: number }> {
  yield* worker.spans ?? [];
  for (let index = 0; !worker.spans && index < keptRounds(worker); index += stride) {
    const times = keptRound(worker, index);
    let { start } = times;
    for (const phase of ['compute', 'mail', 'wait'] as const) {
      yield { phase, start, length: times[phase], round: times.round };
      start += times[phase];
    }
  }
}
