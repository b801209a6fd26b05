import { shared } from '../arrays.js';
import { usableCores } from '../cores.js';
import type { BackendSource } from '../kernels/load.js';
import { type CounterState, createCounters } from './counters.js';
import type { Placement } from './placement.js';

export interface SharedBuffers {
  readonly backend: BackendSource;
  readonly barrier: CounterState;
  readonly turns: CounterState;
  /** Sums in node order and sums along a tree share this space, since they never run at once. */
  readonly pool: Float64Array;
  /** Set when the run is cut off from the other hosts. */
  readonly isCutOff: Int32Array;
}

export function createSharedBuffers(
  backend: BackendSource,
  { starts, hosting }: Placement,
  pool: Float64Array,
): SharedBuffers {
  const workers = starts.length - 1;
  // A host's connection needs a core, just when its workers wait.
  const cores = usableCores() - (hosting ? 1 : 0);
  const isCutOff = shared(Int32Array, 1);
  return {
    backend,
    barrier: createCounters(workers, cores, hosting && isCutOff),
    turns: createCounters(workers, cores, hosting && isCutOff),
    isCutOff,
    pool,
  };
}
