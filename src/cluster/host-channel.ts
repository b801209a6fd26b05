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
    const received = exchangeOn(this.#port, outgoing, expected, label);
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
    this.#barrier.wait();
    if (this.#isCutOff[0]) throw new CutOff();
  }
}
