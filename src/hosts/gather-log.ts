import { processMicros } from '../cluster/timings.js';

/** This many of the first gathers are kept, and as many of the last. */
const KEPT_AT_EACH_END = 1000;

/** How long a host's main thread waited in one gather, by `processMicros`. */
export interface GatherSpan {
  /** It is the same on all hosts, and no other gather has it. */
  readonly id: string;
  readonly label: string;
  readonly start: number;
  readonly length: number;
}

/** Times a host's gathers. None ends on one host before it has begun on all, which shows how their clocks differ. */
export class GatherLog {
  readonly spans: GatherSpan[] = [];

  /** Runs `gather` on the value and an id. The first host's id names the gather. */
  async time<T>(label: string, own: T, gather: (own: [string, T]) => Promise<[string, T][]>): Promise<T[]> {
    const start = processMicros();
    const all = await gather([crypto.randomUUID().slice(-12), own]);
    this.spans.push({ id: all[0][0], label, start, length: processMicros() - start });
    if (this.spans.length > 2 * KEPT_AT_EACH_END) this.spans.splice(KEPT_AT_EACH_END, 1);
    return all.map(([, value]) => value);
  }
}
