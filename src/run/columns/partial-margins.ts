import { addScaled, joined } from '../../arrays.js';
import type { SharedReadings } from '../../cluster/dfog-worker.js';
import { hostsOf } from '../../cluster/hosting.js';
import type { Hosting } from '../../cluster/placement.js';
import { marginsOf } from '../../data/labelled-rows.js';
import type { Hosts } from '../../hosts/hosts.js';
import type { LoadedColumns } from '../../inputs/columns/feed.js';

/** How the whole network stood at a check. */
export interface NetworkMargins extends Omit<SharedReadings, 'terms'> {
  /** Of the rows since the check before. */
  readonly margins: Float64Array;
  /** Where no host has all the columns of the test rows. */
  readonly testMargins?: Float64Array;
  readonly messages: number;
}

/** Keeps one host's part of each DFOG prediction, and at a check puts the hosts' parts together. Nothing here feeds back into learning. */
export class PartialMargins {
  /** As of the last check. */
  latest?: NetworkMargins;
  readonly #hosts: Hosts;
  readonly #loaded: LoadedColumns;
  readonly #hostOf: Int32Array;
  #margins: Float64Array[] = [];

  constructor(hosts: Hosts, hosting: Hosting, loaded: LoadedColumns) {
    this.#hosts = hosts;
    this.#loaded = loaded;
    this.#hostOf = hostsOf(hosting);
  }

  /** This host's part of the predictions since the last check. */
  get unscored(): Float64Array {
    return joined([new Float64Array(), ...this.#margins]);
  }

  note(margins: Float64Array): void {
    this.#margins.push(margins);
  }

  async combine(display: SharedReadings, messages: number): Promise<NetworkMargins> {
    const { owners, test, hosting } = this.#loaded;
    const { penalties, estimates } = display;
    const own = {
      ...{ penalties, estimates, messages },
      margins: this.unscored,
      testMargins: hosting && test && marginsOf(test, display.weights),
      weights: display.weights.filter((_, input) => this.#hostOf[owners[input]] === this.#hosts.index),
    };
    const all = await this.#hosts.gather(own, 'partial margins');
    const sum = (key: 'margins' | 'testMargins' | 'penalties' | 'estimates'): Float64Array => {
      const total = new Float64Array(own[key]?.length ?? 0);
      for (const host of all) addScaled(total, 1, host[key] as Float64Array);
      return total;
    };
    const taken = new Int32Array(all.length);
    this.#margins = [];
    this.latest = {
      ...{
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
