/** A stretch of time in one phase, in microseconds. */
export interface PhaseSpan {
  readonly phase: keyof HostPhases;
  readonly start: number;
  readonly length: number;
}

/** Every round is kept up to here; after that, KEPT_PER_DOUBLING each time the count doubles. */
const KEPT_IN_FULL = 1 << 14;
const KEPT_PER_DOUBLING = 256;
const MOST_KEPT = KEPT_IN_FULL + 40 * KEPT_PER_DOUBLING;
const FIELDS = 6;
/** Each of the first rounds gives a time for the origin, which is too late if the thread was held up. */
const DATING_ROUNDS = 16;

/** Wall times are counted in bins 1% wide, from 10 ns to over an hour. */
const SHORTEST_MICROS = 0.01;
const BINS_PER_E = 100;
const BINS = 27 * BINS_PER_E;

export interface Phases {
  compute: number;
  mail: number;
  wait: number;
}

/** On several hosts, `peerWait` is the part of `wait` that was for the others. */
export interface HostPhases extends Phases {
  peerWait: number;
}

/** One worker's round, in microseconds. `start` counts from the start of the first round. */
export interface RoundTime extends HostPhases {
  round: number;
  start: number;
}

export interface Percentiles {
  p50: number;
  p95: number;
  p99: number;
  max: number;
}

/** A worker's timings as they travel to the coordinator. All times are in microseconds. */
export interface WorkerTimings {
  readonly totals: Phases;
  readonly peerWait: number;
  /** When the first round or span began, by `processMicros`. */
  readonly origin: number;
  readonly wall: Percentiles;
  readonly kept: Float64Array;
  /** These are the measured phases of an exact solver, whose kept rounds are only even shares of its time. */
  readonly spans?: readonly PhaseSpan[];
}

/** A clock that all the threads of a process share. */
export function processMicros(): number {
  return Number(process.hrtime.bigint()) / 1e3;
}

/** Times every round in bounded memory: totals and percentiles cover all, and a thinning record is kept. */
export class RoundLog {
  readonly #kept = new Float64Array((MOST_KEPT + 1) * FIELDS);
  readonly #bins = new Float64Array(BINS);
  readonly #totals = new Float64Array(4);
  #origin = Infinity;
  #keptRounds = 0;
  #nextKept = 1;
  #rounds = 0;
  #longest = 0;

  get micros(): number {
    return this.#totals[0] + this.#totals[1] + this.#totals[2];
  }

  /** Call this as the round ends. `peerWait` is the part of its mail's time that went on waiting for other hosts. */
  add(round: number, start: number, compute: number, allMail: number, ownWait: number, peerWait = 0): void {
    const mail = allMail - peerWait;
    const wait = ownWait + peerWait;
    // Always written, and overwritten unless kept, so that the last round is always there.
    const at = this.#keptRounds * FIELDS;
    const kept = this.#kept;
    kept[at] = round;
    kept[at + 1] = start;
    kept[at + 2] = compute;
    kept[at + 3] = mail;
    kept[at + 4] = wait;
    kept[at + 5] = peerWait;
    if (round >= this.#nextKept) this.#keep(round);

    this.#totals[0] += compute;
    this.#totals[1] += mail;
    this.#totals[2] += wait;
    this.#totals[3] += peerWait;
    const wall = compute + mail + wait;
    if (this.#rounds < DATING_ROUNDS) this.#origin = Math.min(this.#origin, processMicros() - start - wall);
    const bin = Math.round(BINS_PER_E * Math.log(wall / SHORTEST_MICROS));
    this.#bins[Math.max(0, Math.min(BINS - 1, bin))]++;
    this.#longest = Math.max(this.#longest, wall);
    this.#rounds++;
  }

  /** Shares out time that was not taken a round at a time, among the rounds after `first` up to `last`. */
  addEvenly(first: number, last: number, { compute, mail, wait, peerWait }: HostPhases): void {
    const before = this.#totals.slice();
    const rounds = last - first;
    const wall = (compute + mail + wait) / rounds;
    for (let round = 0; round < rounds; round++) {
      const start = before[0] + before[1] + before[2] + round * wall;
      this.add(
        first + round + 1,
        start,
        compute / rounds,
        (mail + peerWait) / rounds,
        (wait - peerWait) / rounds,
        peerWait / rounds,
      );
    }
    this.#totals.set([before[0] + compute, before[1] + mail, before[2] + wait, before[3] + peerWait]);
  }

  report(): WorkerTimings {
    const [compute, mail, wait, peerWait] = this.#totals;
    const unkept = Number(this.#kept[this.#keptRounds * FIELDS] > 0);
    const [p50, p95, p99] = [0.5, 0.95, 0.99].map((share) => this.#percentile(share));
    return {
      totals: { compute, mail, wait },
      peerWait,
      origin: this.#origin,
      wall: { p50, p95, p99, max: this.#longest },
      kept: this.#kept.slice(0, (this.#keptRounds + unkept) * FIELDS),
    };
  }

  #keep(round: number): void {
    this.#keptRounds++;
    const stride = round < KEPT_IN_FULL ? 1 : 2 ** Math.floor(Math.log2(round)) / KEPT_PER_DOUBLING;
    this.#nextKept = (Math.floor(round / stride) + 1) * stride;
  }

  #percentile(share: number): number {
    let bin = 0;
    for (let seen = this.#bins[0]; seen < share * this.#rounds; seen += this.#bins[bin]) bin++;
    return Math.min(this.#longest, SHORTEST_MICROS * Math.exp(bin / BINS_PER_E));
  }
}

export function keptRounds({ kept }: WorkerTimings): number {
  return kept.length / FIELDS;
}

export function keptRound({ kept }: WorkerTimings, index: number): RoundTime {
  const [round, start, compute, mail, wait, peerWait] = kept.subarray(index * FIELDS, (index + 1) * FIELDS);
  return { round, start, compute, mail, wait, peerWait };
}

export function wallTime({ compute, mail, wait }: Phases): number {
  return compute + mail + wait;
}
