import { setTimeout } from 'node:timers/promises';
import { InputError } from '../errors.js';
import { quoted } from '../text.js';
import type { ExitReason } from './exit-reason.js';
import type { HostSettings } from './host-settings.js';
import { claimEntry, type MemberEntry, readEntry, writeEntry } from './member-entries.js';
import type { NatsStreams } from './nats-streams.js';

/** Every host reads every entry at each tick, so more hosts tick more slowly. */
const LEAST_TICK_SECONDS = 0.2;
const TICK_SECONDS_PER_HOST = 0.02;
/** Mail that a host sent before it left gets this long to arrive. */
const TICKS_OF_GRACE = 2;
const JOIN_ATTEMPTS = 8;
const JOIN_PAUSE_MILLISECONDS = 20;

export interface MembershipListener {
  /** Counts the frames sent to and read from each host, once there is a transport. */
  frames(): { sent: number[]; read: number[] } | undefined;
  onAllJoined(ids: readonly string[]): void;
  /** A host has left, and so will confirm no more mail. */
  onLeft?(host: number): void;
  onEnd(reason: ExitReason | InputError): void;
}

/** What this host knows of another. Times are in ticks, so that a host that was suspended blames nobody. */
interface Peer {
  entry?: MemberEntry;
  /** Whether its entry has been seen to change, and so is not left from an earlier run. */
  isLive: boolean;
  silence: number;
  read: number;
  stall: number;
}

/** Tracks which hosts are in the run. At every tick, each host rewrites its entry and reads the others'. */
export class Membership {
  readonly #streams: NatsStreams;
  readonly #settings: HostSettings;
  readonly #listener: MembershipListener;
  readonly #entry: MemberEntry;
  readonly #peers: Map<number, Peer>;
  readonly #tickSeconds: number;
  #timer?: NodeJS.Timeout;
  #ticks = 0;
  #serverSilence = 0;

  constructor(streams: NatsStreams, settings: HostSettings, listener: MembershipListener) {
    const { index, of, version } = settings;
    this.#streams = streams;
    this.#settings = settings;
    this.#listener = listener;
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
        await this.#streams.removeMembersIfBroken(error);
        await setTimeout(attempt * JOIN_PAUSE_MILLISECONDS);
      }
    }
    this.#timer = setInterval(() => this.#tick(), 1e3 * this.#tickSeconds);
  }

  /** The last to leave removes the streams. */
  async leave(reason: ExitReason): Promise<void> {
    clearInterval(this.#timer);
    this.#entry.left = reason;
    await this.#heartbeat();
    const isThere = ({ entry, isLive, silence }: Peer, host: number): boolean =>
      isLive &&
      !entry?.left &&
      !this.#isTooLong(silence) &&
      !(reason.cause === 'silent' && reason.host === host);
    if (![...this.#peers].some(([host, peer]) => isThere(peer, host))) await this.#streams.remove();
  }

  async #enter(): Promise<void> {
    await this.#streams.create();
    await claimEntry(this.#streams, this.#settings.index, this.#entry);
    await this.#heartbeat();
  }

  #tick(): void {
    this.#ticks++;
    // Nobody is blamed for the time in which the server was away.
    const hasServer = this.#serverSilence++ === 0;
    const read = this.#listener.frames()?.read ?? [];
    for (const [host, peer] of this.#peers) {
      if (!hasServer) continue;
      const hasUnreadMail =
        (peer.entry?.sent?.[this.#settings.index] ?? 0) > read[host] && read[host] === peer.read;
      Object.assign(peer, {
        silence: peer.silence + 1,
        stall: hasUnreadMail ? peer.stall + 1 : 0,
        read: read[host],
      });
    }
    const reason = this.#whyEnded();
    if (reason) this.#listener.onEnd(reason);
    // An earlier run of this name may remove the streams just after this one has joined.
    this.#heartbeat().catch(() => (this.#entry.ids ? undefined : this.#streams.create().catch(() => {})));
  }

  async #heartbeat(): Promise<void> {
    this.#entry.beat++;
    await writeEntry(this.#streams, this.#settings.index, {
      ...this.#entry,
      sent: this.#listener.frames()?.sent,
    });
    await Promise.all(
      Array.from(this.#peers, async ([host, peer]) => {
        const { entry } = await readEntry(this.#streams, host);
        if (!entry || (entry.id === peer.entry?.id && entry.beat <= peer.entry.beat)) return;
        Object.assign(peer, { isLive: entry.id === peer.entry?.id, entry, silence: 0 });
        if (entry.left && entry.id === this.#entry.ids?.[host]) this.#listener.onLeft?.(host);
      }),
    );
    this.#serverSilence = 0;
    const haveAllJoined = [...this.#peers.values()].every(
      (peer) => this.#isInThisRun(peer) && !peer.entry?.left,
    );
    if (this.#entry.ids || this.#entry.left || !haveAllJoined || this.#mismatch()) return;
    this.#entry.ids = Array.from(
      { length: this.#settings.of },
      (_, host) => (this.#peers.get(host)?.entry ?? this.#entry).id,
    );
    this.#listener.onAllJoined(this.#entry.ids);
  }

  /** A host that has started without this one belongs to an earlier run. */
  #isInThisRun({ entry, isLive }: Peer): boolean {
    return isLive && (entry?.ids?.includes(this.#entry.id) ?? true);
  }

  #isTooLong(ticks: number, seconds = this.#settings.timeout): boolean {
    return ticks > Math.max(TICKS_OF_GRACE, seconds / this.#tickSeconds);
  }

  #whyEnded(): ExitReason | InputError | undefined {
    const { index, timeout, wait } = this.#settings;
    const { ids } = this.#entry;
    if (this.#isTooLong(this.#serverSilence)) return { cause: 'unreachable', host: index, seconds: timeout };
    const mismatch = ids ? undefined : this.#mismatch();
    if (mismatch) return mismatch;
    for (const [host, peer] of this.#peers) {
      const { entry, silence, stall } = peer;
      if (ids && entry?.id !== ids[host]) return { cause: 'replaced', host };
      if (!ids && !this.#isInThisRun(peer)) {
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
    const { index, of, version } = this.#settings;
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
