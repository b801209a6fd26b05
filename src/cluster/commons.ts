import { shared } from '../arrays.js';
import type { BackendSource } from '../kernels/load.js';
import { usableCores } from './cores.js';
import { type CounterState, createCounters } from './counters.js';

/** What the workers of a run have in common. */
export interface Commons {
  readonly backend: BackendSource;
  readonly barrier: CounterState;
  readonly turns: CounterState;
  /** For `reduce` and the relay, which never run at once. */
  readonly pool: Float64Array;
}

/** The pool of `earlier` commons is used again if it is long enough. */
export function createCommons(
  backend: BackendSource,
  workers: number,
  poolLength: number,
  earlier?: Commons,
): Commons {
  const cores = usableCores();
  return {
    backend,
    barrier: createCounters(workers, cores),
    turns: createCounters(workers, cores),
    // Pages that a run never touches cost nothing.
    pool: earlier && earlier.pool.length >= poolLength ? earlier.pool : shared(Float64Array, poolLength),
  };
}
