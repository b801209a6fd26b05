import type { Block } from '../kernels/block.js';
import type { Contribution, Sums, TreeSums } from '../solvers/site.js';
import type { TreeClock } from './clocks.js';
import type { HostChannel } from './host-channel.js';
import type { Reducer } from './reduce.js';
import type { RowMean } from './row-mean.js';
import type { TimedTraffic } from './traffic.js';

/** A worker's part in the network's sums, and the count of their traffic. */
export class NetworkSums implements Sums {
  /** Counts for the whole network, with a trip up and down a spanning tree for each sum. */
  readonly traffic: TimedTraffic = { messages: 0, bytes: 0 };
  readonly #reducer: Reducer;
  readonly #rowMean: RowMean;
  readonly #nodes: Int32Array;
  readonly #count: number;
  readonly #channel?: HostChannel;
  readonly #clock?: TreeClock;

  /** `nodes` are this worker's, out of `count`. */
  constructor(
    reducer: Reducer,
    rowMean: RowMean,
    nodes: Int32Array,
    count: number,
    readonly tree: TreeSums,
    channel?: HostChannel,
    clock?: TreeClock,
  ) {
    this.#reducer = reducer;
    this.#rowMean = rowMean;
    this.#nodes = nodes;
    this.#count = count;
    this.#channel = channel;
    this.#clock = clock;
  }

  add(total: Block, contribute: Contribution): Block {
    return this.#reduce(this.#counted(total), contribute, 'sum');
  }

  mean(total: Block, rows: Block): Block {
    return this.#rowMean.find(this.#counted(total), rows);
  }

  largest(total: Block, contribute: Contribution): Block {
    return this.#reduce(this.#counted(total), contribute, 'max');
  }

  agree(block: Block): Block {
    if (!this.#channel) return block;
    const own = block.values.slice();
    return this.#reduce(block, (local, part) => this.#nodes[local] === 0 && part.values.set(own), 'sum');
  }

  /** Counts one node's numbers as sent down a spanning tree to all. */
  broadcast(block: Block): Block {
    return this.#counted(block, 1);
  }

  #counted(total: Block, directions = 2): Block {
    const messages = directions * (this.#count - 1);
    this.traffic.messages += messages;
    const bytes = 8 * total.rows * total.columns;
    this.traffic.bytes += messages * bytes;
    const seconds = directions === 2 ? this.#clock?.trip(bytes) : this.#clock?.pass('down', bytes);
    if (seconds !== undefined) this.traffic.simulated = (this.traffic.simulated ?? 0) + seconds;
    return total;
  }

  #reduce(total: Block, contribute: Contribution, how: 'sum' | 'max'): Block {
    return this.#reducer.reduce(total, this.#count, this.#nodes, contribute, how, this.#channel);
  }
}
