import { addScaled, joined } from '../../arrays.js';
import type { Display } from '../../cluster/agent-station.js';
import { type Hosting, hostsOf } from '../../cluster/hosting.js';
import { marginsOf } from '../../data/labelled-rows.js';
import type { Hosts } from '../../hosts/hosts.js';
import type { Stock } from '../columns/feed.js';

/** How the whole network stood at a check. */
export interface Statement extends Display {
  /** Of the rows since the check before. */
  readonly margins: Float64Array;
  /** Where no host has all the columns of the test rows. */
  readonly testMargins?: Float64Array;
  readonly messages: number;
}

/** Keeps one host's part of each DFOG prediction, and at a check puts the hosts' parts together. Nothing here feeds back into learning. */
export class Ledger {
  /** As of the last check. */
  latest?: Statement;
  readonly #hosts: Hosts;
  readonly #stock: Stock;
  readonly #hostOf: Int32Array;
  #margins: Float64Array[] = [];

  constructor(hosts: Hosts, hosting: Hosting, stock: Stock) {
    this.#hosts = hosts;
    this.#stock = stock;
    this.#hostOf = hostsOf(hosting);
  }

  note(margins: Float64Array): void {
    this.#margins.push(margins);
  }

  async settle(display: Display, messages: number): Promise<Statement> {
    const { owners, test, hosting } = this.#stock;
    const { penalties, estimates } = display;
    const own = {
      ...{ penalties, estimates, messages },
      margins: joined([new Float64Array(), ...this.#margins]),
      testMargins: hosting && test && marginsOf(test, display.weights),
      weights: display.weights.filter((_, input) => this.#hostOf[owners[input]] === this.#hosts.index),
    };
    const all = await this.#hosts.gather(own);
    const sum = (key: 'margins' | 'testMargins' | 'penalties' | 'estimates'): Float64Array => {
      const total = new Float64Array(own[key]?.length ?? 0);
      for (const host of all) addScaled(total, 1, host[key] as Float64Array);
      return total;
    };
    const taken = new Int32Array(all.length);
    this.#margins = [];
    this.latest = {
      ...{
        terms: display.terms,
        penalties: sum('penalties'),
        estimates: sum('estimates'),
        margins: sum('margins'),
      },
      testMargins: own.testMargins && sum('testMargins'),
      weights: Float64Array.from(
        owners,
        (agent) => all[this.#hostOf[agent]].weights[taken[this.#hostOf[agent]]++],
      ),
      messages: all.reduce((total, host) => total + host.messages, 0),
    };
    return this.latest;
  }
}
