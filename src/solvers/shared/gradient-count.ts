import type { Site } from '../site.js';

/** Counts the rows' gradients that a solver takes, for one that always takes all of a node's at once. */
export class GradientCount {
  total = 0;
  readonly #rows: Int32Array;

  constructor(site: Site) {
    this.#rows = site.nodes.map((_, local) => site.shard(local).rows.length);
  }

  add(local: number): void {
    this.total += this.#rows[local];
  }
}
