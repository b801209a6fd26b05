import { bucketed } from '../graph/buckets.js';
import { beat } from '../heartbeat.js';
import type { Block } from '../kernels/block.js';
import type { Kernels } from '../kernels/kernels.js';
import { SparseRows } from '../kernels/sparse.js';
import type { Barrier } from './barrier.js';
import type { HostChannel } from './host-channel.js';
import type { Placement } from './placement.js';
import { forwardSum } from './reduce.js';

/** How this host's nodes are taken in turns, `room` consecutive nodes to a turn. */
interface Turns {
  readonly room: number;
  /** Worker w's nodes in turn t are `locals[offsets[tW + w] … offsets[tW + w + 1])`, by their places on that worker. */
  readonly offsets: Int32Array;
  readonly locals: Int32Array;
  /** Each node's row in its turn. Row 0 is the total so far. */
  readonly rowOf: Int32Array;
}

/**
 * The mean of a row from each node, which every check needs. It has the bits of a `Reducer`'s sum, but does no work
 * node by node: in each turn the workers pick out their rows in one kernel call, and worker 0 adds them in another.
 */
export class RowMean {
  #turns?: Turns;

  constructor(
    readonly kernels: Kernels,
    readonly space: Float64Array,
    readonly barrier: Barrier,
    readonly placement: Placement,
    readonly channel?: HostChannel,
  ) {}

  /** `rows` has one for each local node, as long as the whole of `total`. */
  find(total: Block, rows: Block): Block {
    const { kernels, space, barrier, channel } = this;
    const width = total.rows * total.rowStep;
    const room = Math.min(Math.floor(space.length / width) - 1, this.placement.order.length);
    if (this.#turns?.room !== room) this.#turns = planTurns(this.placement, room);
    const turns = this.#turns;
    const sum = space.subarray(0, width);
    const host = channel?.hosting.index ?? 0;
    if (host > 0) channel?.together(() => sum.set(channel.receive(host - 1, width)));
    else if (barrier.worker === 0) sum.fill(0);
    kernels.memory.scoped(() => this.#addTurns(turns, total.reshaped(1, width, width), rows));
    channel?.together(() => forwardSum(channel, sum));
    total.values.set(sum);
    // The next sum may lay its parts where this total lies.
    barrier.wait();
    return total;
  }

  #addTurns({ room, offsets, locals, rowOf }: Turns, total: Block, rows: Block): void {
    const { kernels, space, barrier } = this;
    const { worker, workers } = barrier;
    const width = total.columns;
    const picked = kernels.memory.block(room + 1, width);
    const [picking, adding] = [room, 1].map((count) => new SparseRows(kernels.memory, count, room + 1));
    for (let row = 0; row <= room; row++) picking.offsets[row] = row;
    picking.weights.fill(1 / this.placement.order.length);
    adding.weights.fill(1);
    adding.rows = 1;
    const { values } = picked;
    for (let turn = 0; turn + 1 < offsets.length; turn += workers) {
      beat();
      const [first, end] = [offsets[turn], offsets[turn + workers]];
      const own = locals.subarray(offsets[turn + worker], offsets[turn + worker + 1]);
      const ownEnd = (1 + own.length) * width;
      picking.sources.set(own);
      picking.rows = own.length;
      kernels.mix(picked.window(1, 0), picking, rows);
      if (worker > 0) space.set(values.subarray(width, ownEnd), (1 + offsets[turn + worker] - first) * width);
      barrier.wait();
      if (worker === 0) {
        values.set(space.subarray(0, width));
        values.set(space.subarray(ownEnd, (1 + end - first) * width), ownEnd);
        adding.sources.set(rowOf.subarray(first, end), 1);
        adding.offsets[1] = 1 + end - first;
        space.set(kernels.mix(total, adding, picked).values);
      }
      barrier.wait();
    }
  }
}

function planTurns({ order, starts, workerOf, hosting }: Placement, room: number): Turns {
  const workers = starts.length - 1;
  const nodes = starts[workers];
  const firstNode = hosting?.starts[hosting.index] ?? 0;
  const keys = new Int32Array(nodes);
  for (let rank = 0; rank < nodes; rank++)
    keys[rank] = Math.floor((order[rank] - firstNode) / room) * workers + workerOf[order[rank]];
  const { offsets, items: locals } = bucketed(keys, Math.ceil(nodes / room) * workers);
  const rowOf = new Int32Array(nodes);
  for (let place = 0; place < nodes; place++) {
    const rank = locals[place];
    rowOf[order[rank] - firstNode] = 1 + (place % room);
    locals[place] = rank - starts[keys[rank] % workers];
  }
  return { room, offsets, locals, rowOf };
}
