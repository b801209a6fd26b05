import { shared } from '../arrays.js';
import { CutOff } from './host-port.js';

/** Int32 cells in 128 bytes: a cache line, or the pair of them that many processors fetch together. */
const LINE = 32;
const CELLS_PER_WORKER = 2 * LINE;
/**
 * A spin lasts about a scheduler tick. Two workers woken onto one core are moved apart only if both stay runnable that
 * long; with a shorter spin they can go on taking turns there.
 */
const SPIN_MILLISECONDS = 5;
const POLLS_PER_CLOCK_READ = 64;
/** After a spin in vain, up to this many waits go straight to sleep. */
const LONGEST_BACKOFF = 2048;
/** A host's sleeping worker looks this often at whether the run is cut off. */
const CUT_OFF_MILLISECONDS = 100;

export interface CounterState {
  readonly cells: Int32Array;
  readonly workers: number;
  readonly maySpin: boolean;
  /** On a host: set once the run is cut off from the others, when a worker that is waited for may never come. */
  readonly isCutOff?: Int32Array;
}

export function createCounters(workers: number, cores: number, isCutOff?: Int32Array): CounterState {
  // With too few cores, a spinning thread would keep the one that it waits for from running.
  return {
    cells: shared(Int32Array, workers * CELLS_PER_WORKER),
    workers,
    maySpin: workers <= cores,
    isCutOff,
  };
}

export function isAsleep({ cells }: CounterState, worker: number): boolean {
  return Atomics.load(cells, asleepCell(worker)) === 1;
}

/** A rising count for each worker, which others can wait on. A worker writes only its own cache lines. */
export class Counters {
  readonly workers: number;
  readonly #cells: Int32Array;
  readonly #maySpin: boolean;
  readonly #isCutOff?: Int32Array;
  #backoff = 0;
  #nextBackoff = 0;

  constructor(
    state: CounterState,
    readonly worker: number,
  ) {
    this.workers = state.workers;
    this.#cells = state.cells;
    this.#maySpin = state.maySpin;
    this.#isCutOff = state.isCutOff;
  }

  /** Raises this worker's count, for which `listener` may be waiting. */
  raise(count: number, listener: number): void {
    Atomics.store(this.#cells, countCell(this.worker), count);
    // Notifying takes a process-wide lock, so it is kept for a listener that really sleeps.
    if (Atomics.load(this.#cells, asleepCell(listener)) === 1)
      Atomics.notify(this.#cells, countCell(this.worker));
  }

  /** Returns once `worker` has raised its count to `count` or beyond. */
  waitFor(worker: number, count: number): void {
    const cells = this.#cells;
    const cell = countCell(worker);
    if (reached(Atomics.load(cells, cell), count) || (this.#maySpin && this.#spin(cell, count))) return;
    // Set before the last look at the count: either that look succeeds, or the other side sees this.
    Atomics.store(cells, asleepCell(this.worker), 1);
    for (let seen = Atomics.load(cells, cell); !reached(seen, count); seen = Atomics.load(cells, cell)) {
      const woken = Atomics.wait(cells, cell, seen, this.#isCutOff ? CUT_OFF_MILLISECONDS : Infinity);
      if (woken === 'timed-out' && this.#isCutOff?.[0]) throw new CutOff();
    }
    Atomics.store(cells, asleepCell(this.worker), 0);
  }

  /** Backs off while spins fail, as they do when another program has taken a worker's core. */
  #spin(cell: number, count: number): boolean {
    if (this.#backoff > 0) {
      this.#backoff--;
      return false;
    }
    let deadline = 0;
    for (let now = 0; now <= deadline; ) {
      for (let look = 0; look < POLLS_PER_CLOCK_READ; look++) {
        if (!reached(Atomics.load(this.#cells, cell), count)) continue;
        this.#nextBackoff >>= 1;
        return true;
      }
      now = performance.now();
      deadline ||= now + SPIN_MILLISECONDS;
    }
    this.#backoff = this.#nextBackoff;
    this.#nextBackoff = Math.min(LONGEST_BACKOFF, 8 * this.#backoff + 4);
    return false;
  }
}

/** Compares by the difference, since counts wrap around. */
function reached(seen: number, count: number): boolean {
  return ((seen - count) | 0) >= 0;
}

function countCell(worker: number): number {
  return worker * CELLS_PER_WORKER;
}

function asleepCell(worker: number): number {
  return worker * CELLS_PER_WORKER + LINE;
}
