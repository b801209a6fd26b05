import { norm } from '../../arrays.js';
import { addToPacked, segmentsLength } from '../../kernels/segments.js';
import type { Shard } from '../../model/shard.js';
import { squaredErrorOf } from '../../objectives/held-squares.js';
import { Moments } from '../../objectives/moments.js';
import type { Site } from '../site.js';
import { type Edit, LEAST_SHARE_LEFT } from '../solver.js';

/** One node's P and Q, packed as a message, and kept in step with its rows. */
export class KeptMoments {
  readonly packed: Float64Array;
  readonly #site: Site;
  readonly #local: number;
  /** Since they were last summed from the rows: how many have left, and the most that P and Q each came to. */
  #removed = 0;
  #longest = [0, 0];

  constructor(site: Site, local: number) {
    const { memory } = site.kernels;
    this.#site = site;
    this.#local = local;
    this.packed = memory.floats(memory.scoped(() => segmentsLength(new Moments(site.features).segments)));
    this.#sumAfresh();
  }

  edit({ added, removed }: Edit): void {
    this.#add(added, 1);
    if (removed.rows.length === 0) return;
    this.#add(removed, -1);
    this.#removed += removed.rows.length;
    const hasLostDigits =
      this.#removed > this.#site.shard(this.#local).rows.length ||
      this.#lengths().some((length, part) => length < LEAST_SHARE_LEFT * this.#longest[part]);
    if (hasLostDigits) this.#sumAfresh();
  }

  #sumAfresh(): void {
    this.packed.fill(0);
    this.#removed = 0;
    this.#longest = [0, 0];
    this.#add(this.#site.shard(this.#local), 1);
  }

  #add(shard: Shard, sign: number): void {
    const { kernels } = this.#site;
    kernels.memory.scoped(() => {
      const moments = squaredErrorOf(shard).moments();
      kernels.combine(moments.stacked, sign, moments.stacked);
      addToPacked(moments.segments, this.packed);
    });
    this.#longest = this.#lengths().map((length, part) => Math.max(length, this.#longest[part]));
  }

  #lengths(): number[] {
    const { size, outputs } = this.#site.features;
    return [norm(this.packed.subarray(0, -size * outputs)), norm(this.packed.subarray(-size * outputs))];
  }
}
