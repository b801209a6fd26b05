import { Kernels } from '../kernels/kernels.js';
import type { BackendSource } from '../kernels/load.js';
import { Timeline } from './timeline.js';
import { RoundLog, type WorkerTimings } from './timings.js';

/** A worker's record of its time. */
export class Logbook {
  readonly rounds = new RoundLog();
  readonly timeline = new Timeline();
  /** When the first round began, by `performance.now`. */
  origin?: number;

  report(): WorkerTimings {
    const { spans } = this.timeline;
    return { ...this.rounds.report(), spans: spans.length > 0 ? spans : undefined };
  }
}

/** What a worker keeps from one job to the next. */
export class Desk {
  readonly kernels: Kernels;
  logbook = new Logbook();

  constructor(backend: BackendSource) {
    this.kernels = new Kernels(backend);
  }
}
