import { shared } from '../arrays.js';

/** Int32 cells in 128 bytes: a cache line, or the pair of them that many processors fetch together. */
const LINE = 32;
const CELLS_PER_WORKER = 2 * LINE;
/**
 * About a scheduler tick. Two workers woken onto one core are moved apart only if both stay runnable that
 * long; with a shorter spin they can go on taking turns there.
 */
const SPIN_MILLISECONDS = 5;
const LOOKS_PER_CLOCK_READ = 64;
/** After a spin in vain, up to this many waits go straight to sleep. */
const LONGEST_REST = 2048;

export interface BarrierState {
  readonly cells: Int32Array;
  readonly workers: number;
  readonly maySpin: boolean;
}

export function createBarrier(workers: number, cores: number): BarrierState {
  // A spinning thread would keep the one that it waits for off the core.
  const maySpin = workers <= cores;
  return { cells: shared(Int32Array, workers * CELLS_PER_WORKER), workers, maySpin };
}

/**
 * A dissemination barrier. In stage s a worker counts its own cell up, then waits for the worker 2ˢ places
 * before it to do the same; after log₂ W stages it has heard, at some remove, from all. A worker writes
 * only its own lines, so nothing is contended however many there are.
 */
export class Barrier {
  readonly #cells: Int32Array;
  readonly #maySpin: boolean;
  #count = 0;
  #rest = 0;
  #nextRest = 0;
  readonly workers: number;

  constructor(
    state: BarrierState,
    readonly worker: number,
  ) {
    this.#cells = state.cells;
    this.#maySpin = state.maySpin;
    this.workers = state.workers;
  }

  wait(): void {
    const { worker, workers } = this;
    for (let reach = 1; reach < workers; reach *= 2) {
      this.#count = (this.#count + 1) | 0;
      Atomics.store(this.#cells, countCell(worker), this.#count);
      // Notifying takes a process-wide lock, so it is kept for a listener that really sleeps.
      if (Atomics.load(this.#cells, asleepCell((worker + reach) % workers)) === 1) {
        Atomics.notify(this.#cells, countCell(worker));
      }
      this.#awaitCount(countCell((worker + workers - reach) % workers));
    }
  }

  #awaitCount(cell: number): void {
    const cells = this.#cells;
    if (this.#reached(Atomics.load(cells, cell)) || (this.#maySpin && this.#spin(cell))) return;
    // Set before the last look at the count: either that look succeeds, or the other side sees this.
    Atomics.store(cells, asleepCell(this.worker), 1);
    for (let seen = Atomics.load(cells, cell); !this.#reached(seen); seen = Atomics.load(cells, cell)) {
      Atomics.wait(cells, cell, seen);
    }
    Atomics.store(cells, asleepCell(this.worker), 0);
  }

  /** Backs off while spins fail, as they do when another program has taken a worker's core. */
  #spin(cell: number): boolean {
    if (this.#rest > 0) {
      this.#rest--;
      return false;
    }
    let deadline = 0;
    for (let now = 0; now <= deadline; ) {
      for (let look = 0; look < LOOKS_PER_CLOCK_READ; look++) {
        if (!this.#reached(Atomics.load(this.#cells, cell))) continue;
        this.#nextRest = 0;
        return true;
      }
      now = performance.now();
      deadline ||= now + SPIN_MILLISECONDS;
    }
    this.#rest = this.#nextRest;
    this.#nextRest = Math.min(LONGEST_REST, 8 * this.#rest + 4);
    return false;
  }

  /** By difference, since counts wrap around. */
  #reached(count: number): boolean {
    return ((count - this.#count) | 0) >= 0;
  }
}

function countCell(worker: number): number {
  return worker * CELLS_PER_WORKER;
}

function asleepCell(worker: number): number {
  return worker * CELLS_PER_WORKER + LINE;
}
