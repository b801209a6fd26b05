import { shared } from '../arrays.js';
import type { BackendSource } from '../kernels/load.js';
import { usableCores } from './cores.js';
import { type CounterState, createCounters } from './counters.js';
import type { Placement } from './placement.js';

/** What the workers of a run have in common. */
export interface Commons {
  readonly backend: BackendSource;
  readonly barrier: CounterState;
  readonly turns: CounterState;
  /** For `reduce` and the relay, which never run at once. */
  readonly pool: Float64Array;
  /** See `Border`. */
  readonly isCut: Int32Array;
}

/** The pool of `earlier` commons is used again if it is long enough. */
export function createCommons(
  backend: BackendSource,
  { starts, hosting }: Placement,
  poolLength: number,
  earlier?: Commons,
): Commons {
  const workers = starts.length - 1;
  // A host's liaison needs a core, just when its workers wait.
  const cores = usableCores() - (hosting ? 1 : 0);
  return {
    backend,
    barrier: createCounters(workers, cores),
    turns: createCounters(workers, cores),
    isCut: shared(Int32Array, 1),
    // Pages that a run never touches cost nothing.
    pool: earlier && earlier.pool.length >= poolLength ? earlier.pool : shared(Float64Array, poolLength),
  };
}
