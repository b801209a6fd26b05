import { setTimeout } from 'node:timers/promises';
import { InputError } from '../errors.js';
import { quoted } from '../text.js';
import type { Departure } from './departure.js';
import { claimEntry, type Entry, readEntry, writeEntry } from './entries.js';
import type { Seat } from './seat.js';
import type { Streams } from './streams.js';

/** Every host reads every entry at each tick, so more hosts tick more slowly. */
const LEAST_TICK_SECONDS = 0.2;
const TICK_SECONDS_PER_HOST = 0.02;
/** Mail that a host sent before it left gets this long to arrive. */
const TICKS_OF_GRACE = 2;
const JOIN_ATTEMPTS = 8;
const JOIN_PAUSE_MILLISECONDS = 20;

export interface RollWatcher {
  /** Frames so far to and from each host, once there is a post. */
  frames(): { sent: number[]; read: number[] } | undefined;
  onGathered(ids: readonly string[]): void;
  onEnd(reason: Departure | InputError): void;
}

/** What this host knows of another. Times are in ticks, so that a host that was suspended blames nobody. */
interface Peer {
  entry?: Entry;
  /** Whether its entry has been seen to change, and so is not left from an earlier run. */
  isLive: boolean;
  silence: number;
  read: number;
  stall: number;
}

/** Who is in the run. Each host rewrites its entry at every tick, and reads the others'. */
export class Roll {
  readonly #streams: Streams;
  readonly #seat: Seat;
  readonly #watcher: RollWatcher;
  readonly #entry: Entry;
  readonly #peers: Map<number, Peer>;
  readonly #tickSeconds: number;
  #timer?: NodeJS.Timeout;
  #ticks = 0;
  #serverSilence = 0;

  constructor(streams: Streams, seat: Seat, watcher: RollWatcher) {
    const { index, of, version } = seat;
    this.#streams = streams;
    this.#seat = seat;
    this.#watcher = watcher;
    this.#entry = { id: crypto.randomUUID(), version, of, beat: 0 };
    const others = Array.from({ length: of }, (_, host) => host).filter((host) => host !== index);
    this.#peers = new Map(others.map((host) => [host, { isLive: false, silence: 0, read: 0, stall: 0 }]));
    this.#tickSeconds = Math.max(LEAST_TICK_SECONDS, TICK_SECONDS_PER_HOST * of);
  }

  async join(): Promise<void> {
    // The server refuses some requests while another host is making the streams, or an earlier run is removing them.
    for (let attempt = 1; ; attempt++) {
      try {
        await this.#enter();
        break;
      } catch (error) {
        if (error instanceof InputError || attempt === JOIN_ATTEMPTS) throw error;
        await this.#streams.removeRollIfBroken(error);
        await setTimeout(attempt * JOIN_PAUSE_MILLISECONDS);
      }
    }
    this.#timer = setInterval(() => this.#tick(), 1e3 * this.#tickSeconds);
  }

