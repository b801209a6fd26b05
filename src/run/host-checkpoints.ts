import { detachedCopy } from '../arrays.js';
import type { Hosts } from '../hosts/hosts.js';
import type { CheckpointProgress, SavedSnapshot } from '../inputs/checkpoint.js';

/** The hosts ask each other whether a checkpoint is due no more often than this, once they know their pace. */
const LEAST_GAP_MILLISECONDS = 250;
/** A few quick rounds say little of the pace, so the rounds between two meetings grow by no more than this factor. */
const MOST_GROWTH = 4;

/**
 * Keeps a host's checkpoints in step with the others'. All save at the same rounds, and each keeps the snapshot before
 * its last. None writes one until all have written the one before, so whenever they are killed they have one in common.
 */
export class HostCheckpoints {
  readonly #hosts: Hosts;
  #last: SavedSnapshot;
  /** The last meeting, and the rounds from it to the next. */
  #meeting?: { readonly round: number; readonly time: number; readonly gap: number };

  constructor(hosts: Hosts, resumed?: SavedSnapshot) {
    this.#hosts = hosts;
    this.#last = { snapshotId: resumed?.snapshotId, snapshot: resumed?.snapshot };
  }

  /** Forgets the next meeting, which hosts that have just come together may not share. */
  restart(): void {
    this.#meeting = undefined;
  }

  /** The round at which the hosts next compare their clocks. */
  nextMeeting(round: number): number {
    this.#meeting ??= { round, time: performance.now(), gap: 1 };
    return this.#meeting.round + this.#meeting.gap;
  }

  /** Whether any host's time has come, if this is a round at which they meet. */
  async isDue(round: number, dueAt: number): Promise<boolean> {
    const last = this.#meeting;
    if (!last || round < last.round + last.gap) return false;
    const time = performance.now();
    const left = Math.max(dueAt - time, LEAST_GAP_MILLISECONDS);
    const gap = (round - last.round) * Math.min(MOST_GROWTH, left / (time - last.time));
    const all = await this.#hosts.gather({ isDue: time > dueAt, gap: Math.ceil(gap) }, 'checkpoint due');
    this.#meeting = { round, time, gap: Math.min(...all.map((own) => own.gap)) };
    return all.some(({ isDue }) => isDue);
  }

  /** Names the snapshot as the others do, and returns it with the one before. */
  async keep(
    snapshot: SavedSnapshot['snapshot'],
  ): Promise<Pick<CheckpointProgress, keyof SavedSnapshot | 'previous'>> {
    const [snapshotId] = await this.#hosts.gather(crypto.randomUUID(), 'checkpoint id');
    const previous = this.#last;
    // The engine uses its buffers again.
    this.#last = { snapshotId, snapshot: detachedCopy(snapshot) };
    return { ...this.#last, previous };
  }
}
