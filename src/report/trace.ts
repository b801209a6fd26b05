import { keptRound, keptRounds, type PhaseSpan, type WorkerTimings } from '../cluster/timings.js';
import type { GatherSpan } from '../hosts/gather-log.js';

/**
 * This many rounds, over all workers, make about 15 MB. A longer run is traced at every second kept round, or every
 * third, and so on.
 */
const MOST_ROUNDS = 60_000;
const PEER_WAIT = 'wait for hosts';

/** An `M` event names a process or a thread. An `X` is a slice of a thread's time, in microseconds. */
export interface TraceEvent {
  readonly ph: 'M' | 'X';
  readonly name: string;
  readonly pid: number;
  readonly tid?: number;
  readonly ts?: number;
  readonly dur?: number;
  readonly args?: {
    readonly name?: string;
    readonly round?: number;
    readonly gather?: string;
    readonly label?: string;
  };
}

interface TracedHost {
  readonly index: number;
  readonly gathers: readonly GatherSpan[];
}

/** Trace Event JSON, which Perfetto opens. */
export function* traceJson(events: Iterable<TraceEvent>): Iterable<string> {
  let separator = '[';
  for (const event of events) {
    yield separator + JSON.stringify(event);
    separator = ',\n';
  }
  yield ']\n';
}

/** Each worker's timeline. A host is a process of its own, whose time counts from its first gather. */
export function* traceEvents(timings: readonly WorkerTimings[], host?: TracedHost): Iterable<TraceEvent> {
  const stride = Math.ceil((timings.length * keptRounds(timings[0])) / MOST_ROUNDS);
  const pid = host?.index ?? 0;
  const zero = host?.gathers[0]?.start;
  const thread = (tid: number, name: string): TraceEvent => ({
    ph: 'M',
    name: 'thread_name',
    pid,
    tid,
    args: { name },
  });
  yield { ph: 'M', name: 'process_name', pid, args: { name: host ? `coppice host ${pid}` : 'coppice' } };
  for (const [tid, worker] of timings.entries()) {
    yield thread(tid, `worker ${tid}`);
    const origin = zero === undefined ? 0 : worker.origin - zero;
    for (const { phase, start, length, round } of spansOf(worker, stride)) {
      const name = phase === 'peerWait' ? PEER_WAIT : phase;
      const args = round === undefined ? undefined : { round };
      yield { ph: 'X', name, pid, tid, ...sliceAt(origin + start, length), args };
    }
  }
  if (!host || zero === undefined) return;
  const tid = timings.length;
  yield thread(tid, 'coordinator');
  for (const { id, label, start, length } of host.gathers)
    yield {
      ph: 'X',
      name: PEER_WAIT,
      pid,
      tid,
      ...sliceAt(start - zero, length),
      args: { gather: id, label },
    };
}

/** Rounding the ends, not the lengths, keeps neighbouring slices from overlapping. */
export function sliceAt(start: number, length: number): { ts: number; dur: number } {
  const [from, to] = [start, start + length].map((micros) => Math.round(1e3 * micros));
  return { ts: from / 1e3, dur: (to - from) / 1e3 };
}

function* spansOf(worker: WorkerTimings, stride: number): Iterable<PhaseSpan & { round?: number }> {
  yield* worker.spans ?? [];
  for (let index = 0; !worker.spans && index < keptRounds(worker); index += stride) {
    const times = keptRound(worker, index);
    const lengths = { ...times, wait: times.wait - times.peerWait };
    let { start } = times;
    // A round begins with the other hosts' mail.
    for (const phase of ['peerWait', 'compute', 'mail', 'wait'] as const) {
      if (phase === 'peerWait' && times.peerWait === 0) continue;
      yield { phase, start, length: lengths[phase], round: times.round };
      start += lengths[phase];
    }
  }
}
