import { addScaled, sequence } from '../arrays.js';
import type { Graph } from '../graph/types.js';
import type { Collective } from '../preprocessing/collective.js';
import { WIDE } from './fixed-point.js';
import { agreeOnKeys, type MaskKeys } from './keys.js';
import { masksOfHosts, masksOfNodes } from './mask-plan.js';
import { MaskedSum } from './masked-sum.js';

/** The masked sums that are needed before there are workers, and so are taken on the main thread. */
export class PlanningSums {
  #keys?: Promise<MaskKeys>;
  #serial = 0;

  /** `graphOf` gives the links that so many nodes on one machine will have. */
  constructor(
    readonly hosts: Collective,
    readonly colluders: number,
    readonly graphOf: (nodes: number) => Graph,
  ) {}

  /** The total of each host's numbers. One machine reads all its files itself, and has nobody to hide them from. */
  async overHosts(own: Float64Array): Promise<Float64Array> {
    const { hosts } = this;
    if (hosts.count === 1) return own;
    this.#keys ??= agreeOnKeys(masksOfHosts(sequence(hosts.count + 1), this.colluders), hosts);
    return this.#add(new Map([[hosts.index, own]]), hosts.count);
  }

  /** The total over the network, given a part for each node that is held here, or one for them all. */
  async overNodes(parts: readonly Float64Array[]): Promise<Float64Array> {
    const { hosts } = this;
    if (hosts.count > 1 || parts.length === 1) {
      const own = new Float64Array(parts[0].length);
      for (const part of parts) addScaled(own, 1, part);
      return this.overHosts(own);
    }
    this.#keys ??= agreeOnKeys(masksOfNodes(this.graphOf(parts.length), this.colluders), hosts);
    return this.#add(new Map(parts.entries()), parts.length);
  }

  async #add(parts: ReadonlyMap<number, Float64Array>, parties: number): Promise<Float64Array> {
    const keys = await (this.#keys as Promise<MaskKeys>);
    const [{ length }] = parts.values();
    const values = new Float64Array(length);
    const sum = new MaskedSum([values], WIDE, parties, this.#serial++);
    const hidden = new Float64Array(sum.length);
    const addOwn = (total: Float64Array = new Float64Array(sum.length)): Float64Array => {
      for (const [party, part] of parts) {
        values.set(part);
        sum.hide(keys.get(party), hidden);
        addScaled(total, 1, hidden);
      }
      return total;
    };
    sum.open((await this.hosts.fold(addOwn, 'masked sum')).slice());
    return values;
  }
}
