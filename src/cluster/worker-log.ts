import { PhaseTimer } from './phase-timer.js';
import { RoundLog, type WorkerTimings } from './timings.js';

export class WorkerLog {
  readonly rounds = new RoundLog();
  readonly phases = new PhaseTimer();
  /** When the first round began, by `performance.now`. */
  startedAt?: number;

  /** Rounds are counted from `origin`. */
  constructor(readonly origin = 0) {}

  report(): WorkerTimings {
    const { spans, origin = 0 } = this.phases;
    return { ...this.rounds.report(), ...(spans.length > 0 && { spans, origin }) };
  }
}
