import type { Remote } from 'comlink';
import type { Placement } from './placement.js';
import type { SharedBuffers } from './shared-buffers.js';
import type { WorkerService } from './worker-service.js';

/** The job that a call is about, from which a worker that fails or stalls can be named. */
export interface CallScope {
  readonly placement: Placement;
  readonly buffers: SharedBuffers;
}

export interface Workers {
  readonly count: number;
  /** Makes the same call on every worker at once. */
  all<T>(
    call: (service: Remote<WorkerService>, worker: number) => Promise<T>,
    scope?: CallScope,
  ): Promise<T[]>;
  /** Returns shared space for at least `length` numbers. Jobs reuse it, since a worker is slow to let go of memory. */
  pool(length: number): Float64Array;
  /** Rejects every call, now and later, with the first error given. */
  fail(error: unknown): void;
  /** Ends the workers wherever they are, a barrier included. */
  close(): Promise<void>;
}
