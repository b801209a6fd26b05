import { performance } from 'node:perf_hooks';
import type { Barrier } from './barrier.js';
import {
  CutOff,
  type ExpectedNumbers,
  exchangeOn,
  type HostPort,
  type OutgoingNumbers,
} from './host-port.js';
import type { Hosting } from './placement.js';

/** The labels of a round's messages, and of a total that passes from host to host. */
const MAIL = 'mail';
export const SUM = 'sum';

/** Lets a worker exchange numbers with the other hosts. */
export class HostChannel {
  readonly #port: HostPort;
  readonly #barrier: Barrier;
  /** All the host's workers share this flag. */
  readonly #isCutOff: Int32Array;
  #waitMilliseconds = 0;

  constructor(
    readonly hosting: Hosting,
    port: HostPort,
    barrier: Barrier,
    isCutOff: Int32Array,
  ) {
    this.#port = port;
    this.#barrier = barrier;
    this.#isCutOff = isCutOff;
  }

  /** Only one of a host's workers may call this at a time. What it receives must have been sent under the same label. */
  exchange(
    outgoing: readonly OutgoingNumbers[],
    expected: readonly ExpectedNumbers[],
    label = MAIL,
  ): Float64Array[] {
    const start = performance.now();
    const received = exchangeOn(this.#port, outgoing, expected, label);
    this.#waitMilliseconds += performance.now() - start;
    if (!received) throw new CutOff();
    return received;
  }

  send(hosts: readonly number[], numbers: Float64Array): void {
    const outgoing = hosts.map((host): OutgoingNumbers => [host, numbers]);
    this.exchange(outgoing, [], SUM);
  }

  receive(host: number, length: number): Float64Array {
    return this.exchange([], [[host, length]], SUM)[0];
  }

  /** Worker 0 does `work`, which may exchange, while the rest wait. If the run is cut off, all throw. */
  together(work: () => void): void {
    try {
      if (this.#barrier.worker === 0) work();
    } catch (error) {
      if (!(error instanceof CutOff)) throw error;
      this.#isCutOff[0] = 1;
    }
    const start = performance.now();
    this.#barrier.wait();
    if (this.#barrier.worker > 0) this.#waitMilliseconds += performance.now() - start;
    if (this.#isCutOff[0]) throw new CutOff();
  }

  /** Returns the microseconds that this worker has waited for other hosts since the last call. */
  takeWait(): number {
    const micros = 1e3 * this.#waitMilliseconds;
    this.#waitMilliseconds = 0;
    return micros;
  }
}
