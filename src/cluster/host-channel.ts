import type { Barrier } from './barrier.js';
import { type Awaiting, CutOff, type HostPort, type Sending, swapOn } from './host-port.js';
import type { Hosting } from './placement.js';

/** A worker's way to the other hosts. */
export class HostChannel {
  readonly #line: HostPort;
  readonly #barrier: Barrier;
  /** Shared by the host's workers. */
  readonly #isCut: Int32Array;

  constructor(
    readonly hosting: Hosting,
    line: HostPort,
    barrier: Barrier,
    isCut: Int32Array,
  ) {
    this.#line = line;
    this.#barrier = barrier;
    this.#isCut = isCut;
  }

  /** For one worker at a time. */
  swap(sending: readonly Sending[], awaiting: readonly Awaiting[]): Float64Array[] {
    const received = swapOn(this.#line, sending, awaiting);
    if (!received) throw new CutOff();
    return received;
  }

  /** Worker 0 does `work`, which may swap, while the rest wait. If the run is cut off, all throw. */
  together(work: () => void): void {
    try {
      if (this.#barrier.worker === 0) work();
    } catch (error) {
      if (!(error instanceof CutOff)) throw error;
      this.#isCut[0] = 1;
    }
    this.#barrier.wait();
    if (this.#isCut[0]) throw new CutOff();
  }
}
