import { setTimeout } from 'node:timers/promises';
import { InputError, RunError } from '../errors.js';
import { quoted } from '../text.js';
import type { ExitReason } from './exit-reason.js';
import type { HostSettings } from './host-settings.js';
import {
  ABSENT,
  claimEntry,
  type MemberEntry,
  mailIdOf,
  readEntry,
  takenError,
  writeEntry,
} from './member-entries.js';
import type { NatsStreams } from './nats-streams.js';

/** Every host reads every entry at each tick, so more hosts tick more slowly. */
const LEAST_TICK_SECONDS = 0.2;
const TICK_SECONDS_PER_HOST = 0.02;
/** Mail that a host sent before it left gets this long to arrive. */
const TICKS_OF_GRACE = 2;
const JOIN_ATTEMPTS = 8;
const JOIN_PAUSE_MILLISECONDS = 20;
const VERSION = 'The version of Coppice';

export interface MembershipListener {
  /** Counts the frames sent to and read from each host, once there is a transport. */
  frames(): { sent: number[]; read: number[] } | undefined;
  /** Gives a view, and says why any host is `ABSENT` from it. */
  onAllJoined(ids: readonly string[], absences: readonly ExitReason[]): void;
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

/**
 * Tracks which hosts are in the run. At every tick, each host rewrites its entry and reads the others'.
 *
 * The hosts that take part together are a view. A run that goes on after losses has one view after another. Each host
 * proposes the hosts that it sees, and begins when all of those have proposed the same. It never changes a proposal, but
 * withdraws it by taking a new id for its mail, so two hosts that exchange mail are always in the same view.
 */
export class Membership {
  readonly #streams: NatsStreams;
  readonly #settings: HostSettings;
  readonly #listener: MembershipListener;
  readonly #entry: MemberEntry;
  readonly #peers: Map<number, Peer>;
  readonly #tickSeconds: number;
  #timer?: NodeJS.Timeout;
  /** The ticks since this host began to wait for a view, and whether that has come. */
  #ticks = 0;
  #isInView = false;
  /** The id of the host that had this index before, and whether another has it now. */
  #predecessor?: string;
  #isDisplaced = false;
  #serverSilence = 0;