  /** The last to leave removes the streams. */
  async leave(departure: Departure): Promise<void> {
    clearInterval(this.#timer);
    this.#entry.left = departure;
    await this.#call();
    const isThere = ({ entry, isLive, silence }: Peer, host: number): boolean =>
      isLive &&
      !entry?.left &&
      !this.#isTooLong(silence) &&
      !(departure.cause === 'silent' && departure.host === host);
    if (![...this.#peers].some(([host, peer]) => isThere(peer, host))) await this.#streams.remove();
  }

  async #enter(): Promise<void> {
    await this.#streams.create();
    await claimEntry(this.#streams, this.#seat.index, this.#entry);
    // Nobody sends to a host before its entry has changed, so all that is there is an earlier run's.
    await this.#streams.manager.streams.purge(this.#streams.inbox);
    await this.#call();
  }

  #tick(): void {
    this.#ticks++;
    // Nobody is blamed for the time in which the server was away.
    const isInTouch = this.#serverSilence++ === 0;
    const read = this.#watcher.frames()?.read ?? [];
    for (const [host, peer] of this.#peers) {
      if (!isInTouch) continue;
      const isOwed = (peer.entry?.sent?.[this.#seat.index] ?? 0) > read[host] && read[host] === peer.read;
      Object.assign(peer, {
        silence: peer.silence + 1,
        stall: isOwed ? peer.stall + 1 : 0,
        read: read[host],
      });
    }
    const reason = this.#whyEnded();
    if (reason) this.#watcher.onEnd(reason);
    // An earlier run of this name may remove the streams just after this one has joined.
    this.#call().catch(() => (this.#entry.ids ? undefined : this.#streams.create().catch(() => {})));
  }

  async #call(): Promise<void> {
    this.#entry.beat++;
    await writeEntry(this.#streams, this.#seat.index, { ...this.#entry, sent: this.#watcher.frames()?.sent });
    await Promise.all(
      Array.from(this.#peers, async ([host, peer]) => {
        const { entry } = await readEntry(this.#streams, host);
        if (!entry || (entry.id === peer.entry?.id && entry.beat <= peer.entry.beat)) return;
        Object.assign(peer, { isLive: entry.id === peer.entry?.id, entry, silence: 0 });
      }),
    );
    this.#serverSilence = 0;
    const isGathered = [...this.#peers.values()].every((peer) => this.#isPartner(peer) && !peer.entry?.left);
    if (this.#entry.ids || this.#entry.left || !isGathered || this.#mismatch()) return;
    this.#entry.ids = Array.from(
      { length: this.#seat.of },
      (_, host) => (this.#peers.get(host)?.entry ?? this.#entry).id,
    );
    this.#watcher.onGathered(this.#entry.ids);
  }

  /** One that has gone ahead without this host belongs to an earlier run. */
  #isPartner({ entry, isLive }: Peer): boolean {
    return isLive && (entry?.ids?.includes(this.#entry.id) ?? true);
  }

  #isTooLong(ticks: number, seconds = this.#seat.timeout): boolean {
    return ticks > Math.max(TICKS_OF_GRACE, seconds / this.#tickSeconds);
  }

  #whyEnded(): Departure | InputError | undefined {
    const { index, timeout, wait } = this.#seat;
    const { ids } = this.#entry;
    if (this.#isTooLong(this.#serverSilence)) return { cause: 'unreachable', host: index, seconds: timeout };
    const mismatch = ids ? undefined : this.#mismatch();
    if (mismatch) return mismatch;
    for (const [host, peer] of this.#peers) {
      const { entry, silence, stall } = peer;
      if (ids && entry?.id !== ids[host]) return { cause: 'replaced', host };
      if (!ids && !this.#isPartner(peer)) {
        if (this.#isTooLong(this.#ticks, wait)) return { cause: 'absent', host, seconds: wait };
      } else if (entry?.left && entry.left.cause !== 'done') {
        if (silence >= TICKS_OF_GRACE) return entry.left;
      } else if (!entry?.left && this.#isTooLong(silence)) return { cause: 'silent', host, seconds: timeout };
      else if (this.#isTooLong(stall) && (entry?.left || silence <= TICKS_OF_GRACE))
        return { cause: 'unheard', host, seconds: timeout };
    }
    return undefined;
  }

  #mismatch(): InputError | undefined {
    const { index, of, version } = this.#seat;
    for (const [host, { entry, isLive }] of this.#peers) {
      if (!entry || !isLive) continue;
      if (entry.version !== version) {
        return new InputError(
          `The version of Coppice is ${version} on host ${index}, and ${quoted(entry.version)} on host ${host}. Install the same one on all.`,
        );
      }
      if (entry.of !== of)
        return new InputError(
          `--of is ${of} on host ${index}, and ${entry.of} on host ${host}. Make them agree.`,
        );
    }
    return undefined;
  }
}
