import { roundUp } from '../arrays.js';
import { bucketed } from '../graph/buckets.js';
import type { Block } from '../kernels/block.js';
import type { Memory } from '../kernels/memory.js';
import type { Barrier } from './barrier.js';
import { type HostChannel, SUM } from './host-channel.js';
import { otherHosts } from './hosting.js';

/**
 * This many numbers fill 128 bytes. Parts and slices begin at multiples of it, so no two workers write one cache line.
 */
const LINE = 16;
const LEAST_NUMBERS = 1 << 20;
const MOST_LARGE_PARTS = 16;

/** Returns the buffer length that holds a total of `largest` numbers, and enough parts to keep the workers busy. */
export function reduceRoom(largest: number, workers: number): number {
  return Math.max(LEAST_NUMBERS, (Math.min(workers, MOST_LARGE_PARTS) + 1) * roundUp(largest, LINE));
}

/**
 * Sums arrays across the workers, or takes their maximum. Parts are numbered, and combined in that order whichever
 * workers hold them, so the total has the same bits on any number of workers. As many as fit are laid side by side;
 * then each worker folds a slice of their columns.
 */
export class Reducer {
  readonly #space: Float64Array;
  readonly #barrier: Barrier;
  readonly #memory: Memory;

  constructor(space: Float64Array, barrier: Barrier, memory: Memory) {
    this.#space = space;
    this.#barrier = barrier;
    this.#memory = memory;
  }

  /**
   * `mine` lists this worker's parts, out of `parts`; `contribute` is given a place in that list.
   * With a `channel` the parts are nodes, and the total goes from host to host, each adding its own.
   */
  reduce(
    total: Block,
    parts: number,
    mine: Int32Array,
    contribute: (index: number, part: Block) => void,
    how: 'sum' | 'max' = 'sum',
    channel?: HostChannel,
  ): Block {
    const space = this.#space;
    const { values } = total;
    const step = roundUp(values.length, LINE);
    const room = Math.floor(space.length / step) - 1;
    if (room < 1) throw new RangeError(`reduce has no room for ${values.length} numbers`);

    const [start, end] = channel?.hosting.starts.subarray(channel.hosting.index) ?? [0, parts];
    const sum = space.subarray(0, values.length);
    const turnOf = new Int32Array(mine.length);
    for (let index = 0; index < mine.length; index++) turnOf[index] = (mine[index] - start) / room;
    const { offsets, items } = bucketed(turnOf, Math.ceil((end - start) / room));
    const host = channel?.hosting.index ?? 0;
    const takeOver = (): void => {
      if (channel && host > 0) sum.set(channel.receive(host - 1, sum.length));
    };
    // A host that faults have left with none of these nodes only passes the total on.
    if (start === end) channel?.together(takeOver);
    for (let first = start, turn = 0; first < end; first += room, turn++) {
      // `total` serves as each part in turn.
      for (const index of items.subarray(offsets[turn], offsets[turn + 1])) {
        values.fill(0);
        this.#memory.scoped(() => contribute(index, total));
        space.set(values, (mine[index] - first + 1) * step);
      }
      if (channel && first === start && host > 0) channel.together(takeOver);
      else this.#barrier.wait();
      this.#foldSlice(values.length, Math.min(room, end - first), first === 0, how);
      this.#barrier.wait();
    }
    channel?.together(() => forwardSum(channel, sum));
    values.set(sum);
    // The next reduce may lay its parts where this total lies.
    this.#barrier.wait();
    return total;
  }

  /** Says whether this worker computes a part that belongs to no node. */
  takes(part: number): boolean {
    return part % this.#barrier.workers === this.#barrier.worker;
  }

  #foldSlice(length: number, count: number, afresh: boolean, how: 'sum' | 'max'): void {
    const space = this.#space;
    const step = roundUp(length, LINE);
    const slice = roundUp(step / this.#barrier.workers, LINE);
    const start = Math.min(length, this.#barrier.worker * slice);
    const end = Math.min(length, start + slice);
    if (afresh) space.fill(how === 'sum' ? 0 : -Infinity, start, end);
    let part = step;
    // Four parts at a time, still added from the left, spare most of the writes.
    for (; how === 'sum' && part + 3 * step <= count * step; part += 4 * step) {
      for (let i = start, at = part + start; i < end; i++, at++)
        space[i] = space[i] + space[at] + space[at + step] + space[at + 2 * step] + space[at + 3 * step];
    }
    for (; part <= count * step; part += step) {
      if (how === 'sum') for (let i = start; i < end; i++) space[i] += space[part + i];
      else for (let i = start; i < end; i++) space[i] = Math.max(space[i], space[part + i]);
    }
  }
}

/** The last host has the total, and sends it to all. */
export function forwardSum(channel: HostChannel, sum: Float64Array): void {
  const { index, starts } = channel.hosting;
  const last = starts.length - 2;
  if (index === last) channel.send(otherHosts(channel.hosting), sum);
  else sum.set(channel.exchange([[index + 1, sum]], [[last, sum.length]], SUM)[0]);
}