  constructor(streams: NatsStreams, settings: HostSettings, listener: MembershipListener) {
    const { index, of, version, continues } = settings;
    this.#streams = streams;
    this.#settings = settings;
    this.#listener = listener;
    this.#entry = { id: crypto.randomUUID(), version, of, beat: 0, continues };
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
        if (error instanceof InputError || error instanceof RunError || attempt === JOIN_ATTEMPTS)
          throw error;
        await this.#streams.removeMembersIfBroken(error);
        await setTimeout(attempt * JOIN_PAUSE_MILLISECONDS);
      }
    }
    this.#timer = setInterval(() => this.#tick(), 1e3 * this.#tickSeconds);
  }

  /** From now on, the hosts need not all be there. */
  beginRun(): void {
    this.#entry.hasBegun = this.#settings.continues;
  }

  /** Whether this host would look for another view, when one ends for this reason. */
  outlasts(reason: ExitReason | InputError): boolean {
    const { continues, hasBegun, index } = this.#settings;
    if (!continues || reason instanceof InputError || reason.host === index) return false;
    // Mail that does not get through would not in another view either.
    if (reason.cause === 'unheard' || reason.cause === 'absent') return false;
    return hasBegun || this.#mayLackHosts() || reason.cause === 'replaced' || reason.cause === 'regrouped';
  }

  /** Leaves the view, and looks for the next. */
  regroup(): void {
    this.#withdraw();
    this.#isInView = false;
    this.#ticks = 0;
  }

  /** The last to leave removes the streams. */
  async leave(reason: ExitReason): Promise<void> {
    clearInterval(this.#timer);
    this.#entry.left = reason;
    await this.#heartbeat();
    if (this.#isDisplaced) return;
    const isThere = ({ entry, isLive, silence }: Peer, host: number): boolean =>
      isLive &&
      !entry?.left &&
      !this.#isTooLong(silence) &&
      !(reason.cause === 'silent' && reason.host === host);
    if (![...this.#peers].some(([host, peer]) => isThere(peer, host))) await this.#streams.remove();
  }

  async #enter(): Promise<void> {
    await this.#streams.create();
    const earlier = await claimEntry(this.#streams, this.#settings.index, this.#entry);
    this.#predecessor ??= earlier;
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
    const { continues, hasBegun, wait } = this.#settings;
    if (continues && hasBegun && this.#isTooLong(this.#ticks, wait)) this.beginRun();
    if (this.#entry.ids && !this.#isInView && this.#isProposalStale()) this.#withdraw();
    const reason = this.#whyEnded();
    if (reason) this.#listener.onEnd(reason);
    // An earlier run of this name may remove the streams just after this one has joined.
    this.#heartbeat().catch(() => (this.#entry.ids ? undefined : this.#streams.create().catch(() => {})));
  }

  async #heartbeat(): Promise<void> {
    if (this.#settings.continues && (await this.#checkIfDisplaced())) return;
    this.#entry.beat++;
    await writeEntry(this.#streams, this.#settings.index, {
      ...this.#entry,
      sent: this.#listener.frames()?.sent,
    });
    await Promise.all(
      Array.from(this.#peers, async ([host, peer]) => {
        const { entry } = await readEntry(this.#streams, host);
        if (!entry || (entry.id === peer.entry?.id && entry.beat <= peer.entry.beat)) return;
        Object.assign(peer, { isLive: peer.entry !== undefined, entry, silence: 0 });
        if (entry.left && mailIdOf(entry) === this.#entry.ids?.[host]) this.#listener.onLeft?.(host);
      }),
    );
    this.#serverSilence = 0;
    if (this.#isInView || this.#entry.left) return;
    this.#entry.ids ??= this.#proposal();
    const { ids } = this.#entry;
    if (!ids || (this.#settings.continues && !this.#isAccepted(ids))) return;
    this.#isInView = true;
    const absent = [...this.#peers].filter(([host]) => ids[host] === ABSENT);
    this.#listener.onAllJoined(
      ids,
      absent.map(([host, peer]) => this.#whyAbsent(host, peer)),
    );
  }

  /** A host that was suspended may have been given up, and started again elsewhere. It must then write no more. */
  async #checkIfDisplaced(): Promise<boolean> {
    const { index } = this.#settings;
    const { entry } = await readEntry(this.#streams, index);
    this.#isDisplaced ||= entry !== undefined && ![this.#entry.id, this.#predecessor].includes(entry.id);
    if (this.#isDisplaced) this.#listener.onEnd(takenError(this.#streams, index));
    return this.#isDisplaced;
  }

  /** The view to begin, once every host that it needs is free to join it. */
  #proposal(): string[] | undefined {
    const peers = [...this.#peers.values()];
    const needed = this.#mayLackHosts() ? peers.filter((peer) => this.#isAvailable(peer)) : peers;
    if (!needed.every((peer) => this.#isInThisRun(peer) && !peer.entry?.left && !this.#differenceFrom(peer)))
      return undefined;
    const ids = Array.from({ length: this.#settings.of }, (_, host) => {
      const peer = this.#peers.get(host);
      return peer && !needed.includes(peer) ? ABSENT : mailIdOf(peer?.entry ?? this.#entry);
    });
    // One that has proposed other hosts will soon see what this one sees, or the other way round.
    const isContested = needed.some(({ entry }) => entry?.ids && entry.ids.join() !== ids.join());
    return this.#settings.continues && isContested ? undefined : ids;
  }

  #isAccepted(ids: readonly string[]): boolean {
    return [...this.#peers].every(
      ([host, { entry }]) => ids[host] === ABSENT || entry?.ids?.join() === ids.join(),
    );
  }

  #isProposalStale(): boolean {
    return [...this.#peers].some(
      ([host, peer]) =>
        this.#entry.ids?.[host] !== (this.#isAvailable(peer) ? mailIdOf(peer.entry as MemberEntry) : ABSENT),
    );
  }

  #withdraw(): void {
    this.#entry.views = (this.#entry.views ?? 0) + 1;
    this.#entry.ids = undefined;
  }

  #mayLackHosts(): boolean {
    const hasBegun = (peer: Peer): boolean => this.#isAvailable(peer) && peer.entry?.hasBegun === true;
    return this.#entry.hasBegun === true || [...this.#peers.values()].some(hasBegun);
  }

  #isAvailable(peer: Peer): boolean {
    return peer.isLive && !peer.entry?.left && !this.#isTooLong(peer.silence) && !this.#differenceFrom(peer);
  }

  /** A host that has started without this one belongs to an earlier run, or an earlier view. */
  #isInThisRun({ entry, isLive }: Peer): boolean {
    return isLive && (entry?.ids?.includes(mailIdOf(this.#entry)) ?? true);
  }

  #isTooLong(ticks: number, seconds = this.#settings.timeout): boolean {
    return ticks > Math.max(TICKS_OF_GRACE, seconds / this.#tickSeconds);
  }

  #whyEnded(): ExitReason | InputError | undefined {
    const { index, timeout } = this.#settings;
    if (this.#isTooLong(this.#serverSilence)) return { cause: 'unreachable', host: index, seconds: timeout };
    // A run that has begun passes over the hosts that do not fit it, or are gone.
    if (!this.#isInView && this.#mayLackHosts()) return undefined;
    const peers = [...this.#peers];
    const reasons = this.#isInView
      ? peers.map(([host, peer]) => this.#whyViewEnded(host, peer))
      : [
          ...peers.map(([host, peer]) => this.#mismatch(host, peer)),
          ...peers.map(([host, peer]) => this.#whyNotJoined(host, peer)),
        ];
    return reasons.find((reason) => reason !== undefined);
  }

  #whyViewEnded(host: number, peer: Peer): ExitReason | undefined {
    const id = this.#entry.ids?.[host] as string;
    const entry = peer.entry as MemberEntry;
    if (id === ABSENT) return this.#isAvailable(peer) ? { cause: 'regrouped', host } : undefined;
    if (mailIdOf(entry) !== id) return { cause: id.startsWith(entry.id) ? 'regrouped' : 'replaced', host };
    return this.#whyGone(host, peer);
  }

  #whyNotJoined(host: number, peer: Peer): ExitReason | undefined {
    const { continues, hasBegun, wait } = this.#settings;
    if (continues && hasBegun) return undefined;
    if (this.#isInThisRun(peer) && peer.entry?.left?.cause !== 'done') return this.#whyGone(host, peer);
    return this.#isTooLong(this.#ticks, wait) ? { cause: 'absent', host, seconds: wait } : undefined;
  }

  #whyGone(host: number, { entry, silence, stall }: Peer): ExitReason | undefined {
    const seconds = this.#settings.timeout;
    if (entry?.left && entry.left.cause !== 'done') return silence >= TICKS_OF_GRACE ? entry.left : undefined;
    if (!entry?.left && this.#isTooLong(silence)) return { cause: 'silent', host, seconds };
    if (this.#isTooLong(stall) && (entry?.left || silence <= TICKS_OF_GRACE))
      return { cause: 'unheard', host, seconds };
    return undefined;
  }

  #whyAbsent(host: number, { entry, isLive }: Peer): ExitReason {
    const { timeout } = this.#settings;
    if (!isLive) return { cause: 'missing', host };
    return entry?.left ?? { cause: 'silent', host, seconds: timeout };
  }

  #mismatch(host: number, peer: Peer): InputError | undefined {
    const difference = peer.isLive ? this.#differenceFrom(peer) : undefined;
    if (!difference) return undefined;
    const [what, own, other] = difference;
    const fix = what === VERSION ? 'Install the same one on all' : 'Make them agree';
    return new InputError(
      `${what} is ${own} on host ${this.#settings.index}, and ${other} on host ${host}. ${fix}.`,
    );
  }

  #differenceFrom({ entry }: Peer): [what: string, own: unknown, other: unknown] | undefined {
    const own = this.#entry;
    const onLoss = ({ continues }: MemberEntry): string => (continues ? 'continue' : 'stop');
    if (!entry) return undefined;
    if (entry.version !== own.version) return [VERSION, own.version, quoted(entry.version)];
    if (entry.of !== own.of) return ['--of', own.of, entry.of];
    return onLoss(entry) === onLoss(own) ? undefined : ['--on-loss', onLoss(own), onLoss(entry)];
  }
}
